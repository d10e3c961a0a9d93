import type { Ending } from "../../events/facts.js";

/** --state, as the rest of a loop sees it. It follows the loop's events, and saves by itself. */
export interface Persistence {
  /** The same for the same loop, in any process. */
  readonly key: string;
  /** The ending that the loop had before a crash, which still holds. */
  readonly keptEnding?: Ending;
  /** Gives the loop what it knew, once its observer is open. */
  restore(): void;
  /** Whether the end is not worth a notification, as that of one quiet run from cron is not. */
  endsQuietly(ending: Ending): boolean;
  /** Before the observer closes. Resolves when all is saved. The lock is kept while notifications are on their way. */
  close(): Promise<void>;
}
