import { addUsage, NO_USAGE } from "../../chat/usage.js";
import type { LoopRun, Step } from "../../events/events.js";
import type { LoopConfig } from "../../events/loop-config.js";
import type { Wording } from "../../messages/en.js";
import { describeRun } from "../../messages/summary.js";
import { LIMITS } from "../../system/limits.js";
import { clip } from "../../system/text/clip.js";
import { copyOf } from "../../system/text/plain-text.js";
import { countChanges, type JournalEntry } from "../base/entry.js";
import type { Tick } from "../base/tick.js";
import { SummaryLine } from "./summary-line.js";

const MAX_RUNS_KEPT = 100;
/** Blips have a limit of their own, so that they never push out news. */
const MAX_BLIPS_KEPT = 50;
/** When the history holds more text than this, the texts of its oldest rows are cut to `SHORTENED_BYTES`. */
const MAX_CHARACTERS = 2 ** 21;
const SHORTENED_BYTES = 2048;
const MIN_STEP_BYTES = 128;

/** A loop's last iterations that had news or failed. Consecutive quiet ones share a row. */
export class History {
  #rows: LoopRun[] = [];
  /** The number of ticks before the limits last started afresh, so that row numbers never repeat. */
  #earlierTicks = 0;
  /** News that was seen until this time has a row already. It comes again when a run on it is retried. */
  #recordedUntil = "";

  get rows(): readonly LoopRun[] {
    return this.#rows;
  }

  /** The last iteration that had news or failed. */
  get latest(): LoopRun | undefined {
    return this.#rows.findLast(({ quiet }) => !quiet);
  }

  /** Whether a piece of news has a row already. */
  has({ seenAt }: JournalEntry): boolean {
    return seenAt <= this.#recordedUntil;
  }

  /** Restores the rows after a restart. `completed` is how many of their ticks still count toward --count. */
  restore(rows: LoopRun[], completed: number): void {
    const last = rows.at(-1);
    this.#rows = rows;
    this.#recordedUntil = last?.lastAt ?? "";
    const lastNumber = last ? last.iteration + last.ticks - 1 : 0;
    this.#earlierTicks = Math.max(0, lastNumber - completed);
  }

  add(tick: Tick, wording: Wording, config: LoopConfig): void {
    const { result, merged, isQuiet, usage = NO_USAGE } = tick;
    const now = new Date().toISOString();
    const last = this.#rows.at(-1);
    if (isQuiet && !tick.blip && last && isUneventful(last) && last.result === result) {
      const sums = { ticks: last.ticks + 1, merged: last.merged + merged, usage: addUsage(last.usage, usage) };
      this.#rows[this.#rows.length - 1] = { ...last, ...sums, lastAt: now };
      return;
    }
    const entries = this.#takeNewEntries(tick);
    const entry = entries.pop();
    const summary = new SummaryLine(wording, config).of(tick, { entry, earlierSteps: this.latest?.steps });
    const gist = { ...summary, earlierChanges: countChanges(entries) };
    const row: LoopRun = {
      iteration: this.#earlierTicks + tick.number,
      ticks: 1,
      at: entry?.seenAt ?? tick.lookedAt,
      lastAt: now,
      result,
      quiet: isQuiet,
      merged,
      text: describeRun(wording, { result, quiet: isQuiet, gist }),
      gist,
      usage,
      isDiff: Boolean(tick.news?.isDiff),
      change: changeOf(tick),
      steps: isQuiet || tick.steps.length === 0 ? undefined : tick.steps,
      answer: answerOf(tick),
    };
    this.#rows.push(shortened(row, LIMITS.output));
    this.#trim();
  }

  #takeNewEntries({ news }: Tick): JournalEntry[] {
    const all = news?.entry ? [...(news.earlier ?? []), news.entry] : [];
    const entries = all.filter((entry) => !this.has(entry));
    this.#recordedUntil = news?.entry?.seenAt ?? this.#recordedUntil;
    return entries;
  }

  #trim(): void {
    const oldest = this.#rows.filter(({ quiet }) => !quiet).at(-MAX_RUNS_KEPT - 1);
    const rows = this.#rows.slice(oldest ? this.#rows.indexOf(oldest) + 1 : 0);
    dropSurplusBlip(rows);
    let room = MAX_CHARACTERS;
    for (const [index, row] of [...rows.entries()].reverse()) {
      const size = sizeOf(row);
      room -= size;
      if (room < 0 && size > 3 * SHORTENED_BYTES) rows[index] = shortened(row, SHORTENED_BYTES);
    }
    this.#rows = rows;
  }
}

/** Whether a row is a look that --confirm held back. */
export const isBlip = ({ quiet, gist }: LoopRun): boolean => quiet && gist?.unconfirmed !== undefined;

const isUneventful = (row: LoopRun) => row.quiet && !isBlip(row);

/**
 * Returns the last row that had news, or whose failure is not over. A failed look is over after any later look. A failed
 * run, whose row has a change, is over only after a later run.
 */
export function latestStanding(rows: readonly LoopRun[]): LoopRun | undefined {
  let hasLooked = false;
  let hasRun = false;
  for (const row of rows.toReversed()) {
    const isOver = row.result === "failed" && (row.change ? hasRun : hasLooked);
    if (!row.quiet && !isOver) return row;
    hasLooked ||= isUneventful(row);
    hasRun ||= row.quiet && row.result === "ran";
  }
  return undefined;
}

/** The uneventful row after a blip goes with it, or such rows would pile up. */
function dropSurplusBlip(rows: LoopRun[]): void {
  const blip = rows.filter(isBlip).at(-MAX_BLIPS_KEPT - 1);
  if (!blip) return;
  const index = rows.indexOf(blip);
  rows.splice(index, isUneventful(rows[index + 1] as LoopRun) ? 2 : 1);
}

/** Cuts a row's change, its answer, and all its steps together, to at most `bytes` each. */
export function shortened(row: LoopRun, bytes: number): LoopRun {
  const steps = row.steps && shortenedSteps(row.steps, bytes);
  return { ...row, change: kept(row.change, bytes), steps, answer: kept(row.answer, bytes) };
}

export function shortenedSteps(steps: Step[], bytes: number): Step[] {
  const lastSteps = steps.slice(-Math.floor(bytes / MIN_STEP_BYTES));
  return lastSteps.map((step) => ({ ...step, text: kept(step.text, bytes / lastSteps.length) }));
}

const kept = (text: string, bytes: number) => copyOf(clip(text, bytes));

const sizeOf = ({ change, steps = [], answer }: LoopRun) =>
  steps.reduce((sum, { text }) => sum + text.length, change.length + answer.length);

/** Returns what a tick saw: a diff, new lines, or at first the whole output. */
export function changeOf({ news, isQuiet }: Tick): string {
  if (isQuiet || !news) return "";
  return news.change ?? news.data.map(({ text }) => text).join("");
}

function answerOf({ outcome, isQuiet, showsNews }: Tick): string {
  if (isQuiet || showsNews || outcome.status === "cancelled") return "";
  return outcome.status === "done" ? outcome.text : outcome.error;
}
