import { diffArrays } from "diff";

const MOST_EDITS = 400;
const DIFF_MS = 150;

/** Which lines of an old text live on in a new one. */
export interface Pairing {
  /** For each old line, its place in the new text, or -1. */
  partners: Int32Array;
  /** Lines were paired wherever they stood, so moves do not show. */
  hidesMoves?: boolean;
}

/** Pairs equal lines in order. Whatever the size, a line that it leaves unpaired has really come, gone or moved. */
export function pairInOrder(old: string[], now: string[]): Pairing {
  const partners = new Int32Array(old.length).fill(-1);
  let [start, end, newEnd] = [0, old.length, now.length];
  for (; start < end && start < newEnd && old[start] === now[start]; start++) partners[start] = start;
  while (end > start && newEnd > start && old[end - 1] === now[newEnd - 1]) partners[--end] = --newEnd;

  // Most edits are lines that the other side lacks. Without them, the search has little left to do.
  const shared = (lines: string[], to: number, others: Set<string>) =>
    range(start, to).filter((at) => others.has(lines[at] as string));
  const left = shared(old, end, new Set(now.slice(start, newEnd)));
  const right = shared(now, newEnd, new Set(old.slice(start, end)));
  const inPlace = end === newEnd ? left.filter((at) => old[at] === now[at]) : [];
  const parts = diffArrays(
    left.map((at) => old[at]),
    right.map((at) => now[at]),
    { maxEditLength: MOST_EDITS, timeout: DIFF_MS },
  );
  let [at, newAt] = [0, 0];
  const found: [number, number][] = [];
  for (const { added, removed, count } of parts ?? []) {
    if (!added && !removed)
      for (const step of range(0, count)) found.push([left[at + step], right[newAt + step]] as [number, number]);
    [at, newAt] = [added ? at : at + count, removed ? newAt : newAt + count];
  }

  // Among many equal lines, the search may as well pair a line with its neighbour. Its own place is the truth.
  if (parts ? inPlace.length >= found.length : inPlace.length > left.length / 2) {
    for (const line of inPlace) partners[line] = line;
  } else if (parts) for (const [line, partner] of found) partners[line] = partner;
  else {
    for (const [line, partner] of pairByKey(
      left,
      right,
      (line) => old[line],
      (line) => now[line],
    ))
      partners[line] = partner;
    return { partners, hidesMoves: true };
  }
  return { partners };
}

export function range(from: number, to: number): number[] {
  const numbers: number[] = [];
  for (let number = from; number < to; number++) numbers.push(number);
  return numbers;
}

/** Pairs the first of each key on the left with the first on the right, the second with the second, and so on. */
export function pairByKey(
  left: number[],
  right: number[],
  leftKey: (at: number) => unknown,
  rightKey: (at: number) => unknown,
): [number, number][] {
  const waiting = new Map<unknown, number[]>();
  for (const at of right.toReversed()) {
    const key = rightKey(at);
    if (!waiting.get(key)?.push(at)) waiting.set(key, [at]);
  }
  const pairs: [number, number][] = [];
  for (const at of left) {
    const partner = waiting.get(leftKey(at))?.pop();
    if (partner !== undefined) pairs.push([at, partner]);
  }
  return pairs;
}
