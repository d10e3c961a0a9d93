import { startOf } from "../../system/text/clip.js";
import type { Piece } from "../filters/kinds/ranking.js";

export const endOf = ({ start, text }: Piece): number => start + text.length;

export const textOf = (pieces: readonly Piece[]): string => pieces.map(({ text }) => text).join("");

export const bytesOf = (pieces: readonly Piece[]): number =>
  pieces.reduce((sum, { text }) => sum + Buffer.byteLength(text), 0);

export function countLines(pieces: readonly Piece[]): number {
  let count = 0;
  for (const { text } of pieces) {
    for (let index = text.indexOf("\n"); index >= 0; index = text.indexOf("\n", index + 1)) count++;
  }
  return count;
}

/** Returns the text from `position` on. A piece that begins before it is cut there. */
export function piecesFrom(pieces: readonly Piece[], position: number): Piece[] {
  const rest = pieces.slice(pieces.findLastIndex((piece) => endOf(piece) <= position) + 1);
  const [first] = rest;
  if (first && first.start < position)
    rest[0] = { ...first, start: position, text: first.text.slice(position - first.start) };
  return rest;
}

/** Returns copies of the first `bytes` of the text. It is cut between lines, unless the first line alone is longer. */
export function firstOf(pieces: readonly Piece[], bytes: number): Piece[] {
  const first: Piece[] = [];
  let room = bytes;
  for (const piece of pieces) {
    const text = startOf(piece.text, room);
    const isCut = text.length < piece.text.length;
    if (!isCut || text.endsWith("\n") || first.length === 0) first.push({ ...piece, text });
    if (isCut) break;
    room -= Buffer.byteLength(text);
  }
  return first;
}
