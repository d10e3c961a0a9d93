import { done, showMessage } from "../../chat/context.js";
import type { Outcome } from "../../events/events.js";
import type { Loop } from "../../loop/core/loop.js";
import { endsInInterval } from "../../loop/parse/interval.js";
import { SUBCOMMANDS } from "../../loop/parse/missing-interval.js";
import { infoOf } from "../../loop/report/info.js";
import { isInBackground } from "../../loop/run/loops.js";
import { joined } from "../../messages/joined.js";
import { describeHindrance } from "../../messages/loop.js";
import { FailureWithUsage, usageError } from "../../system/failure.js";
import { commandOf, unquote } from "../../system/text/words.js";
import { formatTime } from "../../system/time/duration.js";
import type { CommandContext } from "../command.js";
import { listLoops, showLoop, showSavedLoop } from "./status.js";

interface Subcommand {
  action: (typeof SUBCOMMANDS)[number];
  /** The loop id or the file that the subcommand acts on. */
  subject?: string;
  iteration?: number;
}

/**
 * Parses a subcommand such as `stop 2` or `load my loops`. `stop the build every 5m` is a prompt, and gives undefined.
 */
export function subcommandOf(args: string): Subcommand | undefined {
  const [first = "", subject, ...more] = args.trimEnd().split(/\s+/, 4);
  const action = SUBCOMMANDS.find((name) => name === first.toLowerCase());
  if (action === "save" || action === "load") {
    return endsInInterval(args) ? undefined : { action, subject: unquote(args.slice(first.length).trim()) };
  }
  if (action === "status" && /^\d+$/.test(more.join(" "))) return { action, subject, iteration: Number(more[0]) };
  if (!action || more.length > 0) return undefined;
  return { action, subject: subject === "all" ? undefined : subject };
}

/** Whether a line typed during a blocking loop acts at once, instead of waiting for it to end. */
export function actsAtOnce({ loops }: CommandContext, line: string): boolean {
  const { name, args = "" } = commandOf(line) ?? {};
  const isBlocked = loops.active().some((loop) => !isInBackground(loop));
  if (!isBlocked || (name !== "loop" && name !== "loops")) return false;
  if (name === "loops" && /^(web)?$/i.test(args)) return true;
  const action = subcommandOf(args)?.action;
  return action !== undefined && action !== "resume";
}

const isPausing = (loop: Loop) => loop.isPausing;

const APPLIES_TO = {
  stop: ({ state }: Loop) => state !== "ended",
  pause: ({ isActive }: Loop) => isActive,
  resume: (loop: Loop) => loop.state === "paused" || isPausing(loop),
};

export async function manageLoops(ctx: CommandContext, { action, subject, iteration }: Subcommand): Promise<Outcome> {
  if (action === "save" || action === "load") return saveOrLoad(ctx, action, subject);
  const { stateDir } = ctx.session.settings;
  const needsState = stateDir && (action === "status" || subject !== undefined);
  const savedLoops = needsState ? (await import("./saved-loops.js")).listSavedLoops(ctx, stateDir) : [];
  const savedLoop = savedLoops.find(({ id }) => `${id}` === subject?.replace("#", ""));
  if (savedLoop && action === "status") return showSavedLoop(ctx, savedLoop, iteration);
  if (savedLoop) throw usageError(`loop ${savedLoop.id} is only remembered here, so this session cannot ${action} it`);

  const named = subject === undefined ? undefined : ctx.loops.find(subject);
  if (action === "run") return runNow(ctx, named);
  if (action !== "status") return applyAction(ctx, action, named);
  return named ? showLoop(ctx, named, iteration) : listLoops(ctx, savedLoops);
}

async function saveOrLoad(ctx: CommandContext, action: "save" | "load", file: string | undefined): Promise<Outcome> {
  if (!file) throw new FailureWithUsage("no file is named", `/loop ${action} FILE`);
  if (action === "save") {
    const { saveLoops } = await import("./save.js");
    return saveLoops(ctx, file);
  }
  const { loadLoops } = await import("./load.js");
  return loadLoops(ctx, file);
}

/** Stops, pauses or resumes the `named` loop, or else all loops. */
async function applyAction(
  ctx: CommandContext,
  action: keyof typeof APPLIES_TO,
  named: Loop | undefined,
): Promise<Outcome> {
  const { loops } = ctx;
  const w = ctx.session.wording;
  const chosen = (named ? [named] : loops.live()).filter(APPLIES_TO[action]);
  if (chosen.length === 0)
    return showMessage(ctx, named ? w.already(named.id, w.states[named.state]) : w.nothingTo[action]);
  if (action === "resume") {
    for (const loop of chosen.filter(isPausing)) showMessage(ctx, w.pauseCancelled(loop.id));
    return loops.resume(named?.id, ctx.signal);
  }
  await loops[action](named?.id);
  for (const loop of chosen.filter(isPausing)) showMessage(ctx, w.willPause(loop.id));
  return done();
}

function runNow(ctx: CommandContext, named: Loop | undefined): Outcome {
  const w = ctx.session.wording;
  ctx.loops.runNow(named?.id);
  const lines = (named ? [named] : ctx.loops.live()).map((loop) => {
    const { nextAt, facts } = infoOf(loop);
    if (facts.noExtraTick) return w.noExtraTick[facts.noExtraTick](loop.id);
    const runsAt = w.runsAt(loop.id, formatTime(new Date(nextAt ?? Date.now())));
    const hindrance = describeHindrance(w, facts);
    return joined([runsAt, hindrance && `(${hindrance})`], " ");
  });
  return showMessage(ctx, lines.join("\n") || w.nothingTo.run);
}
