import { NO_USAGE } from "../../chat/usage.js";
import type { LoopRun, Step } from "../../events/events.js";
import type { CheckState, Summary } from "../../events/facts.js";
import type { LoopConfig } from "../../events/loop-config.js";
import type { Wording } from "../../messages/en.js";
import { describeRun, ROW_LENGTH } from "../../messages/summary.js";
import { LIMITS } from "../../system/limits.js";
import { now } from "../../system/time/duration.js";
import { type JournalEntry, timeOf } from "../base/entry.js";
import type { Tick } from "../base/tick.js";
import { NewsLine } from "../wording/news-line.js";
import { addToLast, isBlip, isUneventful, withBlipsFolded } from "./quiet.js";
import { shortened } from "./shorten.js";
import { SummaryLine } from "./summary-line.js";

const MAX_RUNS_KEPT = 100;
/** Older blips are only counted, so that they never push out news. */
const MAX_BLIPS_KEPT = 50;
/** When the history holds more text than this, the texts of its oldest rows are cut to `SHORTENED_BYTES`. */
const MAX_CHARACTERS = 2 ** 21;
const SHORTENED_BYTES = 2048;
const LOST_TICK = "loopchat ended before the model had answered";

type Fields = Pick<LoopRun, "iteration" | "result" | "gist"> & Partial<LoopRun>;

/**
 * A loop's last news and failures, as rows. News gets its row when it is seen, under the number of the tick that will
 * run on it, and the row waits for that run's answer. Quiet ticks share a row.
 */
export class History {
  #rows: LoopRun[] = [];
  /** The number of ticks before the limits last started afresh, so that row numbers never repeat. */
  #earlierTicks = 0;
  /** The row number of the tick that will run on news which is seen now. */
  #next = 1;

  constructor(
    private readonly config: LoopConfig,
    private readonly session: { readonly wording: Wording },
  ) {}

  get rows(): readonly LoopRun[] {
    return this.#rows;
  }

  /** The last row that has news or a failure. */
  get latest(): LoopRun | undefined {
    return this.#rows.findLast(({ quiet }) => !quiet);
  }

  /** The last such row of a tick that has ended. */
  get lastRun(): LoopRun | undefined {
    return this.#rows.findLast(({ quiet, ticks }) => !quiet && ticks > 0);
  }

  /** Restores the rows after a restart. `completed` is how many of their ticks still count toward --count. */
  restore(rows: LoopRun[], completed: number): void {
    this.#rows = rows;
    this.#earlierTicks = Math.max(0, lastTickIn(rows) - completed);
    this.#next = Math.max(lastTickIn(rows) + 1, rows.at(-1)?.iteration ?? 0);
  }

  /** A tick that was cut off leaves its number to this one, and the rows that were waiting for the next. */
  beginTick(number: number): void {
    const iteration = this.#earlierTicks + number;
    this.#next = iteration;
    const isAhead = (row: LoopRun | undefined) => row !== undefined && row.iteration > iteration;
    if (isAhead(this.#rows.at(-1))) this.#rows = this.#rows.map((row) => (isAhead(row) ? { ...row, iteration } : row));
  }

  beginRun(): void {
    this.#next++;
  }

  addNews(entry: JournalEntry): void {
    const last = this.#rows.at(-1);
    const renewed = entry.renewsLast && last?.result === "waiting" ? last : undefined;
    if (renewed) this.#rows.pop();
    this.#rows.push(waitingRowOf(this.session.wording, this.config, entry, renewed?.iteration ?? this.#next));
    this.#trim();
  }

  /** Adds an outage's start or end that came with no news, and between the ends of two ticks. */
  addCheck(gist: Summary): void {
    const { check } = gist;
    const fields = check?.isFailing ? ({ result: "failed", at: check.since } as const) : ({ result: "ran" } as const);
    this.#rows.push(rowOf(this.session.wording, { ...fields, iteration: this.#next, gist }));
    this.#trim();
  }

  /** Adds a tick that has ended, during any `ongoing` outage. `checkChange` is the start or end of one, with no news. */
  addTick(tick: Tick, ongoing?: CheckState, checkChange?: Summary): void {
    const { number, merged, news, usage = NO_USAGE } = tick;
    const result = checkChange && tick.result === "skipped" ? "ran" : tick.result;
    const iteration = this.#earlierTicks + number;
    this.#next = iteration + 1;
    const isPlainlyQuiet = tick.isQuiet && !tick.blip && !checkChange;
    if (isPlainlyQuiet && addToLast(this.#rows, { result, ticks: 1, merged, usage, lastAt: now() })) return;

    const earlierSteps = this.lastRun?.steps;
    this.#putTick(iteration, news !== undefined, (own) => {
      const quiet = tick.isQuiet && !own && !checkChange;
      const summary = checkChange ?? new SummaryLine(this.session.wording, this.config).of(tick, { own, earlierSteps });
      const gist = quiet && !tick.blip ? { ...summary, check: ongoing } : summary;
      const steps = quiet || tick.steps.length === 0 ? undefined : tick.steps;
      // A look that has hung ends its outage when it ends, and not when it began.
      const seen = checkChange?.check?.isFailing === false ? undefined : newsFieldsOf(tick, own);
      return { ...seen, iteration, result, quiet, merged, gist, usage, steps, answer: answerOf(tick) };
    });
  }

  /** Adds the tick that a crash has cut off, with the tool calls that it had made. */
  addLostTick(number: number, at: string, steps?: Step[]): void {
    const iteration = this.#earlierTicks + number;
    this.#putTick(iteration, true, (own) => {
      const gist = { ...own?.gist, line: LOST_TICK, isError: true };
      return { at, ...(own && seenFieldsOf(own)), iteration, result: "failed", gist, steps, answer: LOST_TICK };
    });
  }

