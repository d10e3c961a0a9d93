/** The output has gone still once it has been quiet for this many times the longer of its last two gaps. */
const GAPS_TO_STAND_STILL = 3;

export interface StillnessCounts {
  /** How many looks lay before each of the last three changes, since the output last stood still. */
  gaps: number[];
  /** How many looks have been taken since the last change. */
  looks: number;
  /** How many of those in a row have shown no difference, and the time on the wall clock from which they count. */
  quietLooks: number;
  quietSince: number;
}

/** Notices when output that had kept changing has gone still, which a model cannot see from changes alone. */
export class Stillness {
  counts: StillnessCounts = { gaps: [], looks: 0, quietLooks: 0, quietSince: Date.now() };

  /** Output has kept changing once it has changed `changesNeeded` times. */
  constructor(private readonly changesNeeded: number) {}

  onChange(): void {
    const { gaps, looks } = this.counts;
    this.counts = { gaps: [...gaps, looks + 1].slice(-3), looks: 0, quietLooks: 0, quietSince: Date.now() };
  }

  onBlip(): void {
    this.counts = { ...this.counts, quietLooks: 0, quietSince: Date.now() };
  }

  /** Counts a look with no change. Returns for how many milliseconds the output has been still, once when it is. */
  onQuietLook(): number | undefined {
    const { counts } = this;
    counts.looks++;
    counts.quietLooks++;
    // The first gap is the quiet before the changes began.
    const usualGap = Math.max(...counts.gaps.slice(1));
    const hasGoneStill =
      counts.gaps.length >= this.changesNeeded && counts.quietLooks >= GAPS_TO_STAND_STILL * usualGap;
    if (!hasGoneStill) return undefined;
    counts.gaps = [];
    return Date.now() - counts.quietSince;
  }
}
