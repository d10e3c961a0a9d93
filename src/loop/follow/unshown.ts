import type { JournalEntry } from "../base/entry.js";
import { RANKS } from "../filters/kinds/ranking.js";
import type { Journal } from "../journal/journal.js";
import type { Backlog } from "./backlog.js";
import { entryOf } from "./excerpt.js";

/**
 * Keeps one entry in the journal for all the lines that the user has not been shown, so that it knows when they
 * are late.
 */
export class UnshownLines {
  /** The history has a row for the first of these lines. */
  private hasRow = false;

  constructor(
    private readonly journal: Journal,
    private readonly backlog: Backlog,
  ) {}

  /** Lines that were not shown before a restart got their row as the loop stopped. */
  restore(): void {
    this.hasRow = this.backlog.unshown.length > 0;
  }

  record(seenAt?: string): void {
    if (this.journal.unshown.length > 0) return;
    const { unshown } = this.backlog;
    if (unshown.length === 0) return;
    this.journal.record({ data: [], entry: { ...entryOf(unshown, seenAt), renewsLast: this.hasRow } });
    this.hasRow = true;
  }

  /** Returns the entry, with the lines that have come since it was made. They all count as shown from now on. */
  take(): JournalEntry | undefined {
    const { journal, backlog } = this;
    this.record();
    const { unshown } = backlog;
    const [entry] = journal.unshown;
    backlog.shownTo = backlog.end;
    this.hasRow = false;
    if (!entry || unshown.length === 0) return undefined;
    const renewed = entryOf(unshown, entry.seenAt);
    if (renewed.text !== entry.text) journal.onNews?.(Object.assign(entry, renewed, { renewsLast: true }));
    return entry;
  }

  /**
   * Starts afresh after a run on a batch that was taken when the backlog ended at `end`. News for which that batch had
   * no room keeps its time, or it would never be late behind chatter that the model works through.
   */
  onAnswered(end: number): void {
    const seenAt = this.journal.unshown[0]?.seenAt;
    const isNewsLeft = this.backlog.unshown.some(({ start, rank }) => start < end && rank >= RANKS.news);
    this.journal.clear();
    if (isNewsLeft) this.record(seenAt);
  }
}