  /** Puts a tick's row before any that were added during its run, in place of the last that was waiting for it. */
  #putTick(iteration: number, hasNews: boolean, fieldsOf: (own: LoopRun | undefined) => Fields): void {
    const later = this.#rows.filter((row) => row.iteration > iteration);
    const rows = this.#rows.filter((row) => row.iteration <= iteration);
    const own = hasNews && rows.at(-1)?.result === "waiting" ? rows.pop() : undefined;
    const row = rowOf(this.session.wording, { ...fieldsOf(own), ticks: 1 });
    // One answer covers all the news that was waiting.
    const settled = row.result === "ran" ? rows.map(asAnswered) : rows;
    this.#rows = [...settled, shortened(row, LIMITS.output), ...later];
    this.#trim();
  }

  #trim(): void {
    const oldest = this.#rows.filter(({ quiet }) => !quiet).at(-MAX_RUNS_KEPT - 1);
    const recent = this.#rows.slice(oldest ? this.#rows.indexOf(oldest) + 1 : 0);
    const hasManyBlips = recent.filter(isBlip).length > MAX_BLIPS_KEPT;
    const rows = hasManyBlips ? withBlipsFolded(this.session.wording, recent, MAX_BLIPS_KEPT / 2) : recent;
    let room = MAX_CHARACTERS;
    for (const [index, row] of [...rows.entries()].reverse()) {
      const size = sizeOf(row);
      room -= size;
      if (room < 0 && size > 3 * SHORTENED_BYTES) rows[index] = shortened(row, SHORTENED_BYTES);
    }
    this.#rows = rows;
  }
}

function rowOf(w: Wording, fields: Fields): LoopRun {
  const at = now();
  const row = { ticks: 0, at, lastAt: at, quiet: false, merged: 0, usage: NO_USAGE, ...fields };
  return { change: "", isDiff: false, answer: "", ...row, text: describeRun(w, row) };
}

export function waitingRowOf(
  w: Wording,
  config: Pick<LoopConfig, "kind" | "watch">,
  entry: JournalEntry,
  iteration: number,
): LoopRun {
  const gist = new NewsLine(config).ofEntry(entry, ROW_LENGTH);
  const seen = { at: timeOf(entry), lastAt: entry.seenAt, change: entry.text, isDiff: entry.isDiff };
  return rowOf(w, { ...seen, iteration, result: "waiting", gist });
}

const asAnswered = (row: LoopRun): LoopRun => (row.result === "waiting" ? { ...row, result: "ran" } : row);

const seenFieldsOf = ({ at, change, isDiff }: LoopRun) => ({ at, change, isDiff });

/** A run has its news in full, but that of earlier rows with it. A follow's run may have had only some of the lines. */
function newsFieldsOf(tick: Tick, own: LoopRun | undefined): Pick<LoopRun, "at" | "change" | "isDiff"> {
  const { news, result, lookedAt } = tick;
  if (own && (result !== "ran" || news?.earlier?.length)) return seenFieldsOf(own);
  const at = own && news?.entry ? timeOf(news.entry) : lookedAt;
  return { at, change: changeOf(tick), isDiff: Boolean(news?.isDiff) };
}

/** Returns the number of the last tick that has ended. */
export function lastTickIn(rows: readonly LoopRun[]): number {
  const last = rows.findLast(({ ticks }) => ticks > 0);
  return last ? last.iteration + last.ticks - 1 : 0;
}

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
