import type { NoiseHint } from "../../events/facts.js";
import type { LoopConfig } from "../../events/loop-config.js";
import { oneLine } from "../../system/text/plain-text.js";
import type { ChangeFilter, Difference } from "../filters/filter.js";
import { NoiseFilter } from "../filters/noise/filter.js";
import type { Look } from "../output/look.js";

const CHANGES_BEFORE_A_HINT = 3;
/** Output that was quiet before needs more changes for a hint, because three in a row may be three real edits. */
const CHANGES_AFTER_QUIET = 6;
const MAX_TRIES = 10;
const CURL_METER = /% Total +% Received/;

/**
 * Suggests, once, an option for a watch that changes on every tick. It finds one by trying each filter on the last
 * looks.
 */
export class NoiseHinter {
  /** The looks of the last few ticks that were all news, with one look for each command. */
  private ticks: Look[][] = [];
  private changesInARow = 0;
  private hasBeenQuiet = false;
  private triesLeft = MAX_TRIES;

  constructor(private readonly config: LoopConfig) {}

  onQuietLook(): void {
    this.hasBeenQuiet = true;
    this.changesInARow = 0;
    this.ticks = this.ticks.slice(-1);
  }

  onNews(looks: Look[]): void {
    if (this.ticks.length > 0) this.changesInARow++;
    this.ticks = this.triesLeft > 0 ? [...this.ticks, looks].slice(-CHANGES_BEFORE_A_HINT) : [];
  }

  /** Returns a hint, if one is due. It is called with looks that are news. */
  async hintFor(looks: Look[]): Promise<NoiseHint | undefined> {
    const changes = this.changesInARow + 1;
    if (changes < CHANGES_BEFORE_A_HINT || this.triesLeft === 0) return undefined;
    this.triesLeft--;
    const mayBeDrift = !this.config.ignoreDrift && (!this.hasBeenQuiet || changes >= CHANGES_AFTER_QUIET);
    for (const [index, now] of looks.entries()) {
      const earlier = this.ticks.map((tick) => tick[index] as Look);
      const hint = await this.hintAt(earlier, now, mayBeDrift);
      if (!hint) continue;
      this.triesLeft = 0;
      return hint;
    }
    return undefined;
  }

  private async hintAt(earlier: Look[], now: Look, mayBeDrift: boolean): Promise<NoiseHint | undefined> {
    const last = earlier.at(-1) as Look;
    if (last.output.hash === now.output.hash) return undefined;
    const beyondNoise = replay(new NoiseFilter(), [last], now);
    const line = changedLine(last, now, beyondNoise);
    if (CURL_METER.test(now.output.excerpt)) return { line, remedy: "curl -s" };

    const ignoresNoise = this.config.ignoreNoise || this.config.ignoreDrift;
    if (!beyondNoise && !ignoresNoise) return { line, remedy: "--ignore-noise" };
    if (!mayBeDrift) return undefined;
    const { DriftFilter } = await import("../filters/drift/filter.js");
    return replay(new DriftFilter(), earlier, now) ? undefined : { line, remedy: "--ignore-drift" };
  }
}

function replay(filter: ChangeFilter, earlier: Look[], now: Look): Difference | undefined {
  for (const look of earlier) {
    filter.compare(look);
    filter.setBaseline(look);
  }
  return filter.compare(now);
}

/** Returns the first changed line, and prefers one whose change is more than noise. */
function changedLine(last: Look, { output }: Look, beyondNoise: Difference | undefined): string {
  const oldLines = new Set(last.output.compared);
  const quietIndexes = new Set(beyondNoise?.pairing?.partners);
  const position = output.compared.findIndex((line, index) => !oldLines.has(line) && !quietIndexes.has(index));
  return oneLine(output.lines[Math.max(0, position)] ?? "", 80);
}
