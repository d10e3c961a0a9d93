import type { DataBlock } from "../../chat/message.js";
import type { Outcome } from "../../events/events.js";
import type { Condition } from "../../events/facts.js";
import { LIMITS } from "../../system/limits.js";
import { Wakeup } from "../../system/time/wakeup.js";
import type { LoopContext } from "../context.js";
import { highestPriority } from "../observe/conditions.js";
import type { News } from "../tick.js";
import { bounded, type JournalEntry, joinEntries, mergeInto, timeLineOf } from "./entry.js";

const MAX_ENTRIES = 100;
const MAX_CHARACTERS = 4 * LIMITS.output;
const SHORTENED_BYTES = 2048;
const EARLIER_NEWS = "earlier news that you have not been given, oldest first";

export interface SavedJournal {
  entries: JournalEntry[];
  /** The data blocks that the model gets for the newest entry. */
  data?: DataBlock[];
  condition?: Condition;
}

/**
 * What a loop has seen and has yet to pass on, oldest first. A look adds to it before anything else happens, and an
 * entry stays until a run has succeeded on it. The user can be shown entries before that, when the model is late.
 */
export class Journal {
  /** The condition that a look has met. It still ends the loop if the output has changed back since. */
  condition?: Condition;
  /** Called when a crash would lose something, so that --state can save at once. */
  onUnsaved?: () => void;
  readonly added = new Wakeup();
  private entries: JournalEntry[] = [];
  /** The newest entry's news in full. Only the text of older entries is kept, to limit memory. */
  private latest?: News;

  get oldest(): JournalEntry | undefined {
    return this.entries[0];
  }

  get all(): readonly JournalEntry[] {
    return this.entries;
  }

  get lastShown(): JournalEntry | undefined {
    return this.entries.findLast(({ isShown }) => isShown);
  }

  get unshown(): JournalEntry[] {
    return this.entries.filter(({ isShown }) => !isShown);
  }

  /** Whether adding an entry would shorten the others, or merge the two oldest. */
  get isFull(): boolean {
    const characters = this.entries.reduce((sum, { text }) => sum + text.length, 0);
    return this.entries.length >= MAX_ENTRIES || characters > MAX_CHARACTERS;
  }

  /**
   * Whether the newest entry is a batch whose lines are still in a stream's backlog. The next look replaces such an
   * entry.
   */
  get endsInOpenBatch(): boolean {
    return this.latest?.removeFromBacklog !== undefined;
  }

  /** Records the result of a look, whether or not it found news. */
  record(news: News | undefined, condition?: Condition): void {
    const seenAt = this.dropOpenBatch()?.seenAt ?? new Date().toISOString();
    this.condition = highestPriority(this.condition, condition);
    if (!news) return;
    this.add(news, seenAt);
    if (!this.endsInOpenBatch) this.onUnsaved?.();
  }

  /** Records a condition that a stream has met between two looks. */
  meet(condition: Condition): void {
    this.condition = condition;
    this.onUnsaved?.();
  }

  /** Combines all entries, or only the given ones, into the news for one run. */
  news(entries = [...this.entries]): News | undefined {
    const { latest } = this;
    const newest = entries.at(-1);
    if (!newest) return undefined;
    const earlier = entries.slice(0, -1);
    const earlierText = joinEntries(latest ? earlier : entries);
    return {
      data: [...(earlierText ? [{ source: EARLIER_NEWS, text: earlierText }] : []), ...(latest?.data ?? [])],
      // This is a getter because a batch of lines can still shrink when the request is fitted to the context window.
      get change() {
        const text = latest?.change ?? newest.text;
        if (earlier.length > 0) return joinEntries(earlier) + timeLineOf(newest) + text;
        return newest.isChange ? text : undefined;
      },
      isDiff: newest.isDiff,
      entry: newest,
      earlier,
      isOutOfDate: () => this.entries.some((entry) => entry.isShown && !entries.includes(entry)),
      show(ctx) {
        for (const entry of earlier) if (!entry.isShown) showEntry(ctx, entry);
        return latest?.show?.(ctx) ?? Promise.resolve(showEntry(ctx, newest));
      },
      acknowledge: () => {
        if (!newest.isShown) latest?.removeFromBacklog?.();
        this.dropOpenBatch();
        this.keepOnly(this.entries.filter((entry) => !entries.includes(entry)));
      },
    };
  }

  markShown(): void {
    const { latest } = this;
    for (const entry of this.entries) entry.isShown = true;
    this.latest = latest && { data: plainData(latest) };
    latest?.removeFromBacklog?.();
    this.onUnsaved?.();
  }

  /** Drops the entries that only the model still needs, for a loop that has spent its budget. */
  forgetShown(): void {
    this.keepOnly(this.unshown);
  }

  clear(): void {
    this.keepOnly([]);
  }

  /** Returns the data for --state. A batch that is still in the backlog is left out, as the backlog is saved too. */
  save(): SavedJournal {
    const { entries, latest, condition } = this;
    if (this.endsInOpenBatch) return { entries: entries.slice(0, -1), condition };
    return { entries: [...entries], data: latest && plainData(latest), condition };
  }

  restore({ entries, data, condition }: SavedJournal): void {
    this.entries = entries;
    this.latest = data && { data };
    this.condition = condition;
    this.added.wake();
  }

  private add(news: News, seenAt: string): void {
    if (this.isFull) for (const entry of this.entries) entry.text = bounded(entry.text, SHORTENED_BYTES);
    if (this.entries.length >= MAX_ENTRIES) {
      const oldest = this.entries.shift() as JournalEntry;
      mergeInto(this.entries[0] as JournalEntry, oldest);
    }
    this.entries.push(entryOf(news, seenAt));
    this.latest = news;
    this.added.wake();
  }

  private keepOnly(entries: JournalEntry[]): void {
    this.entries = entries;
    if (entries.length === 0) this.latest = undefined;
  }

  private dropOpenBatch(): JournalEntry | undefined {
    if (!this.endsInOpenBatch) return undefined;
    this.latest = undefined;
    return this.entries.pop();
  }
}

function entryOf({ change, data, isDiff = false, exitCode, isBadStart }: News, seenAt: string): JournalEntry {
  const text = bounded(change ?? data.map((part) => part.text).join(""));
  return { seenAt, text, isChange: change !== undefined, isDiff, exitCode, isBadStart, isShown: false };
}

const plainData = ({ data }: News): DataBlock[] => data.map(({ source, text }) => ({ source, text }));

function showEntry(ctx: LoopContext, { text, isDiff, exitCode }: JournalEntry): Outcome {
  ctx.emit(isDiff ? { type: "message", text, format: "diff" } : { type: "output", text });
  return { status: "done", text, exitCode };
}
