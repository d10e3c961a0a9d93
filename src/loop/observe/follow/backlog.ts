import { LIMITS } from "../../../system/limits.js";
import { copyOf } from "../../../system/text/plain-text.js";

/** Neighbouring lines of one rank are kept in pieces of this size, so that short ones cost little beyond their text. */
const PIECE = 4096;
/** Past this many pieces, lines also join one of a higher rank, or ranks that alternate would defeat that. */
const MANY_PIECES = 100_000;

interface Entry {
  text: string;
  order: number;
}

/** The lower a rank, the sooner its entries are given up. */
export const RANKS = { common: 0, familiar: 1, news: 2 } as const;
type Rank = (typeof RANKS)[keyof typeof RANKS];

const countLines = (text: string) => text.split("\n").length - 1;

class Queue {
  private entries: (Entry | undefined)[] = [];
  private head = 0;

  get first(): Entry | undefined {
    return this.entries[this.head];
  }

  get length(): number {
    return this.entries.length - this.head;
  }

  push(entry: Entry): void {
    this.entries.push(entry);
  }

  countLines(): number {
    return this.entries.reduce((sum, entry) => sum + countLines(entry?.text ?? ""), 0);
  }

  shift(): Entry {
    const entry = this.first as Entry;
    this.entries[this.head] = undefined;
    this.head++;
    if (this.head > this.entries.length / 2) {
      this.entries = this.entries.slice(this.head);
      this.head = 0;
    }
    return entry;
  }
}

/** Whole lines that wait to be handed over, in order and in bounded memory. */
export class Backlog {
  /** Lines given up, of which nobody has been told. */
  dropped = 0;
  /** How often text has been added. */
  additions = 0;
  private readonly queues = [new Queue(), new Queue(), new Queue()] as const;
  private size = 0;
  private added = 0;
  /** The newest piece, while it may grow. */
  private open?: { entry: Entry; rank: Rank };
  /** The oldest text, which has been offered, and so is safe from being dropped. */
  private offered = "";

  get isEmpty(): boolean {
    return this.size === 0 && !this.offered;
  }

  get bytes(): number {
    return this.size + this.offered.length;
  }

  add(text: string, rank: Rank): void {
    const entry = this.pieceFor(text, rank);
    entry.text += text;
    this.additions++;
    this.size += text.length;
    while (this.size > LIMITS.backlog) {
      const lowest = this.queues.find(({ first }) => first) as Queue;
      const givenUp = this.takeFrom(lowest);
      this.dropped += countLines(givenUp);
    }
  }

  /** The oldest text, of at most `limit` bytes, in whole lines if it can be. It stays until `remove`. */
  peek(limit: number): string {
    for (let queue = this.oldest(); queue.first; queue = this.oldest()) {
      if (this.offered && this.offered.length + queue.first.text.length > limit) break;
      this.offered += this.takeFrom(queue);
    }
    return startOf(this.offered, limit);
  }

  /** The same, and how many other lines wait or were given up. */
  oldestOf(limit: number): { text: string; lost: number } {
    const text = this.peek(limit);
    const queued = this.queues.reduce((sum, queue) => sum + queue.countLines(), 0);
    return { text, lost: this.dropped + queued + countLines(this.offered.slice(text.length)) };
  }

  remove(text: string): void {
    this.offered = this.offered.slice(text.length);
  }

  /** Gives up all but one batch of `limit` bytes, which starts at the first line that `isWanted`, or with `standIn`. */
  keepOneBatch(limit: number, isWanted: (line: string) => boolean, standIn: string): void {
    const all = this.peek(Infinity);
    if (Buffer.byteLength(all) <= limit) return;
    const lines = all.split(/(?<=\n)/);
    const from = lines.findIndex(isWanted);
    const kept = from < 0 ? "" : startOf(lines.slice(from).join(""), limit);
    this.dropped += countLines(all) - countLines(kept);
    this.offered = kept || `${standIn}\n`;
  }

  /** Empties it, and says how many lines were never handed over. */
  abandon(): number {
    const text = this.peek(Infinity);
    this.remove(text);
    return countLines(text) + this.dropped;
  }

  private pieceFor(text: string, rank: Rank): Entry {
    const { open, queues } = this;
    if (open) {
      const isCrowded = queues.reduce((sum, { length }) => sum + length, 0) > MANY_PIECES;
      const mayJoin = open.rank === rank || (isCrowded && open.rank > rank);
      if (mayJoin && open.entry.text.length + text.length <= PIECE) return open.entry;
      open.entry.text = copyOf(open.entry.text);
    }
    const entry = { text: "", order: this.added };
    this.added++;
    queues[rank].push(entry);
    this.open = { entry, rank };
    return entry;
  }

  private oldest(): Queue {
    const orderOf = ({ first }: Queue) => first?.order ?? Infinity;
    return this.queues.reduce((oldest, queue) => (orderOf(queue) < orderOf(oldest) ? queue : oldest));
  }

  private takeFrom(queue: Queue): string {
    const entry = queue.shift();
    if (entry === this.open?.entry) this.open = undefined;
    this.size -= entry.text.length;
    return entry.text;
  }
}

export function startOf(text: string, limit: number): string {
  if (Buffer.byteLength(text) <= limit) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(limit));
  return text.slice(0, text.lastIndexOf("\n", read - 1) + 1 || read);
}
