/** Whether `budget` edits (add, drop, replace, or swap two neighbours) turn one word into the other. */
export function withinEdits(a: string, b: string, budget: number): boolean {
  if (a === b) return true;
  if (budget === 0 || Math.abs(a.length - b.length) > budget) return false;
  if (a[0] === b[0]) return withinEdits(a.slice(1), b.slice(1), budget);
  const after = (dropA: number, dropB: number) => withinEdits(a.slice(dropA), b.slice(dropB), budget - 1);
  return after(1, 1) || after(1, 0) || after(0, 1) || (a[0] === b[1] && a[1] === b[0] && after(2, 2));
}

/** Returns " Did you mean X?" for the nearest candidate, or an empty string if none is near. */
export function didYouMean(word: string, candidates: readonly string[], prefix = ""): string {
  const nearest =
    candidates.find((candidate) => withinEdits(word, candidate, 1)) ??
    candidates.find((candidate) => word !== "" && candidate.startsWith(word)) ??
    candidates.find((candidate) => word.length > 3 && withinEdits(word, candidate, 2));
  return nearest ? ` Did you mean ${prefix}${nearest}?` : "";
}
