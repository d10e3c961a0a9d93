import type { Outcome } from "../../events/events.js";
import { MINUTE } from "../../system/time/duration.js";
import type { LoopContext } from "../context.js";
import type { RunResult, Tick } from "../tick.js";

/** News does not wait longer than this for a model that is busy, slow or hung. */
export const MAX_NEWS_WAIT_MS = MINUTE;

export interface FailureCounts {
  /** Failures in a row, of looking and of the body. */
  looks: number;
  runs: number;
}

/** --keep-going, as the rest of a loop sees it. */
export interface FailurePolicy {
  failureCounts: FailureCounts;
  /** That of the body, until it has succeeded again. Ticks that do without it are no success. */
  readonly failure: Outcome | undefined;
  /** It shows the news itself when the model cannot be had, as a loop that looks can. */
  readonly canRunWithoutModel: boolean;
  readonly isWithoutModel: boolean;
  readonly isFailing: boolean;
  /** Until a request may go. */
  readonly waitMs: number;
  /** When a tick is due for the model's sake, which only a silent stream needs. */
  readonly dueAt: number;
  /** Until `signal` aborts, shows the news that has waited too long for the model. */
  showLateNews(signal: AbortSignal): Promise<void>;
  /** In place of `run`, which runs the body. `ctx` has no time limit, as the news is also shown after a timeout. */
  guardRun(ctx: LoopContext, run: () => Promise<RunResult>): Promise<RunResult>;
  /** After each tick. Tells once that trouble has started, and once that it is over. */
  onTick(tick: Tick): void;
}
