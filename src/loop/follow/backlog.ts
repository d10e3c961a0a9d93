import { LIMITS } from "../../system/limits.js";
import { copyOf } from "../../system/text/plain-text.js";

/** Neighbouring lines of one rank are stored together in pieces of this size, to save memory on short lines. */
const PIECE_LENGTH = 4096;
/**
 * Past this many pieces, a line may also join a piece of a higher rank, or alternating ranks would make a piece of each
 * line.
 */
const MANY_PIECES = 100_000;

interface Piece {
  text: string;
  order: number;
}

/** When the backlog is full, lines of a lower rank are dropped first. */
export const RANKS = { common: 0, familiar: 1, news: 2 } as const;
type Rank = (typeof RANKS)[keyof typeof RANKS];

const countLines = (text: string) => text.split("\n").length - 1;

class Queue {
  private pieces: (Piece | undefined)[] = [];
  private head = 0;

  get first(): Piece | undefined {
    return this.pieces[this.head];
  }

  get length(): number {
    return this.pieces.length - this.head;
  }

  push(piece: Piece): void {
    this.pieces.push(piece);
  }

  /** Returns the pieces from the one with this order on. */
  from(order: number): Piece[] {
    const before = this.pieces.findLastIndex((piece) => !piece || piece.order < order);
    return this.pieces.slice(before + 1) as Piece[];
  }

  countLines(): number {
    return this.pieces.reduce((sum, piece) => sum + countLines(piece?.text ?? ""), 0);
  }

  shift(): Piece {
    const piece = this.first as Piece;
    this.pieces[this.head] = undefined;
    this.head++;
    if (this.head > this.pieces.length / 2) {
      this.pieces = this.pieces.slice(this.head);
      this.head = 0;
    }
    return piece;
  }
}

/** The lines of a stream that wait to be passed on, in order and in limited memory. */
export class Backlog {
  /** How many lines have been dropped and not yet reported. */
  dropped = 0;
  /** How often text has been added. */
  additions = 0;
  /** How much of the oldest text the user has been shown. It still waits for the model. */
  shownLength = 0;
  /** The order of the first piece that the user has not been shown. */
  private firstUnshown = 0;
  private readonly queues = [new Queue(), new Queue(), new Queue()] as const;
  private size = 0;
  private added = 0;
  /** The newest piece, for as long as lines can still be added to it. */
  private open?: { piece: Piece; rank: Rank };
  /** The oldest text, which `peek` has returned and which therefore must not be dropped. */
  private peeked = "";

  get isEmpty(): boolean {
    return this.size === 0 && !this.peeked;
  }

  get bytes(): number {
    return this.size + this.peeked.length;
  }

  get hasUnshown(): boolean {
    return this.shownLength < this.bytes;
  }

  add(text: string, rank: Rank): void {
    const piece = this.pieceFor(text, rank);
    piece.text += text;
    this.additions++;
    this.size += text.length;
    while (this.size > LIMITS.backlog) {
      const lowest = this.queues.find(({ first }) => first) as Queue;
      const wasShown = (lowest.first as Piece).order < this.firstUnshown;
      const droppedText = this.takeFrom(lowest);
      if (wasShown) this.shownLength -= droppedText.length;
      this.dropped += countLines(droppedText);
    }
  }

  /**
   * Returns up to `limit` bytes of the oldest text, in whole lines if possible. It stays in the backlog until `remove`.
   */
  peek(limit: number): string {
    for (let queue = this.oldest(); queue.first; queue = this.oldest()) {
      if (this.peeked && this.peeked.length + queue.first.text.length > limit) break;
      this.peeked += this.takeFrom(queue);
    }
    return startOf(this.peeked, limit);
  }

  /** Returns what `peek` does, and the number of other lines that wait or were dropped. */
  oldestOf(limit: number): { text: string; lost: number } {
    const text = this.peek(limit);
    const queued = this.queues.reduce((sum, queue) => sum + queue.countLines(), 0);
    return { text, lost: this.dropped + queued + countLines(this.peeked.slice(text.length)) };
  }

  remove(text: string): void {
    this.peeked = this.peeked.slice(text.length);
    this.shownLength = Math.max(0, this.shownLength - text.length);
  }

  /** Returns the text that the user has not been shown, which from now on counts as shown. */
  takeUnshown(): string {
    const pieces = this.queues.flatMap((queue) => queue.from(this.firstUnshown));
    pieces.sort((one, other) => one.order - other.order);
    const text = this.peeked.slice(this.shownLength) + pieces.map((piece) => piece.text).join("");
    this.shownLength = this.bytes;
    this.firstUnshown = this.added;
    this.open = undefined;
    return text;
  }

  /**
   * Drops all but one batch of `limit` bytes, which starts at the first wanted line. If there is none, `fallbackLine`
   * is kept.
   */
  keepOneBatch(limit: number, isWanted: (line: string) => boolean, fallbackLine: string): void {
    const all = this.peek(Infinity);
    if (Buffer.byteLength(all) <= limit) return;
    const lines = all.split(/(?<=\n)/);
    const from = lines.findIndex(isWanted);
    const kept = from < 0 ? "" : startOf(lines.slice(from).join(""), limit);
    const isAllShown = !this.hasUnshown;
    this.dropped += countLines(all) - countLines(kept);
    this.peeked = kept || `${fallbackLine}\n`;
    this.shownLength = isAllShown ? this.peeked.length : 0;
  }

  /** Empties the backlog, and returns how many lines were never passed on. */
  clear(): number {
    const text = this.peek(Infinity);
    this.remove(text);
    return countLines(text) + this.dropped;
  }

  private pieceFor(text: string, rank: Rank): Piece {
    const { open, queues } = this;
    if (open) {
      const isCrowded = queues.reduce((sum, { length }) => sum + length, 0) > MANY_PIECES;
      const mayJoin = open.rank === rank || (isCrowded && open.rank > rank);
      if (mayJoin && open.piece.text.length + text.length <= PIECE_LENGTH) return open.piece;
      open.piece.text = copyOf(open.piece.text);
    }
    const piece = { text: "", order: this.added };
    this.added++;
    queues[rank].push(piece);
    this.open = { piece, rank };
    return piece;
  }

  private oldest(): Queue {
    const orderOf = ({ first }: Queue) => first?.order ?? Infinity;
    return this.queues.reduce((oldest, queue) => (orderOf(queue) < orderOf(oldest) ? queue : oldest));
  }

  private takeFrom(queue: Queue): string {
    const piece = queue.shift();
    if (piece === this.open?.piece) this.open = undefined;
    this.size -= piece.text.length;
    return piece.text;
  }
}

export function startOf(text: string, limit: number): string {
  if (Buffer.byteLength(text) <= limit) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(limit));
  return text.slice(0, text.lastIndexOf("\n", read - 1) + 1 || read);
}
