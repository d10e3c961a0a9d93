import { copyOf } from "../../../system/text/plain-text.js";
import type { ChangeFilter, Difference } from "../filter.js";
import { elapsedBetween, type Look } from "../look.js";
import { type KeyOf, pairByKey, range } from "../pairing.js";
import { isSameOutput } from "../scan.js";
import { type HasStoodStill, isNoise } from "./is-noise.js";
import { movedElsewhere } from "./order.js";
import { type ParsedLine, parseLike, parseLine, shapeOf } from "./values.js";

class ParsedLook {
  private readonly parsed: ParsedLine[] = [];
  private ids?: Set<string>;

  constructor(readonly look: Look) {}

  line(index: number, like?: ParsedLine): ParsedLine {
    const text = this.look.output.masked[index] as string;
    // The line is copied, because later looks share its parts, and a slice would keep this whole output in memory.
    this.parsed[index] ??= (like && parseLike(like, text)) ?? parseLine(copyOf(text));
    return this.parsed[index];
  }

  hasId(id: string): boolean {
    const values = () => this.look.output.masked.flatMap((_, index) => this.line(index).values);
    this.ids ??= new Set(values().flatMap(({ kind, text }) => (kind === "id" ? text : [])));
    return this.ids.has(id);
  }
}

/**
 * Separates news from noise in one command's output. Each look is compared with two others: the last quiet one, which
 * reveals a value that jumped, and the baseline, which reveals a value that has stopped moving.
 */
export class NoiseFilter implements ChangeFilter {
  private baseline?: ParsedLook;
  private lastQuiet?: ParsedLook;
  private beforeThat?: ParsedLook;
  private latest?: ParsedLook;

  compare(look: Look): Difference | undefined {
    const now = new ParsedLook(look);
    const { baseline, lastQuiet, beforeThat } = this;
    this.latest = now;
    const hasStoodStill: HasStoodStill = (old, id) =>
      Boolean(lastQuiet?.hasId(id) || (lastQuiet?.hasId(old) && beforeThat?.hasId(old)));
    for (const old of new Set([baseline, lastQuiet])) {
      const difference = old && differenceOf(old, now, hasStoodStill);
      if (difference) return difference;
    }
    if (baseline) {
      this.beforeThat = lastQuiet;
      this.lastQuiet = now;
    }
    return undefined;
  }

  setBaseline(look: Look): void {
    const parsed = this.latest?.look === look ? this.latest : new ParsedLook(look);
    if (this.lastQuiet !== parsed) this.beforeThat = this.lastQuiet;
    this.baseline = parsed;
    this.lastQuiet = parsed;
  }

  restore(baseline: Look, last: Look): void {
    this.setBaseline(baseline);
    if (last !== baseline) this.compare(last);
  }
}

function differenceOf(old: ParsedLook, now: ParsedLook, hasStoodStill: HasStoodStill): Difference | undefined {
  const before = old.look.output;
  const after = now.look.output;
  if (isSameOutput(before, after)) return undefined;
  const elapsed = elapsedBetween(old.look, now.look);
  const isQuietPair = (index: number, partner: number) =>
    isNoise(old.line(index), now.line(partner), elapsed, hasStoodStill);

  const lines = new Partners(before.masked.length, after.masked.length);
  if (staysInPlace(before.masked, after.masked)) {
    const isAlike = (index: number) =>
      haveOneShape(old.line(index), now.line(index, old.line(index))) && isQuietPair(index, index);
    lines.pairInPlace((index) => before.masked[index] === after.masked[index] || isAlike(index));
  }
  // Equal lines are paired first, so that a log that has scrolled is not mistaken for lines whose clock has advanced.
  lines.pairBy(
    (index) => before.masked[index],
    (index) => after.masked[index],
  );
  lines.pairBy(
    (index) => shapeOf(old.line(index)),
    (index) => shapeOf(now.line(index)),
    isQuietPair,
  );

  const { partners } = lines;
  const isOnlyReordered = lines.areAllPaired && partners.some((partner, index) => partner !== index);
  const moved = isOnlyReordered ? movedElsewhere(before.masked, after.masked, partners) : [];
  for (const index of moved) partners[index] = -1;

  const hasSameLines = lines.areAllPaired && moved.length === 0;
  const isQuiet = hasSameLines && before.exitCode === after.exitCode && before.isWhole && after.isWhole;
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
