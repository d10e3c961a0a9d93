import type { Outcome } from "../../events/events.js";
import type { Ending } from "../../events/facts.js";
import { MINUTE } from "../../system/time/duration.js";
import type { LoopContext } from "../context.js";
import type { RunResult, Tick } from "../tick.js";

/** News does not wait longer than this for a model that is busy, slow or hung. */
export const MAX_NEWS_WAIT_MS = MINUTE;

export interface FailureCounts {
  /** How many looks in a row, and how many runs in a row, have failed. */
  looks: number;
  runs: number;
}

/** The interface through which the rest of a loop uses --keep-going. */
export interface FailurePolicy {
  failureCounts: FailureCounts;
  /**
   * The body's last failure, until the body has succeeded again. A tick that ran without the model does not clear it.
   */
  readonly failure: Outcome | undefined;
  /** Whether the loop can show its news when the model is unavailable, as with --watch or --follow. */
  readonly canRunWithoutModel: boolean;
  readonly isWithoutModel: boolean;
  readonly isFailing: boolean;
  /** The budget or the cap on model calls, once the loop has reached it and goes on without the model. */
  readonly modelLimit: Ending | undefined;
  /** The time left until the next request may be sent. */
  readonly waitMs: number;
  /** When a tick is needed only to retry the model. Only a stream needs this, as it has no ticks while it is silent. */
  readonly dueAt: number;
  /** Until `signal` aborts, shows the news that has waited too long for the model. */
  showLateNews(signal: AbortSignal): Promise<void>;
  /**
   * Calls `run`, or shows the news if the model is unavailable. `ctx` has no time limit, as news is also shown after a
   * timeout.
   */
  guardRun(ctx: LoopContext, run: () => Promise<RunResult>): Promise<RunResult>;
  /** Ends the back-off by `time` on the schedule's clock. A wait that the endpoint has asked for stays. */
  retryBy(time: number): void;
  /** Counts failures after each tick, and reports once when they start and once when they stop. */
  onTick(tick: Tick): void;
}
