import { diffArrays } from "diff";
import { sharedEnds } from "../../system/text/shared-ends.js";

const MAX_EDITS = 400;
const DIFF_MS = 150;

/** Says which lines of an old text are also in a new one. */
export interface Pairing {
  /** For each old line, its index in the new text, or -1. */
  partners: Int32Array;
  /** Lines were paired regardless of their order, so a diff will not show those that moved. */
  hidesMoves?: boolean;
}

type Pair = [at: number, partner: number];
export type KeyOf = (index: number) => unknown;

/**
 * Pairs equal lines in order. At any size of input, a line that is left unpaired was really added, removed or moved.
 */
export function pairInOrder(old: string[], now: string[]): Pairing {
  const partners = new Int32Array(old.length).fill(-1);
  const { head, tail } = sharedEnds(old, now);
  for (let index = 0; index < head; index++) partners[index] = index;
  for (let back = 1; back <= tail; back++) partners[old.length - back] = now.length - back;

  // Lines that the other side lacks are left out first. They are most of the edits, so the search then has little to
  // do.
  const sharedMiddle = (lines: string[], others: string[]) => {
    const known = new Set(others.slice(head, others.length - tail));
    return range(head, lines.length - tail).filter((index) => known.has(lines[index] as string));
  };
  const { pairs, hidesMoves } = pairMiddle(old, now, sharedMiddle(old, now), sharedMiddle(now, old));
  for (const [index, partner] of pairs) partners[index] = partner;
  return { partners, hidesMoves };
}

function pairMiddle(
  old: string[],
  now: string[],
  left: number[],
  right: number[],
): { pairs: Pair[]; hidesMoves?: true } {
  const inPlace = old.length === now.length ? left.filter((index) => old[index] === now[index]) : [];
  const found = search(old, now, left, right);
  // Among many equal lines the search may pair a line with its neighbour, so pairing by index wins if it is as good.
  const isInPlaceAsGood = found ? inPlace.length >= found.length : inPlace.length > left.length / 2;
  if (isInPlaceAsGood) return { pairs: inPlace.map((index) => [index, index]) };
  if (found) return { pairs: found };
  const pairs = pairByKey(
    left,
    right,
    (index) => old[index],
    (index) => now[index],
  );
  return { pairs, hidesMoves: true };
}

/** Pairs lines with a diff algorithm. Returns undefined if that would take too long. */
function search(old: string[], now: string[], left: number[], right: number[]): Pair[] | undefined {
  const oldLines = left.map((index) => old[index]);
  const newLines = right.map((index) => now[index]);
  const parts = diffArrays(oldLines, newLines, { maxEditLength: MAX_EDITS, timeout: DIFF_MS });
  if (!parts) return undefined;
  const found: Pair[] = [];
  let oldAt = 0;
  let newAt = 0;
  for (const { added, removed, count } of parts) {
    const shared = added || removed ? 0 : count;
    for (const step of range(0, shared)) found.push([left[oldAt + step], right[newAt + step]] as Pair);
    if (!added) oldAt += count;
    if (!removed) newAt += count;
  }
  return found;
}

export function range(from: number, to: number): number[] {
  const numbers: number[] = [];
  for (let number = from; number < to; number++) numbers.push(number);
  return numbers;
}

/** Pairs the first of each key on the left with the first on the right, the second with the second, and so on. */
export function pairByKey(left: number[], right: number[], leftKey: KeyOf, rightKey: KeyOf): Pair[] {
  const waiting = new Map<unknown, number[]>();
  for (const index of right.toReversed()) addTo(waiting, rightKey(index), index);
  const pairs: Pair[] = [];
  for (const index of left) {
    const partner = waiting.get(leftKey(index))?.pop();
    if (partner !== undefined) pairs.push([index, partner]);
  }
  return pairs;
}

export function addTo<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}
