import { type Context, showNotice } from "../../chat/context.js";
import { Failure, reasonOf } from "../../system/failure.js";
import type { Plan } from "../core/plan.js";
import { findKey } from "./find-key.js";
import { keyOf, keysIn, pathOf, readState } from "./folder.js";
import type { SavedState } from "./format.js";
import { liveLockOf } from "./lock.js";
import { alreadyRunning } from "./state-files.js";
import { isOnlyDelivering } from "./state-writer.js";

// Reads a folder of states. It takes no lock and writes nothing, so it works beside the process that runs the loops.

export interface SavedLoop {
  key: string;
  saved: SavedState;
  isRunning: boolean;
}

/** Returns the saved loops, oldest first. */
export function savedLoopsIn(ctx: Context, dir: string): SavedLoop[] {
  const found = keysOf(dir).flatMap((key) => {
    const { saved, problem } = readState(pathOf(dir, key));
    if (problem) showNotice(ctx, "warning", `${pathOf(dir, key)} ${problem}`);
    return saved ? { key, saved, isRunning: !saved.run.ending && liveLockOf(dir, key) !== undefined } : [];
  });
  return found.sort((one, other) => one.saved.createdAt.localeCompare(other.saved.createdAt));
}

function keysOf(dir: string): string[] {
  try {
    return keysIn(dir);
  } catch (error) {
    throw new Failure("other", `cannot read the state in ${dir}: ${reasonOf(error)}`);
  }
}

/** Throws if `plan` is already running, or is the same loop as one of those in `planned`. */
export function checkNotRunning({ session }: Context, dir: string, plan: Plan, planned: Plan[]): void {
  const identityOf = ({ config }: Plan) => keyOf(session.settings.cwd, config, config.name);
  if (planned.some((other) => identityOf(other) === identityOf(plan))) {
    throw new Failure("usage", "an earlier line has the same name, commands and prompt, and so the same state");
  }
  const key = findKey(dir, session.settings.cwd, plan.config);
  const lock = keysOf(dir).length > 0 ? liveLockOf(dir, key) : undefined;
  // A lock from another machine takes up to 30 seconds to check, so that is left until the loop starts.
  if (lock && lock.touchedAt === undefined && !isOnlyDelivering(dir, key)) throw alreadyRunning(lock.holder, dir);
}
