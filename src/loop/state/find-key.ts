import { existsSync } from "node:fs";
import type { LoopSpec } from "../../events/loop-config.js";
import { keyOf, pathOf, readState } from "./folder.js";
import { liveLockOf } from "./lock.js";

/**
 * Returns the key of a loop's files. Each name has a key of its own. The key without a name can hold a named state
 * too: one that an earlier release wrote, or one that a loop took over when it was given its name.
 */
export function findKey(dir: string, folder: string, spec: LoopSpec): string {
  const own = keyOf(folder, spec, spec.name ?? null);
  const nameless = keyOf(folder, spec);
  if (existsSync(pathOf(dir, own))) return own;

  const storedName = readState(pathOf(dir, nameless)).saved?.name;
  if (storedName === spec.name) return nameless;
  const isFreeToAdopt = !storedName && existsSync(pathOf(dir, nameless)) && !liveLockOf(dir, nameless);
  return isFreeToAdopt ? nameless : own;
}
