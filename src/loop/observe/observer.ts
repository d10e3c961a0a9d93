import type { Ending, IgnoredValues, Repeats } from "../../events/facts.js";
import type { LoopContext } from "../context.js";
import type { Journal } from "../journal/journal.js";
import type { LookResult, Tick } from "../tick.js";
import type { SavedDrift } from "./drift/saved.js";
import type { SavedKind } from "./follow/kinds.js";
import type { SavedLook } from "./saved.js";

/** Where a loop stands when its observer is asked for a verdict. Without `tick`, it has just woken. */
export interface EndCheck {
  limit: Ending | undefined;
  tick?: Tick;
  /** A Retry-After holds its requests. */
  isWaitingForRetry?: boolean;
}

/** What --state keeps of an observer. */
export interface Observed {
  /** For each command: the last look that was news, any later one, and what --ignore-drift has learned. */
  watched?: { told: SavedLook; last?: SavedLook; drift?: SavedDrift }[];
  followed?: { waiting: string; dropped: number; kinds: SavedKind[] };
}

/** Is there news, and what is it? This one is a plain loop's, for which every tick is news. The others extend it. */
export class Observer {
  /** A plain loop has none. */
  readonly journal?: Journal;
  /** Called when lines have come between two ticks, so that --state saves them soon. */
  onUnsaved?: () => void;
  /** Called when only its idea of what is normal has changed, which --state can save later. */
  onLearned?: () => void;

  /** `ctx.signal` aborts when the loop ends; `cancel` gives up only the opening. */
  async open(_ctx: LoopContext, _id: number, _cancel: AbortSignal): Promise<void> {}

  async look(_ctx: LoopContext): Promise<LookResult> {
    return { news: { data: [] } };
  }

  /** A stream adds its next batch of lines to the journal. */
  recordWaitingLines(_ctx: LoopContext): void {}

  /** Why what has been seen ends the loop now, if it does. */
  reasonToEnd({ tick }: EndCheck): Ending | undefined {
    return tick?.condition;
  }

  /** It has missed nothing, so a loop that never had to run has not failed. */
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
