import type { Summary } from "../../events/facts.js";
import { oneLine } from "../../system/text/plain-text.js";
import { isErrorLine } from "../../system/text/severity.js";
import type { Tick } from "../tick.js";
import { proseOf } from "./reply-text.js";

const MAX_LINE_LENGTH = 200;

/** Picks the one line that best describes a tick's news or failure. */
export function summaryOf({ outcome, news, usage, isQuiet, blip, previousAnswer: before }: Tick): Summary {
  if (blip) return blip;
  if (isQuiet || outcome.status === "cancelled") return { line: "" };
  if (outcome.status === "failed")
    return { line: oneLine(outcome.error.replace(/(?<![.:])\n/, ". "), MAX_LINE_LENGTH) };
  // A model that had nothing to say leaves the news itself to describe the tick.
  if (usage && outcome.text) return { line: proseOf(outcome.text.slice(0, 2000), MAX_LINE_LENGTH) };

  const firstLook = usage ? news?.entry?.text : undefined;
  const line = news?.change
    ? lineOfChange(news.change, news.isDiff)
    : lastNewLine(outcome.text || firstLook, before?.text);
  const { exitCode } = outcome;
  const isStatusNews = exitCode !== 0 || Boolean(before?.exitCode) || !line;
  return { line: oneLine(line ?? "", MAX_LINE_LENGTH), exitCode: isStatusNews ? exitCode : undefined };
}

function lineOfChange(change: string, isDiff = false): string | undefined {
  const lines = linesOf(change).filter((line) => !/^[-+]exit status /.test(line));
  const first = (mark: RegExp) => lines.find((line) => mark.test(line));
  const marked = isDiff ? (first(/^\+/) ?? first(/^-/)) : lines.find(isErrorLine);
  return marked ?? lines.at(-1);
}

function lastNewLine(text = "", earlier = ""): string | undefined {
  const known = new Set(linesOf(earlier));
  return linesOf(text).findLast((line) => !known.has(line));
}

const linesOf = (text: string) => text.split("\n").filter((line) => line.trim());
