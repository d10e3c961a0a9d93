import { SECOND } from "../../system/time/duration.js";
import type { Look } from "../output/look.js";

/** This leaves programs such as kubectl, which give up after 30 seconds, the time to say why. */
const MIN_HANG_MS = 45 * SECOND;
/** A look hangs once it has taken this many times as long as the slow ones usually do. */
const HANG_FACTOR = 3;
const LOOKS_KEPT = 10;

/** Learns how long a check takes when it works, to tell one that hangs from one that is slow. */
export class LookTimes {
  /** In milliseconds, oldest first. */
  recent: number[] = [];

  /** The slowest look counts only if it is the latest, or one hang that has passed by itself would hide the next. */
  get hangMs(): number {
    const [, nextSlowest = 0] = this.recent.toSorted((one, other) => other - one);
    const usualMs = Math.max(nextSlowest, this.recent.at(-1) ?? 0);
    return Math.max(MIN_HANG_MS, HANG_FACTOR * usualMs);
  }

  /** Adds one run of all the commands. */
  add(looks: Look[]): void {
    const ms = looks.reduce((sum, { from, to }) => sum + to - from, 0);
    this.recent = [...this.recent, Math.round(ms)].slice(-LOOKS_KEPT);
  }
}
