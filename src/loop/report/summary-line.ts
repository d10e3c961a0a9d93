import type { Summary } from "../../events/facts.js";
import type { Piece } from "../../markdown/pieces.js";
import { MarkdownReader } from "../../markdown/reader.js";
import { oneLine } from "../../system/text/plain-text.js";
import { sharedEnds } from "../../system/text/shared-ends.js";
import type { Tick } from "../tick.js";

const BAD_LEVEL = /\b(ERROR|FATAL|PANIC)\b/;
const MAX_LINE_LENGTH = 200;
/** When two long lines share a start, this many characters of it are shown before their difference. */
const CONTEXT_LENGTH = 20;

/** Picks the one line that best describes a tick's news or failure. */
export function summaryOf({ outcome, news, usage, isQuiet, previousAnswer: before }: Tick): Summary {
  if (isQuiet || outcome.status === "cancelled") return { line: "" };
  if (outcome.status === "failed")
    return { line: oneLine(outcome.error.replace(/(?<![.:])\n/, ". "), MAX_LINE_LENGTH) };
  if (usage) return { line: plainTextOf(outcome.text.slice(0, 2000)) };

  const line = news?.change ? lineOfChange(news.change, news.isDiff) : lastNewLine(outcome.text, before?.text);
  const { exitCode } = outcome;
  const isStatusNews = exitCode !== 0 || Boolean(before?.exitCode) || !line;
  return { line: oneLine(line ?? "", MAX_LINE_LENGTH), exitCode: isStatusNews ? exitCode : undefined };
}

/** Summarizes unanswered news for a notification: the lines that changed, or the new lines from the first error on. */
export function headlineOf(text: string, isDiff = false): string {
  if (isDiff) return headlineOfDiff(text.replace(/^[ @].*\n/gm, ""));
  const errorAt = Math.max(0, text.search(BAD_LEVEL));
  return oneLine(text.slice(text.lastIndexOf("\n", errorAt) + 1), MAX_LINE_LENGTH);
}

/** Shortens a diff that does not fit. Added lines get more room than removed ones, and both start where they differ. */
function headlineOfDiff(changed: string): string {
  if (changed.length <= MAX_LINE_LENGTH) return oneLine(changed, MAX_LINE_LENGTH);
  const removed = changed.match(/^-.*\n/gm)?.join("") ?? "";
  const added = changed.replace(/^-.*\n/gm, "");
  const { head } = sharedEnds(removed.slice(1), added.slice(1));
  const fromDifference = (lines: string) =>
    head > CONTEXT_LENGTH ? `${lines[0]}…${lines.slice(1 + head - CONTEXT_LENGTH)}` : lines;
  return oneLine(
    `${oneLine(fromDifference(removed), added ? MAX_LINE_LENGTH / 4 : MAX_LINE_LENGTH)} ${fromDifference(added)}`,
    MAX_LINE_LENGTH,
  );
}

/** Returns a reply without its Markdown syntax, and without its tables if it has any other text. */
function plainTextOf(reply: string): string {
  const reader = new MarkdownReader();
  const pieces = [...reader.push(reply), ...reader.end()];
  const prose = textIn(pieces).replace(/^\s*• /gm, "");
  return oneLine(prose.trim() || reply, MAX_LINE_LENGTH);
}

const textIn = (pieces: Piece[]): string => pieces.map(textOfPiece).join("");

function textOfPiece(piece: Piece): string {
  if (piece.kind === "link") return textIn(piece.label) || piece.href;
  // Faint text is left out because it is decoration: a rule, a quote's bar, or the name of a code block's language.
  return piece.kind === "text" && !piece.styles.includes("faint") ? piece.text : "";
}

function lineOfChange(change: string, isDiff = false): string | undefined {
  const lines = linesOf(change).filter((line) => !/^[-+]exit status /.test(line));
  const first = (mark: RegExp) => lines.find((line) => mark.test(line));
  const marked = isDiff ? (first(/^\+/) ?? first(/^-/)) : first(BAD_LEVEL);
  return marked ?? lines.at(-1);
}

function lastNewLine(text: string, earlier = ""): string | undefined {
  const known = new Set(linesOf(earlier));
  return linesOf(text).findLast((line) => !known.has(line));
}

const linesOf = (text: string) => text.split("\n").filter((line) => line.trim());
