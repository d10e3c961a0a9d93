import type { CommandOutput } from "./scan.js";

/** Past this many ways to split the start of a text, the rest are not followed. */
const MAX_SPLITS = 100;

/**
 * Whether `now` is the same output as `merged`, which a state of an earlier version holds with its two streams in the
 * order in which they were written.
 */
export function isSameAsMerged(merged: CommandOutput, now: CommandOutput): boolean {
  const isComparable = now.stderrLines > 0 && merged.exitCode === now.exitCode && merged.isWhole && now.isWhole;
  if (!isComparable) return false;
  const split = now.compared.length - now.stderrLines;
  // Blanks are left out, because one stream's text may have continued a line of the other's.
  const squeezed = (lines: string[]) => lines.join("").replace(/\s+/g, "");
  const stdout = squeezed(now.compared.slice(0, split));
  const stderr = squeezed(now.compared.slice(split));
  return isInterleaving(squeezed(merged.compared), stdout, stderr);
}

function isInterleaving(whole: string, one: string, other: string): boolean {
  if (whole.length !== one.length + other.length) return false;
  /** For each way in which the text so far can be split, how much of it comes from `one`. */
  let splits = [0];
  for (let index = 0; index < whole.length && splits.length > 0; index++) {
    const next = new Set<number>();
    for (const taken of splits) {
      if (one[taken] === whole[index]) next.add(taken + 1);
      if (other[index - taken] === whole[index]) next.add(taken);
    }
    splits = [...next].slice(0, MAX_SPLITS);
  }
  return splits.length > 0;
}
