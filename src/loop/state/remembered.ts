import { type Context, showNotice } from "../../chat/context.js";
import { Failure, reasonOf } from "../../system/failure.js";
import type { Plan } from "../plan.js";
import { keyOf, keysIn, pathOf, readState } from "./files.js";
import type { Saved } from "./format.js";
import { liveClaimOn } from "./lock.js";
import { isOnlyDelivering } from "./remembering.js";
import { alreadyRunning } from "./store.js";

// Reads a folder of states. It takes no lock and writes nothing, so it works beside the process that runs the loops.

export interface Remembered {
  key: string;
  saved: Saved;
  isRunning: boolean;
}

/** Oldest first. */
export function rememberedIn(ctx: Context, dir: string): Remembered[] {
  const found = keysOf(dir).flatMap((key) => {
    const { saved, problem } = readState(pathOf(dir, key));
    if (problem) showNotice(ctx, "warning", `${pathOf(dir, key)} ${problem}`);
    return saved ? { key, saved, isRunning: !saved.run.ending && liveClaimOn(dir, key) !== undefined } : [];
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

/** Throws if `plan` runs already, or is the same loop as one of those that are `planned`. */
export function checkNotRunning({ session }: Context, dir: string, plan: Plan, planned: Plan[]): void {
  const keyOfPlan = ({ config }: Plan) => keyOf(session.settings.cwd, config);
  const key = keyOfPlan(plan);
  if (planned.some((other) => keyOfPlan(other) === key)) {
    throw new Failure("usage", "an earlier line has the same commands and prompt, and so the same state");
  }
  const claim = keysOf(dir).length > 0 ? liveClaimOn(dir, key) : undefined;
  // One from elsewhere takes a wait to judge, which is left to the start.
  if (claim && claim.touchedAt === undefined && !isOnlyDelivering(dir, key)) throw alreadyRunning(claim.holder, dir);
}
