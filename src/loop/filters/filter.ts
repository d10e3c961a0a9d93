import type { IgnoredValues } from "../../events/facts.js";
import type { Look } from "../output/look.js";
import type { Pairing } from "../output/pairing.js";
import type { CommandOutput } from "../output/scan.js";
import type { SavedDrift } from "./drift/saved.js";

/** A difference from an earlier look that counts as news. */
export interface Difference {
  before: CommandOutput;
  pairing?: Pairing;
  /** Lines that explain why the change matters, where the diff alone does not. */
  notes?: string;
  /** The values that are ignored from this look on. */
  learned?: IgnoredValues;
}

/** Decides which changes in one command's output are news. */
export interface ChangeFilter {
  /** Must be called once with every look. Returns undefined if there is no news, or no baseline yet. */
  compare(look: Look): Difference | undefined;
  /** Makes the look that was compared last the baseline. */
  setBaseline(look: Look): void;
  /** Returns a function that makes the filter forget the looks that it compares from now on. */
  checkpoint?(): () => void;
  ignoredValues?(): IgnoredValues;
  /** Returns what the filter has learned, for --state to save. */
  save?(): SavedDrift | undefined;
  /** Restores the filter after a restart, from its baseline, its last look and what `save` returned. */
  restore(baseline: Look, last: Look, learned: SavedDrift | undefined): void;
}
