import { done } from "../../chat/context.js";
import type { DataBlock } from "../../chat/message.js";
import type { Condition } from "../../events/facts.js";
import { LIMITS } from "../../system/limits.js";
import { MINUTE, now } from "../../system/time/duration.js";
import { Wakeup } from "../../system/time/wakeup.js";
import { bounded, type JournalEntry, joinEntries, mergeInto, showEntry, timeLineOf } from "../base/entry.js";
import type { Finding, News } from "../base/tick.js";
import { highestPriority } from "../output/conditions.js";

/** News does not wait longer than this for a model that is busy, slow or hung. */
export const MAX_NEWS_WAIT_MS = MINUTE;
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
  /** Called when an entry has been added or renewed, so that the history has it. */
  onNews?: (entry: JournalEntry) => void;
  readonly added = new Wakeup();
  /** News has been shown without an answer, and no run has succeeded since. */
  isModelLate = false;
  private entries: JournalEntry[] = [];
  /** The newest entry's news in full. Only the text of older entries is kept, to limit memory. */
  private latest?: News;
  /** A follow's entries are not saved, because its lines wait in its backlog. */
  private readonly savesEntries: boolean;

  constructor({ savesEntries = true } = {}) {
    this.savesEntries = savesEntries;
  }

  get all(): readonly JournalEntry[] {
    return this.entries;
  }

  get unshown(): JournalEntry[] {
    return this.entries.filter(({ isShown }) => !isShown);
  }

  /** Whether adding an entry would shorten the others, or merge the two oldest. */
  get isFull(): boolean {
    const characters = this.entries.reduce((sum, { text }) => sum + text.length, 0);
    return this.entries.length >= MAX_ENTRIES || characters > MAX_CHARACTERS;
  }

  /** Returns how long the unshown news may still wait. It does not wait for a model that is known to be late. */
  get msUntilLate(): number {
    const [oldest] = this.unshown;
    if (!oldest) return Infinity;
    const waitedMs = Date.now() - Date.parse(oldest.seenAt);
    const wasClockSetBack = waitedMs < 0;
    return this.isModelLate || this.isFull || wasClockSetBack ? 0 : MAX_NEWS_WAIT_MS - waitedMs;
  }

  /** Records the result of a look, whether or not it found news. */
  record(news: Finding | undefined, condition?: Condition): void {
    this.condition = highestPriority(this.condition, condition);
    if (!news) return;
    this.add(news);
    if (this.savesEntries) this.onUnsaved?.();
  }

  /** Records a condition that was met outside a finished look. */
  meet(condition: Condition): void {
    this.condition = highestPriority(this.condition, condition);
    this.onUnsaved?.();
  }

  /** Combines all entries into the news for one run. */
  news(): News | undefined {
    const { latest } = this;
    const entries = [...this.entries];
    const newest = entries.at(-1);
    if (!newest) return undefined;
    const earlier = entries.slice(0, -1);
    const earlierText = joinEntries(earlier);
    const text = latest?.change ?? newest.text;
    const onlyChange = newest.isChange ? text : undefined;
    const forModel = latest ? earlierText : joinEntries(entries);
    return {
      data: [...(forModel ? [{ source: EARLIER_NEWS, text: forModel }] : []), ...(latest?.data ?? [])],
      change: earlierText ? earlierText + timeLineOf(newest) + text : onlyChange,
      isDiff: newest.isDiff,
      entry: newest,
      earlier,
      isOutOfDate: () => this.entries.some((entry) => entry.isShown && !entries.includes(entry)),
      show(ctx) {
        for (const entry of earlier) if (!entry.isShown) showEntry(ctx, entry);
        if (newest.isShown) return Promise.resolve(done(newest.text));
        return latest?.show?.(ctx) ?? Promise.resolve(showEntry(ctx, newest));
      },
      acknowledge: () => this.keepOnly(this.entries.filter((entry) => !entries.includes(entry))),
    };
  }

  /** Marks the unshown entries as shown, and returns them as they were. */
  takeUnshown(): JournalEntry[] {
    const { unshown } = this;
    const copies = unshown.map((entry) => ({ ...entry }));
    for (const entry of unshown) entry.isShown = true;
    this.isModelLate = true;
    this.latest &&= { data: this.latest.data };
    return copies;
  }

  clear(): void {
    this.keepOnly([]);
  }

  save(): SavedJournal {
    const { entries, latest, condition } = this;
    return this.savesEntries ? { entries: [...entries], data: latest?.data, condition } : { entries: [], condition };
  }

  restore({ entries, data, condition }: SavedJournal): void {
    this.entries = entries;
    this.latest = data && { data };
    this.condition = condition;
    this.isModelLate = entries.some(({ isShown }) => isShown);
    this.added.wake();
  }

  private add(news: Finding): void {
    if (this.isFull) for (const entry of this.entries) entry.text = bounded(entry.text, SHORTENED_BYTES);
    if (this.entries.length >= MAX_ENTRIES) {
      const oldest = this.entries.shift() as JournalEntry;
      mergeInto(this.entries[0] as JournalEntry, oldest);
    }
    const entry = news.entry ?? entryOf(news);
    this.entries.push(entry);
    this.onNews?.(entry);
    this.latest = news;
    this.added.wake();
  }

  private keepOnly(entries: JournalEntry[]): void {
    this.entries = entries;
    this.isModelLate = false;
    if (entries.length === 0) this.latest = undefined;
  }
}

function entryOf({ change, data, isDiff = false, note, exitCode, isBadStart, check, isRepeat }: Finding): JournalEntry {
  const seenAt = now();
  const text = bounded(change ?? data.map((part) => part.text).join(""));
  const isChange = change !== undefined;
  return { seenAt, text, isChange, isDiff, note, exitCode, isBadStart, check, isRepeat, isShown: false };
}
