import { addTo, range } from "../../output/pairing.js";
import { headingsOf, movedElsewhere } from "../noise/order.js";
import type { Line } from "./line.js";

/** Rows of one shape are told apart by at most this many of their values. */
const MAX_KEY_COLUMNS = 4;

/** The lines of the previous look. */
export interface Known {
  lines: Line[];
  /** Whether a value keeps moving, in which case it cannot identify its row. */
  isMoving(index: number, column: number): boolean;
}

interface Group {
  old: number[];
  now: number[];
}

/**
 * Returns, for each known line, its index in the new `lines`, or -1. Rows can move, as a table may be sorted on every
 * look.
 */
export function pairRows(known: Known, lines: Line[]): Int32Array {
  const hasSameShapes =
    lines.length === known.lines.length && lines.every(({ shape }, index) => shape === known.lines[index]?.shape);
  if (hasSameShapes && lines.every((line, index) => isInPlace(known, line, index))) {
    return new Int32Array(lines.length).map((_, index) => index);
  }

  const pairer = new Pairer(known, lines);
  const { partners } = pairer;
  const oldTexts = known.lines.map(({ text }) => text);
  const newTexts = lines.map(({ text }) => text);
  // Headings are looked for only if some shape has moved, because finding them is slow.
  if (!hasSameShapes) {
    const paths = new Map<string, number>();
    pairer.pairRest(pathsOf(known.lines, oldTexts, paths), pathsOf(lines, newTexts, paths));
  }
  pairer.pairRest(
    known.lines.map(({ shape }) => shape),
    lines.map(({ shape }) => shape),
  );

  if (lines.length === partners.length && !partners.includes(-1)) {
    const isReordered = partners.some((partner, index) => partner !== index);
    if (isReordered) for (const index of movedElsewhere(oldTexts, newTexts, partners)) partners[index] = -1;
  } else {
    // A line in which a word has changed is news, but pairing it keeps what has been learned about its values.
    pairer.pairRest(known.lines.map(outlineOf), lines.map(outlineOf));
  }
  return partners;
}

/**
 * A quick test for the usual case: the row has not moved if it starts with the same identifying value, or only ignored
 * values differ.
 */
function isInPlace(known: Known, { values }: Line, index: number): boolean {
  const before = known.lines[index]?.values;
  const name = values[0]?.text;
  const keepsName = name === before?.[0]?.text && name !== known.lines[index - 1]?.values[0]?.text;
  return (
    keepsName || values.every(({ text }, column) => text === before?.[column]?.text || known.isMoving(index, column))
  );
}

const outlineOf = ({ parts, values }: Line) => `${values.length} ${/^\S*\s*\S*/.exec(parts[0] ?? "")}`;

/** Returns, for each line, a number that identifies its shape together with the shapes of the headings above it. */
function pathsOf(lines: Line[], texts: string[], numbers: Map<string, number>): number[] {
  const paths: number[] = [];
  for (const [index, heading] of headingsOf(texts).entries()) {
    const path = `${paths[heading]} ${lines[index]?.shape}`;
    if (!numbers.has(path)) numbers.set(path, numbers.size);
    paths.push(numbers.get(path) as number);
  }
  return paths;
}

class Pairer {
  readonly partners: Int32Array;
  private readonly isTaken: Uint8Array;

  constructor(
    private readonly known: Known,
    private readonly lines: Line[],
  ) {
    this.partners = new Int32Array(known.lines.length).fill(-1);
    this.isTaken = new Uint8Array(lines.length);
  }

  /** Pairs the lines that are still unpaired, among those with equal keys. */
  pairRest(oldKeys: unknown[], newKeys: unknown[]): void {
    const rest = this.restOf({ old: range(0, oldKeys.length), now: range(0, newKeys.length) });
    const groups = split(
      rest,
      (index) => oldKeys[index],
      (index) => newKeys[index],
    );
    for (const group of groups) this.pairGroup(group, MAX_KEY_COLUMNS);
  }

  private pairGroup(group: Group, keysLeft: number): void {
    const hasChoice = group.old.length > 1 || group.now.length > 1;
    const column = hasChoice && keysLeft > 0 ? this.keyColumnOf(group) : undefined;
    if (column !== undefined) {
      const oldKey = (index: number) => this.oldKey(index, column);
      const newKey = (index: number) => this.newKey(index, column);
      for (const part of split(group, oldKey, newKey)) this.pairGroup(part, keysLeft - 1);
    }
    // An unpaired old line pairs only with an unpaired new line at the same position in the group. When a log scrolls,
    // the line that left is first and the line that came is last, so they stay apart.
    group.old.forEach((index, rank) => {
      const partner = group.now[rank];
      if (partner === undefined || this.partners[index] !== -1 || this.isTaken[partner]) return;
      this.partners[index] = partner;
      this.isTaken[partner] = 1;
    });
  }

  /**
   * Picks the column that identifies the rows: the one whose values stayed the same most, and then the one with the
   * most distinct values.
   */
  private keyColumnOf(group: Group): number | undefined {
    const rows = Math.min(group.old.length, group.now.length);
    const columns = this.lines[group.now[0] as number]?.values.length ?? 0;
    let best = { column: undefined as number | undefined, kept: 0, distinct: 0 };
    for (let column = 0; column < columns && best.distinct < rows; column++) {
      const { kept, distinct, tellsApart } = this.tally(group, column);
      const isKey = tellsApart && (kept === rows || distinct >= rows / 2);
      const isBetter = kept > best.kept || (kept === best.kept && distinct > best.distinct);
      if (isKey && isBetter) best = { column, kept, distinct };
    }
    return best.column;
  }

  /** Counts the rows whose value in this column was also in a known row, and how many distinct values those are. */
  private tally({ old, now }: Group, column: number) {
    const counts = new Map<string | undefined, number>();
    for (const index of old) {
      const key = this.oldKey(index, column);
      counts.set(key, (counts.get(key) ?? 0) + 1);
    }
    const found = new Set<string | undefined>();
    let kept = 0;
    let hasNewKey = false;
    for (const index of now) {
      const key = this.newKey(index, column);
      const count = counts.get(key);
      hasNewKey ||= count === undefined;
      if (!count) continue;
      counts.set(key, count - 1);
      found.add(key);
      kept++;
    }
    return { kept, distinct: found.size, tellsApart: counts.size > 1 || hasNewKey };
  }

  private oldKey(index: number, column: number): string | undefined {
    return this.known.isMoving(index, column) ? undefined : this.known.lines[index]?.values[column]?.text;
  }

  private newKey(index: number, column: number): string | undefined {
    return this.lines[index]?.values[column]?.text;
  }

  private restOf({ old, now }: Group): Group {
    return {
      old: old.filter((index) => this.partners[index] === -1),
      now: now.filter((index) => !this.isTaken[index]),
    };
  }
}

/** Splits a group by key, and keeps the parts that have both old and new lines. */
function split({ old, now }: Group, oldKey: (index: number) => unknown, newKey: (index: number) => unknown): Group[] {
  const olds = new Map<unknown, number[]>();
  const news = new Map<unknown, number[]>();
  for (const index of old) addTo(olds, oldKey(index), index);
  for (const index of now) addTo(news, newKey(index), index);
  const groups: Group[] = [];
  for (const [key, lines] of news) {
    const earlier = olds.get(key);
    if (earlier) groups.push({ old: earlier, now: lines });
  }
  return groups;
}
