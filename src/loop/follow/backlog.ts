import { LIMITS } from "../../system/limits.js";
import { copyOf } from "../../system/text/plain-text.js";
import { SECOND } from "../../system/time/duration.js";
import { bestOf, type Piece } from "../filters/kinds/ranking.js";
import type { SavedBacklog } from "../journal/observer.js";
import { bytesOf, countLines, endOf, firstOf, piecesFrom } from "./pieces.js";

/** Neighbouring lines are stored together in pieces of this size, to save memory on short lines. */
const PIECE_LENGTH = 4096;
/** Past this many pieces, a line joins any piece that does not rank lower, or each line could make a piece. */
const MANY_PIECES = 100_000;
/** A full backlog is cut to this size, so that it need not be ranked again for each new line. */
const BYTES_AFTER_CUT = LIMITS.backlog * (15 / 16);

/**
 * The lines of a stream that no run has succeeded on, in order and in limited memory. A position is a count of the
 * characters that have been added.
 */
export class Backlog {
  pieces: Piece[] = [];
  bytes = 0;
  /** How many lines have been dropped and not yet reported. */
  dropped = 0;
  /** The position of the next line. */
  end = 0;
  /** The user has been told of the lines before this position. They still wait for the model. */
  shownTo = 0;
  private answeredTo = 0;
  /** The end and the size of the latest batch. It is never dropped, since a run may be working on it. */
  private batch = { end: 0, bytes: 0 };

  get isEmpty(): boolean {
    return this.pieces.length === 0;
  }

  get unshown(): Piece[] {
    return piecesFrom(this.pieces, this.shownTo);
  }

  add(text: string, rank: number, cameAt: number): void {
    const last = this.pieces.at(-1);
    const piece = { text, start: this.end, rank, cameAt };
    if (last && this.mayJoin(last, piece)) last.text += text;
    else {
      if (last) last.text = copyOf(last.text);
      this.pieces.push(piece);
    }
    this.end += text.length;
    this.bytes += Buffer.byteLength(text);
    if (this.bytes - this.batch.bytes > LIMITS.backlog) this.keepBest(BYTES_AFTER_CUT, this.batch.end);
  }

  /** Returns up to `bytes` of the oldest lines. They stay in the backlog until `remove`. */
  nextBatch(bytes: number): Piece[] {
    const batch = firstOf(this.pieces, bytes);
    const last = batch.at(-1);
    this.batch = { end: last ? endOf(last) : 0, bytes: bytesOf(batch) };
    return batch;
  }

  /** Removes the lines that a run has succeeded on, which are the oldest. */
  remove(answered: Piece[]): void {
    this.answeredTo = endOf(answered.at(-1) as Piece);
    this.pieces = piecesFrom(this.pieces, this.answeredTo);
    this.bytes -= bytesOf(answered);
    this.batch.bytes = 0;
  }

  /** Drops the lowest-ranking lines after `position`, until the rest of those fit in `bytes`. */
  keepBest(bytes: number, position = 0): void {
    const later = this.pieces.filter(({ start }) => start >= position);
    const kept = new Set(bestOf(later, bytes));
    const dropped = later.filter((piece) => !kept.has(piece));
    this.pieces = this.pieces.filter((piece) => piece.start < position || kept.has(piece));
    this.bytes -= bytesOf(dropped);
    this.dropped += countLines(dropped);
  }

  clear(): void {
    this.pieces = [];
    this.bytes = 0;
    this.dropped = 0;
  }

  save(): SavedBacklog {
    const { pieces, answeredTo, shownTo, dropped } = this;
    return { lines: pieces, answeredTo, shownTo, dropped };
  }

  restore({ lines, answeredTo, shownTo, dropped }: SavedBacklog): void {
    for (const { text, start, rank, cameAt } of lines) {
      this.end = start;
      this.add(text, rank, cameAt);
    }
    this.answeredTo = answeredTo;
    this.shownTo = shownTo;
    this.end = Math.max(this.end, answeredTo, shownTo);
    // The saved lines can include some that had been dropped, and have just been dropped again.
    this.dropped = Math.max(this.dropped, dropped);
  }

  private mayJoin(last: Piece, next: Piece): boolean {
    const isNeighbour = endOf(last) === next.start;
    if (!isNeighbour || last.text.length + next.text.length > PIECE_LENGTH) return false;
    if (this.pieces.length > MANY_PIECES) return last.rank >= next.rank;
    return last.rank === next.rank && next.cameAt - last.cameAt < SECOND;
  }
}
