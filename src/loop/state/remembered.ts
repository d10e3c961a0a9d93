import { type Context, notify } from "../../chat/context.js";
import type { Data } from "../../chat/message.js";
import type { LoopRun } from "../../events/events.js";
import { Failure, reasonOf } from "../../system/failure.js";
import { LIMITS } from "../../system/limits.js";
import { clip } from "../../system/text/clip.js";
import { oneLine } from "../../system/text/plain-text.js";
import { formatDateTime, HOUR } from "../../system/time/duration.js";
import type { Plan } from "../plan.js";
import { keyOf, keysIn, pathOf, readState } from "./files.js";
import type { Saved } from "./format.js";
import { liveClaimOn } from "./lock.js";
import { isOnlyDelivering } from "./remembering.js";
import { alreadyRunning } from "./store.js";

// Reads a folder of states. It takes no lock and writes nothing, so it works beside the process that runs the loops.

const RECENT_MS = 24 * HOUR;
const ROOM = LIMITS.output / 2;
const LEAST_FOR_A_ROW = 300;

export interface Remembered {
  key: string;
  saved: Saved;
  isRunning: boolean;
}

/** Oldest first. */
export function rememberedIn(ctx: Context, dir: string): Remembered[] {
  const found = keysOf(dir).flatMap((key) => {
    const { saved, problem } = readState(pathOf(dir, key));
    if (problem) notify(ctx, "warning", `${pathOf(dir, key)} ${problem}`);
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
  const keyOfPlan = ({ terms }: Plan) => keyOf(session.settings.cwd, terms);
  const key = keyOfPlan(plan);
  if (planned.some((other) => keyOfPlan(other) === key)) {
    throw new Failure("usage", "an earlier line has the same commands and prompt, and so the same state");
  }
  const claim = keysOf(dir).length > 0 ? liveClaimOn(dir, key) : undefined;
  // One from elsewhere takes a wait to judge, which is left to the start.
  if (claim && claim.touchedAt === undefined && !isOnlyDelivering(dir, key)) throw alreadyRunning(claim.holder, dir);
}

/** The last day's news of each remembered loop goes with the next prompt. */
export function attachRecentNews(ctx: Context, dir: string): void {
  const loops = rememberedIn(ctx, dir).filter(({ saved }) => !saved.isPrivate && saved.history.length > 0);
  const data = loops.map((loop) => newsOf(loop, ROOM / loops.length));
  const note = ctx.session.wording.newsGoesAlong(loops.length);
  if (loops.length > 0) ctx.conversation.attach("remembered loops", { data, note });
}

function newsOf({ saved, isRunning }: Remembered, room: number): Data {
  const eventful = saved.history.filter(({ quiet }) => !quiet);
  const isRecent = (row: LoopRun) => row === eventful.at(-1) || Date.now() - Date.parse(row.at) < RECENT_MS;
  const rows = eventful.filter(isRecent).slice(-Math.ceil(room / LEAST_FOR_A_ROW));
  const lastLook = stamp(saved.history.at(-1)?.lastAt ?? saved.savedAt);
  const ending = saved.run.ending ? `has ended. ${saved.run.ending.why}`.trim() : "was cut off";
  const text = [
    ...rows.map((row) => describeRow(row, room / rows.length)),
    `It last ran at ${lastLook}, and ${isRunning ? "is still running" : ending}`,
  ];
  const subject = oneLine([...saved.commands.map((command) => `\`${command}\``), saved.prompt].join(" "), 300);
  return {
    source: `history of the loop ${subject}; local time is now ${formatDateTime(new Date())}`,
    text: text.join("\n"),
  };
}

function describeRow({ at, result, change, answer }: LoopRun, room: number): string {
  const parts = [change && clip(change, room / 2).trimEnd(), answer && `=> ${clip(answer, room / 2).trimEnd()}`];
  return [`[${stamp(at)}] ${result}`, ...parts.filter(Boolean)].join("\n");
}

const stamp = (iso: string) => formatDateTime(new Date(iso));
