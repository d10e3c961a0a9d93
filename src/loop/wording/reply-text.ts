import type { Piece } from "../../markdown/pieces.js";
import { piecesOf } from "../../markdown/reader.js";
import { oneLine } from "../../system/text/plain-text.js";

/** Returns a reply as one line without its Markdown syntax. A table's cells are listed row by row. */
export function plainTextOf(reply: string): string {
  const text = textIn(piecesOf(reply)).trim() || reply;
  return text.replace(/\s+/g, " ").trim();
}

/** Returns the start of a reply without its Markdown syntax, and without its tables if it has any other text. */
export function proseOf(reply: string, length: number): string {
  const pieces = piecesOf(reply).filter(({ kind }) => kind !== "table");
  const prose = textIn(pieces).replace(/^\s*• /gm, "");
  return oneLine(prose.trim() || reply, length);
}

const textIn = (pieces: Piece[]): string => pieces.map(textOfPiece).join("");

function textOfPiece(piece: Piece): string {
  if (piece.kind === "link") return textIn(piece.label) || piece.href;
  if (piece.kind === "table")
    return [piece.head, ...piece.rows].map((row) => `${row.map(textIn).join(", ")};\n`).join("");
  // Faint text is left out because it is decoration: a rule, a quote's bar, or the name of a code block's language.
  return piece.styles.includes("faint") ? "" : piece.text;
}
