import type { Summary } from "../../events/facts.js";
import type { Piece } from "../../markdown/pieces.js";
import { MarkdownReader } from "../../markdown/reader.js";
import { oneLine } from "../../system/text/plain-text.js";
import { isErrorLine } from "../../system/text/severity.js";
import type { Tick } from "../tick.js";

const MAX_LINE_LENGTH = 200;

/** Picks the one line that best describes a tick's news or failure. */
export function summaryOf({ outcome, news, usage, isQuiet, blip, previousAnswer: before }: Tick): Summary {
  if (blip) return blip;
  if (isQuiet || outcome.status === "cancelled") return { line: "" };
  if (outcome.status === "failed")
    return { line: oneLine(outcome.error.replace(/(?<![.:])\n/, ". "), MAX_LINE_LENGTH) };
  // A model that had nothing to say leaves the news itself to describe the tick.
  if (usage && outcome.text) return { line: proseOf(outcome.text.slice(0, 2000)) };

  const firstLook = usage ? news?.entry?.text : undefined;
  const line = news?.change
    ? lineOfChange(news.change, news.isDiff)
    : lastNewLine(outcome.text || firstLook, before?.text);
  const { exitCode } = outcome;
  const isStatusNews = exitCode !== 0 || Boolean(before?.exitCode) || !line;
  return { line: oneLine(line ?? "", MAX_LINE_LENGTH), exitCode: isStatusNews ? exitCode : undefined };
}

/** Returns a reply as one line without its Markdown syntax. A table's cells are listed row by row. */
export function plainTextOf(reply: string): string {
  const text = textIn(piecesOf(reply)).trim() || reply;
  return text.replace(/\s+/g, " ").trim();
}

/** Returns the start of a reply without its Markdown syntax, and without its tables if it has any other text. */
function proseOf(reply: string): string {
  const pieces = piecesOf(reply).filter(({ kind }) => kind !== "table");
  const prose = textIn(pieces).replace(/^\s*• /gm, "");
  return oneLine(prose.trim() || reply, MAX_LINE_LENGTH);
}

function piecesOf(reply: string): Piece[] {
  const reader = new MarkdownReader();
  return [...reader.push(reply), ...reader.end()];
}

const textIn = (pieces: Piece[]): string => pieces.map(textOfPiece).join("");

function textOfPiece(piece: Piece): string {
  if (piece.kind === "link") return textIn(piece.label) || piece.href;
  if (piece.kind === "table")
    return [piece.head, ...piece.rows].map((row) => `${row.map(textIn).join(", ")};\n`).join("");
  // Faint text is left out because it is decoration: a rule, a quote's bar, or the name of a code block's language.
  return piece.styles.includes("faint") ? "" : piece.text;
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
