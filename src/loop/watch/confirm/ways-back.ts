import { createHash } from "node:crypto";
import type { Look } from "../../output/look.js";
import { withoutValues } from "../failing.js";

/** The start of an output is enough to know it again. */
const MAX_LINES = 200;
const MAX_KEPT = 5;

/** Returns a name for what the looks show, which their times and durations do not affect. */
export function keyOf(looks: Look[]): string {
  const shapes = looks.map(({ output }) => [output.exitCode, output.masked.slice(0, MAX_LINES).map(withoutValues)]);
  return createHash("sha256").update(JSON.stringify(shapes)).digest("hex").slice(0, 16);
}

/**
 * Returns the outputs that a watch has left and may come back to, after it has gone `from` one `to` another. Once it is
 * back at one, those that came after it are forgotten, so that the next outage is not taken for a way back.
 */
export function waysBackAfter(waysBack: string[], from: string, to: string): string[] {
  if (waysBack.includes(to)) return waysBack.slice(0, waysBack.indexOf(to));
  return from === to ? waysBack : [...waysBack, from].slice(-MAX_KEPT);
}
