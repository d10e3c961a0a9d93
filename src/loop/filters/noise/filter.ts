import { copyOf } from "../../../system/text/plain-text.js";
import { elapsedBetween, type Look } from "../../output/look.js";
import { type KeyOf, pairByKey, range } from "../../output/pairing.js";
import { isSameBeyondLines, isSameOutput } from "../../output/scan.js";
import type { ChangeFilter, Difference } from "../filter.js";
import { type HasStoodStill, isNoise, LOOKS_TO_STAND_STILL } from "./is-noise.js";
import { movedElsewhere } from "./order.js";
import { type ParsedLine, parseLike, parseLine, shapeOf, type Value } from "./values.js";

class ParsedLook {
  private readonly parsed: ParsedLine[] = [];
  private ids?: Set<string>;
  private times?: Set<string>;

  constructor(readonly look: Look) {}

  line(index: number, like?: ParsedLine): ParsedLine {
    const text = this.look.output.compared[index] as string;
    // The line is copied, because later looks share its parts, and a slice would keep this whole output in memory.
    this.parsed[index] ??= (like && parseLike(like, text)) ?? parseLine(copyOf(text));
    return this.parsed[index];
  }

  hasId(id: string): boolean {
    this.ids ??= new Set(
      this.lines().flatMap(({ values }) => values.flatMap(({ kind, text }) => (kind === "id" ? text : []))),
    );
    return this.ids.has(id);
  }

  /** Whether a line with the shape of `like` has `value`. That line is usually still at `index`. */
  hasTime(like: ParsedLine, index: number, value: Value): boolean {
    const inPlace = index < this.look.output.compared.length ? this.line(index, like) : undefined;
    if (inPlace && haveOneShape(inPlace, like)) return inPlace.values.some(({ text }) => text === value.text);
    this.times ??= new Set(this.lines().flatMap((line) => line.values.map((each) => keyOf(line, each))));
    return this.times.has(keyOf(like, value));
  }

  private lines(): ParsedLine[] {
    return this.look.output.compared.map((_, index) => this.line(index));
  }
}

const keyOf = (line: ParsedLine, { text }: Value) => `${shapeOf(line)}\n${text}`;

/**
 * Separates news from noise in one command's output. Each look is compared with two others: the last quiet one, which
 * reveals a value that jumped, and the baseline, which reveals a value that has stopped moving.
 */
export class NoiseFilter implements ChangeFilter {
  private baseline?: ParsedLook;
  /** The last few looks that were quiet or became the baseline, newest first. */
  private recent: ParsedLook[] = [];
  private latest?: ParsedLook;

  compare(look: Look): Difference | undefined {
    const now = new ParsedLook(look);
    const { baseline, recent } = this;
    this.latest = now;
    for (const old of new Set([baseline, recent[0]])) {
      const difference = old && differenceOf(old, now, recent);
      if (difference) return difference;
    }
    if (baseline) this.remember(now);
    return undefined;
  }

  setBaseline(look: Look): void {
    this.baseline = this.latest?.look === look ? this.latest : new ParsedLook(look);
    if (this.recent[0] !== this.baseline) this.remember(this.baseline);
  }

  /** Only two looks are saved, so what is the same in both counts as having stood still. */
  restore(baseline: Look, last: Look): void {
    this.setBaseline(baseline);
    if (last === baseline) return;
    this.compare(last);
    this.recent.push(this.baseline as ParsedLook);
  }

  private remember(look: ParsedLook): void {
    this.recent = [look, ...this.recent].slice(0, LOOKS_TO_STAND_STILL);
  }
}

/** Returns the test of whether a value of `line`, which is at `index`, has stood still in the `recent` looks. */
function stillnessIn(recent: ParsedLook[], line: ParsedLine, index: number): HasStoodStill {
  const [last, beforeThat] = recent;
  const isStill = (value: Value) =>
    recent.length === LOOKS_TO_STAND_STILL && recent.every((look) => look.hasTime(line, index, value));
  return (old, now) => {
    if (now.kind !== "id") return isStill(old) || isStill(now);
    return Boolean(last?.hasId(now.text) || (last?.hasId(old.text) && beforeThat?.hasId(old.text)));
  };
}

