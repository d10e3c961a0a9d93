/** Counts the items that two lists or strings share at their start, and then at their end. */
export function sharedEnds(one: ArrayLike<string>, other: ArrayLike<string>): { head: number; tail: number } {
  const shortest = Math.min(one.length, other.length);
  let head = 0;
  while (head < shortest && one[head] === other[head]) head++;
  let tail = 0;
  while (head + tail < shortest && one[one.length - 1 - tail] === other[other.length - 1 - tail]) tail++;
  return { head, tail };
}
