import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { parseJson } from "../../system/json.js";
import { replaceFile } from "../../system/replace-file.js";
import type { Piece } from "../filters/kinds/ranking.js";
import { endOf, piecesFrom } from "../follow/pieces.js";
import { parsePiece } from "./format.js";

/** A file is written anew once it holds twice the lines that wait, and this many characters more. */
const SLACK = 2 ** 20;

/** Reads a follow's lines. A record that a crash has cut short is left out. */
export function readLines(path: string): Piece[] {
  const records = existsSync(path) ? readFileSync(path, "utf8").split("\n") : [];
  return records.flatMap((record) => parsePiece(parseJson(record)) ?? []);
}

/** Saves the masked lines that wait in a follow. It adds to its file, so that what is written follows what is new. */
export class LinesFile {
  /** The position up to which the file has lines, and their length. It is absent if the file's content is not known. */
  private written?: { end: number; length: number };

  constructor(private readonly path: string) {}

  write(lines: readonly Piece[]): void {
    const { path, written } = this;
    const last = lines.at(-1);
    this.written = undefined;
    if (!last) {
      if (existsSync(path)) rmSync(path);
      return;
    }
    const canAdd = written !== undefined && written.length < 2 * lengthOf(lines) + SLACK && existsSync(path);
    const added = canAdd ? piecesFrom(lines, written.end) : lines;
    const records = added.map((piece) => `${JSON.stringify(piece)}\n`).join("");
    if (!canAdd) replaceFile(path, records, 0o600);
    else if (records) appendFileSync(path, records, { flush: true });
    this.written = { end: endOf(last), length: (canAdd ? written.length : 0) + lengthOf(added) };
  }
}

const lengthOf = (lines: readonly Piece[]) => lines.reduce((sum, { text }) => sum + text.length, 0);