function differenceOf(old: ParsedLook, now: ParsedLook, recent: ParsedLook[]): Difference | undefined {
  const before = old.look.output;
  const after = now.look.output;
  if (isSameOutput(before, after)) return undefined;
  const elapsed = elapsedBetween(old.look, now.look);
  const isQuietPair = (index: number, partner: number) =>
    isNoise(old.line(index), now.line(partner), elapsed, stillnessIn(recent, now.line(partner), partner));

  const lines = new Partners(before.compared.length, after.compared.length);
  if (staysInPlace(before.compared, after.compared)) {
    const isAlike = (index: number) =>
      haveOneShape(old.line(index), now.line(index, old.line(index))) && isQuietPair(index, index);
    lines.pairInPlace((index) => before.compared[index] === after.compared[index] || isAlike(index));
  }
  // Equal lines are paired first, so that a log that has scrolled is not mistaken for lines whose clock has advanced.
  lines.pairBy(
    (index) => before.compared[index],
    (index) => after.compared[index],
  );
  lines.pairBy(
    (index) => shapeOf(old.line(index)),
    (index) => shapeOf(now.line(index)),
    isQuietPair,
  );

  const { partners } = lines;
  const isOnlyReordered = lines.areAllPaired && partners.some((partner, index) => partner !== index);
  const moved = isOnlyReordered ? movedElsewhere(before.compared, after.compared, partners) : [];
  for (const index of moved) partners[index] = -1;

  const hasSameLines = lines.areAllPaired && moved.length === 0;
  const isQuiet = hasSameLines && isSameBeyondLines(before, after);
  return isQuiet ? undefined : { before, pairing: { partners } };
}

/** Pairs the lines of two texts in rounds. Each round takes only the lines that are still unpaired. */
class Partners {
  readonly partners: Int32Array;
  private oldLeft: number[];
  private newLeft: number[];

  constructor(oldLength: number, newLength: number) {
    this.partners = new Int32Array(oldLength).fill(-1);
    this.oldLeft = range(0, oldLength);
    this.newLeft = range(0, newLength);
  }

  get areAllPaired(): boolean {
    return this.oldLeft.length === 0 && this.newLeft.length === 0;
  }

  /** Pairs lines with the same index. This must be the first round, and the texts must have equally many lines. */
  pairInPlace(stays: (index: number) => boolean): void {
    for (const index of this.oldLeft) if (stays(index)) this.partners[index] = index;
    this.oldLeft = this.oldLeft.filter((index) => this.partners[index] === -1);
    this.newLeft = this.oldLeft;
  }

  pairBy(oldKey: KeyOf, newKey: KeyOf, accepts = (_at: number, _partner: number) => true): void {
    const taken = new Set<number>();
    for (const [index, partner] of pairByKey(this.oldLeft, this.newLeft, oldKey, newKey)) {
      if (!accepts(index, partner)) continue;
      this.partners[index] = partner;
      taken.add(partner);
    }
    this.oldLeft = this.oldLeft.filter((index) => this.partners[index] === -1);
    this.newLeft = this.newLeft.filter((index) => !taken.has(index));
  }
}

/**
 * A quick test for the usual case that no line has moved. In a log that has scrolled, the first or last changed line
 * has.
 */
function staysInPlace(old: string[], now: string[]): boolean {
  if (old.length !== now.length) return false;
  const differs = (line: string, index: number) => line !== now[index];
  const ends = [old.find(differs), old.findLast(differs)];
  return !ends.some((end) => now.includes(end as string));
}

const haveOneShape = (old: ParsedLine, now: ParsedLine) => old.parts === now.parts || shapeOf(old) === shapeOf(now);
