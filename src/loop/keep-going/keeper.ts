import type { Outcome } from "../../events/events.js";
import { MINUTE } from "../../system/time/duration.js";
import type { LoopContext } from "../context.js";
import type { Tick, Work } from "../tick.js";

/** News does not wait longer than this for a model that is busy, slow or hung. */
export const PATIENCE_MS = MINUTE;

export interface Trouble {
  /** Failures in a row, of looking and of the body. */
  looks: number;
  runs: number;
}

/** --keep-going, as the rest of a loop sees it. */
export interface Keeper {
  trouble: Trouble;
  /** That of the body, until it has succeeded again. Ticks that do without it are no success. */
  readonly failure: Outcome | undefined;
  /** It shows the news itself when the model cannot be had, as a loop that looks can. */
  readonly standsIn: boolean;
  readonly isWithoutModel: boolean;
  readonly isInTrouble: boolean;
  /** Until a request may go. */
  readonly waitMs: number;
  /** When a tick is due for the model's sake, which only a silent stream needs. */
  readonly dueAt: number;
  /** Until `signal` aborts, shows the news that has waited too long for the model. */
  showLateNews(signal: AbortSignal): Promise<void>;
  /** In place of `run`, which runs the body. `ctx` has no time limit, as the news is also shown after a timeout. */
  act(ctx: LoopContext, run: () => Promise<Work>): Promise<Work>;
  /** After each tick. Tells once that trouble has started, and once that it is over. */
  hear(tick: Tick): void;
}
