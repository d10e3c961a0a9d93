import { type Pairing, pairByKey, range } from "../pairing.js";
import type { Snapshot } from "../scan.js";
import { type Elapsed, type HasStoodStill, isNoise } from "./judge.js";
import { movedElsewhere } from "./order.js";
import { type ParsedLine, parseLike, parseLine, shapeOf } from "./values.js";

/** A snapshot, and when the command started and ended, in milliseconds. */
export interface Look {
  snapshot: Snapshot;
  from: number;
  to: number;
}

/** News, as a difference from an earlier look. */
export interface Difference {
  before: Snapshot;
  pairing: Pairing;
}

class ParsedLook {
  private readonly parsed: ParsedLine[] = [];
  private ids?: Set<string>;

  constructor(readonly look: Look) {}

  line(at: number, like?: ParsedLine): ParsedLine {
    const text = this.look.snapshot.masked[at] as string;
    this.parsed[at] ??= (like && parseLike(like, text)) ?? parseLine(text);
    return this.parsed[at];
  }

  hasId(id: string): boolean {
    const values = () => this.look.snapshot.masked.flatMap((_, at) => this.line(at).values);
    this.ids ??= new Set(values().flatMap(({ kind, text }) => (kind === "id" ? text : [])));
    return this.ids.has(id);
  }
}

/**
 * Tells news from noise in one command's output. A look must be quiet against two others: the last quiet one, which
 * shows a value that jumped, and the last one acted on, which shows a value that had stood still.
 */
export class NoiseFilter {
  private actedOn?: ParsedLook;
  private lastQuiet?: ParsedLook;
  private beforeThat?: ParsedLook;
  private latest?: ParsedLook;

  /** Undefined if there is only noise, or nothing to compare with. */
  judge(look: Look): Difference | undefined {
    const now = new ParsedLook(look);
    const { actedOn, lastQuiet, beforeThat } = this;
    this.latest = now;
    const hasStoodStill: HasStoodStill = (old, id) =>
      Boolean(lastQuiet?.hasId(id) || (lastQuiet?.hasId(old) && beforeThat?.hasId(old)));
    for (const old of new Set([actedOn, lastQuiet])) {
      const difference = old && differenceOf(old, now, hasStoodStill);
      if (difference) return difference;
    }
    if (actedOn) [this.beforeThat, this.lastQuiet] = [lastQuiet, now];
    return undefined;
  }

  /** A look has been acted on, which need not be the latest. */
  settle(look: Look): void {
    const parsed = this.latest?.look === look ? this.latest : new ParsedLook(look);
    if (this.lastQuiet !== parsed) this.beforeThat = this.lastQuiet;
    this.actedOn = this.lastQuiet = parsed;
  }
}

function differenceOf(old: ParsedLook, now: ParsedLook, hasStoodStill: HasStoodStill): Difference | undefined {
  const [before, after] = [old.look.snapshot, now.look.snapshot];
  if (before.hash === after.hash && before.exitCode === after.exitCode) return undefined;
  const elapsed: Elapsed = { least: (now.look.from - old.look.to) / 1000, most: (now.look.to - old.look.from) / 1000 };
  const partners = new Int32Array(before.masked.length).fill(-1);
  const isTaken = new Uint8Array(after.masked.length);
  const isSame = (at: number, partner: number) => isNoise(old.line(at), now.line(partner), elapsed, hasStoodStill);
  let [left, right] = [range(0, partners.length), range(0, isTaken.length)];
  if (staysInPlace(before.masked, after.masked)) {
    left = right = left.filter((at) => {
      const stays =
        before.masked[at] === after.masked[at] ||
        (haveOneShape(old.line(at), now.line(at, old.line(at))) && isSame(at, at));
      if (stays) partners[at] = at;
      return !stays;
    });
  }
  const take = (pairs: [number, number][]) => {
    for (const [at, partner] of pairs) [partners[at], isTaken[partner]] = [partner, 1];
    [left, right] = [left.filter((at) => partners[at] === -1), right.filter((at) => !isTaken[at])];
  };
  // Equal lines go first, so that a log which has scrolled is not taken for a clock that has run on.
  take(
    pairByKey(
      left,
      right,
      (at) => before.masked[at],
      (at) => after.masked[at],
    ),
  );
  const alike = pairByKey(
    left,
    right,
    (at) => shapeOf(old.line(at)),
    (at) => shapeOf(now.line(at)),
  );
  take(alike.filter(([at, partner]) => isSame(at, partner)));

  if (left.length + right.length === 0 && partners.some((partner, at) => partner !== at)) {
    left = movedElsewhere(before.masked, after.masked, partners);
    for (const at of left) partners[at] = -1;
  }

  const isQuiet =
    left.length + right.length === 0 && before.exitCode === after.exitCode && before.isWhole && after.isWhole;
  return isQuiet ? undefined : { before, pairing: { partners } };
}

/** The usual case, and a quick one. In a log that has scrolled, a line from one end has moved. */
function staysInPlace(old: string[], now: string[]): boolean {
  const differs = (line: string, at: number) => line !== now[at];
  return (
    old.length === now.length && ![old.find(differs), old.findLast(differs)].some((end) => now.includes(end as string))
  );
}

const haveOneShape = (old: ParsedLine, now: ParsedLine) => old.parts === now.parts || shapeOf(old) === shapeOf(now);
