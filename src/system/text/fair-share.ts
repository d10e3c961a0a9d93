/**
 * Returns the most that any one of `sizes` may take, if all are to fit in `total`. What the small ones leave goes to the
 * large ones. It is Infinity if all fit whole.
 */
export function fairShare(sizes: number[], total: number): number {
  let left = total;
  for (const [index, size] of sizes.toSorted((one, other) => one - other).entries()) {
    const evenShare = left / (sizes.length - index);
    if (size > evenShare) return evenShare;
    left -= size;
  }
  return Infinity;
}
