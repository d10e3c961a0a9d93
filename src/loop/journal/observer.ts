import type { Condition, Ending, IgnoredValues, Repeats } from "../../events/facts.js";
import type { LoopContext } from "../base/context.js";
import type { JournalEntry } from "../base/entry.js";
import type { LookResult, News, Tick } from "../base/tick.js";
import type { SavedDrift } from "../filters/drift/saved.js";
import type { SavedKind } from "../filters/kinds/kinds.js";
import type { Piece } from "../filters/kinds/ranking.js";
import type { StillnessCounts } from "../filters/stillness.js";
import type { SavedLook } from "../output/saved-look.js";
import type { Journal } from "./journal.js";
import type { Outages, SavedOutages } from "./outages.js";

/** What an observer needs in order to decide whether the loop ends. `tick` is absent when it is asked before a tick. */
export interface EndCheck {
  limit: Ending | undefined;
  tick?: Tick;
  /** The loop's requests are waiting for a Retry-After. */
  isWaitingForRetry?: boolean;
  /** Its last few runs have failed. */
  keepsFailing?: boolean;
}

/** What --state saves of an observer. */
export interface Observed {
  /** For each command: the baseline look (`told`), any later look, and what --ignore-drift has learned. */
  watched?: { told: SavedLook; last?: SavedLook; drift?: SavedDrift }[];
  stillness?: StillnessCounts;
  lookTimes?: number[];
  outages?: SavedOutages;
  followed?: SavedBacklog & { kinds: SavedKind[] };
}

/** The fields are those of `Backlog`. */
export interface SavedBacklog {
  lines: readonly Piece[];
  answeredTo: number;
  shownTo: number;
  dropped: number;
}

/**
 * Decides whether a tick has anything to act on. This base class is for a plain loop, where it always has. There are
 * subclasses for --watch and --follow.
 */
export class Observer {
  /** The news that waits to be passed on. A plain loop has no journal. */
  readonly journal?: Journal;
  /** Only a watch has a check that can fail. */
  readonly outages?: Outages;
  /** Called when a look that is still under way has begun an outage. */
  onHang?: () => void;
  /** Called when the first look has taken this long, and is still under way. */
  onSlowStart?: (time: string) => void;
  /** How many followed lines no run had succeeded on when the loop ended. */
  linesLeft = 0;
  /** Called when lines have come, so that --state saves them soon. */
  onLines?: () => void;
  /** Called when only what a filter has learned has changed, which --state can save later. */
  onLearned?: () => void;

  /** Starts observing. `ctx.signal` aborts when the loop ends, and `cancel` aborts only the start. */
  async open(_ctx: LoopContext, _id: number, _cancel: AbortSignal): Promise<void> {}

  async look(_ctx: LoopContext): Promise<LookResult> {
    return {};
  }

  /** Returns whether a look would find news now, and records nothing. */
  async differs(_ctx: LoopContext): Promise<boolean> {
    return false;
  }

  /** Returns the input for a run, if there is any news that no run has succeeded on. */
  news(): News | undefined {
    return { data: [] };
  }

  /** The condition that a look or a followed line has met. */
  get condition(): Condition | undefined {
    return this.journal?.condition;
  }

  /** The loop ends as soon as the news that waits has been dealt with. */
  get isEnding(): boolean {
    return this.condition !== undefined;
  }

  /** Returns the news that the user has not been shown, which from now on counts as shown. */
  takeUnshown(): JournalEntry[] {
    return this.journal?.takeUnshown() ?? [];
  }

  /** Notes in the journal what has come since the last look, as the loop is about to end. */
  beforeEnding(): void {}

  /** The followed lines that no run has succeeded on. */
  get waitingLines(): readonly Piece[] {
    return [];
  }

  /** Returns the ending that follows from what has been observed, if any. */
  reasonToEnd({ tick }: EndCheck): Ending | undefined {
    return tick?.condition;
  }

  /** Whether nothing has been missed, so that a loop whose body never had to run has not failed. */
  get hasSeenAll(): boolean {
    return false;
  }

  repeats(): Repeats {
    return { lines: 0, commonest: [] };
  }

  ignoredValues(): IgnoredValues {
    return { count: 0, first: [] };
  }

  save(): Observed {
    return {};
  }

  restore(_ctx: LoopContext, _observed: Observed): void {}

  close(): Promise<void> | void {}
}
