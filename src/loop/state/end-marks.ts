import { rmSync, writeFileSync } from "node:fs";
import { onAbort } from "../../system/time/scope.js";
import { ownFile, processFiles } from "./process-files.js";

// A process creates a marker file for each loop that ends in it, and removes them as it exits, so a leftover marker
// means a crash. The restart after a crash loads the same loops, and must not give those that had ended a new budget.

const marksOfSession = new WeakMap<AbortSignal, Set<string>>();

/**
 * Whether a dead process left a marker. One from another machine or from before a reboot counts, as its process cannot
 * be checked.
 */
export const hasCrashedSinceEnd = (dir: string, key: string): boolean =>
  processFiles(dir, key, "ended").some(({ isAlive }) => !isAlive);

/** Creates the marker, which is removed when `exiting` aborts. Only the holder of the loop's lock may call this. */
export function markEnded(dir: string, key: string, exiting: AbortSignal): void {
  const own = ownFile(dir, key, "ended");
  if (!exiting.aborted) {
    writeFileSync(own, "", { mode: 0o600 });
    marksOf(exiting).add(own);
  }
  for (const { path } of processFiles(dir, key, "ended")) if (path !== own) rmSync(path, { force: true });
}

function marksOf(exiting: AbortSignal): Set<string> {
  const known = marksOfSession.get(exiting);
  if (known) return known;
  const marks = new Set<string>();
  marksOfSession.set(exiting, marks);
  onAbort(exiting, () => {
    for (const path of marks) tryToRemove(path);
  });
  return marks;
}

function tryToRemove(path: string): void {
  try {
    rmSync(path);
  } catch {
    // The folder has gone, or can no longer be written to.
  }
}
