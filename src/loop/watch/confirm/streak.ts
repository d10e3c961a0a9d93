/** This many blips are flapping, unless a calm spell comes between them. */
const BLIPS_TO_FLAP = 3;
/** After this many looks in a row with no difference, earlier blips are forgotten. */
const CALM_LOOKS = 10;

export interface StreakCounts {
  /** How many looks in a row have differed. */
  differing: number;
  /** How many looks in a row have not. */
  calm: number;
  /** How many streaks have ended before they were confirmed. */
  blips: number;
  /** The latest look that differed, in one line. */
  lastBlip: string;
  /** The latest of the looks that differ, as far back as they agree with each other. */
  agreeing?: { key: string; count: number; since: string };
}

const NO_COUNTS: StreakCounts = { differing: 0, calm: 0, blips: 0, lastBlip: "" };

/** Counts the looks in a row that differ from what was last acted on, and the blips among them. */
export class Streak {
  counts = NO_COUNTS;

  addDiffering(line: string): void {
    this.counts = { ...this.counts, differing: this.counts.differing + 1, calm: 0, lastBlip: line };
  }

  /** Adds a look that differs to those that agree with it, which have the same `key`. */
  addAgreeing(key: string, at: string): { count: number; since: string } {
    const before = this.counts.agreeing;
    const agreeing = before?.key === key ? { ...before, count: before.count + 1 } : { key, count: 1, since: at };
    this.counts = { ...this.counts, agreeing };
    return agreeing;
  }

  /** Counts a look with no difference, and says whether flapping starts or stops with it. */
  addSame(): "flapping" | "calm" | undefined {
    const { differing, calm, blips, lastBlip } = this.counts;
    const endsBlip = differing > 0;
    // A blip counts only when it ends, or the start of a real outage could be reported as flapping.
    this.counts = { differing: 0, calm: calm + 1, blips: endsBlip ? blips + 1 : blips, lastBlip };
    if (endsBlip && this.counts.blips === BLIPS_TO_FLAP) return "flapping";
    if (this.counts.calm < CALM_LOOKS) return undefined;
    this.reset();
    return blips >= BLIPS_TO_FLAP ? "calm" : undefined;
  }

  reset(): void {
    this.counts = NO_COUNTS;
  }
}
