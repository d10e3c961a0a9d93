import type { Repeats } from "../../../events/facts.js";
import { copyOf, oneLine } from "../../../system/text/plain-text.js";
import { HOUR, MINUTE, SECOND } from "../../../system/time/duration.js";
import { deviationsIn, type NumberSlot } from "./fixed-numbers.js";
import { isError, kindOf } from "./kind-of.js";

const MAX_KINDS = 10_000;
/** A kind of line that has not been seen for this long is news again. */
const ABSENCE_MS = HOUR;
/** An error that comes back after this long is another outage. */
const ERROR_ABSENCE_MS = 5 * MINUTE;
const WINDOW_MS = 10 * SECOND;
const PEAK_HALF_LIFE_MS = 5 * MINUTE;
/** A kind is news again when one window holds this many times its recent peak. */
const SURGE_FACTOR = 5;
const MIN_SURGE_LINES = 10;
const LISTED_KINDS = 5;
const SAVED_CHARACTERS = 2 ** 20;
/** About how much room one of a kind's numbers takes in the saved state. */
const SLOT_CHARACTERS = 40;

export interface Kind {
  sample: string;
  isError: boolean;
  seen: number;
  /** How many lines were only counted as repeats: `repeats` in all, and `untold` since the last batch. */
  repeats: number;
  untold: number;
  lastAt: number;
  windowStart: number;
  inWindow: number;
  /** The most lines of this kind in any recent time window. */
  peak: number;
  numbers: NumberSlot[];
}

/** A kind as --state saves it, with `lastAt` on the wall clock. */
export type SavedKind = Omit<Kind, "windowStart" | "inWindow" | "numbers"> & { key: string; numbers?: NumberSlot[] };

/**
 * Tracks the kinds of line that a stream has printed. Lines of one kind differ only in numbers, times, ids and paths.
 */
export class Kinds {
  private known = new Map<string, Kind>();

  /** A kind is news the first time, after a long absence, and when it suddenly comes many times faster. */
  observe(line: string, now: number): { kind: Kind; isNews: boolean } {
    const kind = this.find(line, now);
    const absence = now - kind.lastAt;
    // The first window ends early, so that a surge soon after the first line has a peak to be compared with.
    const endsFirstWindow = kind.seen > 0 && kind.peak === 0 && absence >= WINDOW_MS / 5;
    if (endsFirstWindow || now - kind.windowStart >= WINDOW_MS) startWindow(kind, now);
    kind.lastAt = now;
    kind.seen++;
    kind.inWindow++;
    const surgeAt = Math.max(MIN_SURGE_LINES, Math.ceil(SURGE_FACTOR * kind.peak));
    const isSurge = kind.peak > 0 && kind.inWindow === surgeAt;
    const isBack = absence >= (kind.isError ? ERROR_ABSENCE_MS : ABSENCE_MS);
    return { kind, isNews: isBack || isSurge };
  }

  countRepeat(kind: Kind): void {
    kind.repeats++;
    kind.untold++;
  }

  repeats(which: "repeats" | "untold"): Repeats {
    const kinds = [...this.known.values()].filter((kind) => kind[which] > 0).sort((a, b) => b[which] - a[which]);
    return {
      lines: kinds.reduce((sum, kind) => sum + kind[which], 0),
      commonest: kinds.slice(0, LISTED_KINDS).map((kind) => ({ count: kind[which], sample: kind.sample })),
    };
  }

  /** Notes the repeats counted so far, and returns the function that marks those as reported. */
  snapshotRepeats(): () => void {
    const counts = [...this.known.values()].flatMap((kind) => (kind.untold > 0 ? { kind, count: kind.untold } : []));
    return () => {
      for (const { kind, count } of counts) kind.untold -= count;
    };
  }

  /** Returns the most recent kinds that fit in the state. `origin` is the wall-clock time at which `now` was zero. */
  save(origin: number): SavedKind[] {
    const saved: SavedKind[] = [];
    let room = SAVED_CHARACTERS;
    const latestFirst = [...this.known].sort(([, a], [, b]) => b.lastAt - a.lastAt);
    for (const [key, { windowStart, inWindow, ...kind }] of latestFirst) {
      room -= key.length + kind.sample.length + kind.numbers.length * SLOT_CHARACTERS;
      if (room < 0) break;
      saved.push({ ...kind, key, lastAt: Math.round(origin + kind.lastAt), peak: Math.max(kind.peak, inWindow) });
    }
    return saved;
  }

  restore(saved: SavedKind[], origin: number): void {
    for (const { key, numbers = [], ...kind } of saved) {
      const lastAt = kind.lastAt - origin;
      this.known.set(key, { ...kind, numbers, lastAt, windowStart: lastAt, inWindow: 0 });
    }
  }

  private find(line: string, now: number): Kind {
    const key = kindOf(line);
    const kind = this.known.get(key) ?? this.learn(key, line, now);
    const deviations = deviationsIn(line, kind.numbers);
    if (deviations.length === 0) return kind;

    const variantKey = key + deviations.map((deviation) => deviation.key).join("");
    const variant = this.known.get(variantKey);
    if (variant) return variant;
    for (const { slot } of deviations) slot.variants++;
    return this.learn(variantKey, line, now);
  }

  private learn(key: string, line: string, now: number): Kind {
    if (this.known.size >= MAX_KINDS) {
      const oldestFirst = [...this.known].sort(([, a], [, b]) => a.lastAt - b.lastAt);
      this.known = new Map(oldestFirst.slice(MAX_KINDS / 2));
    }
    const sample = oneLine(line, 200);
    const counts = { seen: 0, repeats: 0, untold: 0, inWindow: 0, peak: 0, numbers: [] };
    const kind = { sample, isError: isError(line, key), lastAt: -Infinity, windowStart: now, ...counts };
    this.known.set(copyOf(key), kind);
    return kind;
  }
}

function startWindow(kind: Kind, now: number): void {
  const fading = 0.5 ** ((now - kind.windowStart) / PEAK_HALF_LIFE_MS);
  kind.peak = Math.max(kind.peak, kind.inWindow) * fading;
  kind.windowStart = now;
  kind.inWindow = 0;
}
