import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { LoopSpec } from "../../events/loop-config.js";
import { reasonOf } from "../../system/failure.js";
import { asObject, parseJson } from "../../system/json.js";
import { decodeText } from "../../system/text/text-file.js";
import { piecesFrom } from "../follow/pieces.js";
import { parseProgress, parseState, type SavedState, VERSION } from "./format.js";
import { readLines } from "./lines-file.js";
import { upgrade, withWaitingRows } from "./upgrade.js";

const STATE_FILE = /^([\da-f]{16})\.json$/;

/**
 * Returns a loop's identity: a hash of its folder, commands and prompt, and of `more`. With no prompt, --notify-if and
 * --until-true are used.
 */
export function keyOf(folder: string, spec: LoopSpec, ...more: unknown[]): string {
  const { watch, follow, changes, body, notifyIf, untilTrue } = spec;
  const identity = [folder, watch, follow ?? null, changes, body || [notifyIf ?? null, untilTrue ?? null], ...more];
  return createHash("sha256").update(JSON.stringify(identity)).digest("hex").slice(0, 16);
}

export const pathOf = (dir: string, key: string): string => join(dir, `${key}.json`);

export const progressPathOf = (statePath: string): string => statePath.replace(/json$/, "progress");

export const linesPathOf = (statePath: string): string => statePath.replace(/json$/, "lines");

export const namesIn = (dir: string): string[] => (existsSync(dir) ? readdirSync(dir) : []);

export const keysIn = (dir: string): string[] => namesIn(dir).flatMap((name) => STATE_FILE.exec(name)?.[1] ?? []);

/** Reads a state file. The result has neither field if there is no such file. */
export function readState(path: string): { saved?: SavedState; problem?: string } {
  if (!existsSync(path)) return {};
  try {
    const content = readJson(path);
    const { v } = asObject(content);
    const parsed = parseState(upgrade(content));
    const saved = parsed && withProgress(parsed, progressPathOf(path));
    if (saved) return { saved: v === VERSION ? withLines(saved, linesPathOf(path)) : withWaitingRows(saved) };
    return { problem: typeof v === "number" && v > VERSION ? `is of a newer version (${v})` : "is damaged" };
  } catch (error) {
    return { problem: `cannot be read (${reasonOf(error)})` };
  }
}

const readJson = (path: string) => parseJson(decodeText(readFileSync(path)));

function withLines(saved: SavedState, path: string): SavedState {
  const { followed } = saved.observed;
  if (!followed) return saved;
  const lines = piecesFrom(readLines(path), followed.answeredTo);
  return { ...saved, observed: { followed: { ...followed, lines } } };
}

/** Applies the progress file to a state. One that is missing, damaged or for an earlier state is ignored. */
function withProgress(saved: SavedState, path: string): SavedState {
  try {
    const progress = parseProgress(readJson(path));
    if (progress?.addsTo !== saved.savedAt) return saved;
    const { savedAt, run, trouble, confirmation, rows } = progress;
    const firstNew = rows[0]?.iteration ?? Infinity;
    const older = saved.history.filter(({ iteration }) => iteration < firstNew);
    return { ...saved, savedAt, run, trouble, confirmation, history: [...older, ...rows] };
  } catch {
    return saved;
  }
}

/** Renames a state file that cannot be used, with its lines, and returns its new path. */
export function setAside(path: string): string {
  let number = 1;
  while (existsSync(`${path}.aside-${number}`)) number++;
  renameSync(path, `${path}.aside-${number}`);
  if (existsSync(linesPathOf(path))) renameSync(linesPathOf(path), `${linesPathOf(path)}.aside-${number}`);
  return `${path}.aside-${number}`;
}

/** Removes the temporary files of a writer that was killed. Only the holder of the loop's lock may call this. */
export function removeHalfWritten(dir: string, key: string): void {
  const isHalfWritten = (name: string) => name.startsWith(key) && /\.(json|progress|lines)\.\d+$/.test(name);
  for (const name of namesIn(dir).filter(isHalfWritten)) rmSync(join(dir, name), { force: true });
}
