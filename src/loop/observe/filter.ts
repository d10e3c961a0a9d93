import type { IgnoredValues } from "../../events/facts.js";
import type { SavedDrift } from "./drift/saved.js";
import type { Look } from "./look.js";
import type { Pairing } from "./pairing.js";
import type { CommandOutput } from "./scan.js";

/** News, as a difference from an earlier look. */
export interface Difference {
  before: CommandOutput;
  pairing?: Pairing;
  /** Lines that say why it is news, where the diff does not. */
  notes?: string;
  /** The values that are set aside from this look on. */
  learned?: IgnoredValues;
}

/** Tells news from what is not, in one command's output. */
export interface ChangeFilter {
  /** Undefined if there is no news, or nothing to compare with. It is given every look, once. */
  compare(look: Look): Difference | undefined;
  /** The look that was judged last becomes the baseline. */
  setBaseline(look: Look): void;
  ignoredValues?(): IgnoredValues;
  /** What it has learned, as JSON for --state. */
  save?(): SavedDrift | undefined;
  /** After a restart: the look that was last acted on, the last one, and what it remembered. */
  restore(baseline: Look, last: Look, learned: SavedDrift | undefined): void;
}
