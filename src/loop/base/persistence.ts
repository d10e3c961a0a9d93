import type { Ending } from "../../events/facts.js";

/** The interface through which the rest of a loop uses --state. */
export interface Persistence {
  /** The loop's identity, which is the same in any process. */
  readonly key: string;
  /** The ending that the loop had reached before a crash, if it has to stay ended. */
  readonly keptEnding?: Ending;
  /** Restores the saved state into the loop. It is called once the observer is open. */
  restore(): void;
  /** Whether an ending needs no notification, as for a run from cron that found no change. */
  endsQuietly(ending: Ending): boolean;
  /**
   * Saves the ended loop, and must be called before its observer closes. The lock is kept until its notifications are
   * delivered.
   */
  close(): Promise<void>;
}
