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
import type { ListedSavedLoop } from "./saved-loops.js";
import { listLoops, showLoop, showSavedLoop } from "./status.js";

interface Subcommand {
  action: (typeof SUBCOMMANDS)[number];
  /** The id or name of the loop, or the file, that the subcommand acts on. */
  subject?: string;
  iteration?: number;
}

/**
 * Parses a subcommand such as `stop 2`, `status my shop 3` or `load my loops`. `stop the build every 5m` is a prompt, and
 * gives undefined.
 */
export function subcommandOf({ loops }: CommandContext, args: string): Subcommand | undefined {
  const [first = ""] = args.split(/\s/, 1);
  const action = SUBCOMMANDS.find((name) => name === first.toLowerCase());
  if (!action) return undefined;
  const rest = args.slice(first.length).trim();
  if (action === "save" || action === "load")
    return endsInInterval(args) ? undefined : { action, subject: unquote(rest) };
  if (rest === "" || rest === "all") return { action };

  const isSubject = (text: string) => !/\s/.test(text) || unquote(text) !== text || loops.named(text).length > 0;
  if (isSubject(rest)) return { action, subject: unquote(rest) };
  const lastWord = rest.split(/\s/).at(-1) ?? "";
  const subject = rest.slice(0, -lastWord.length).trim();
  const hasIteration = action === "status" && /^\d+$/.test(lastWord) && isSubject(subject);
  return hasIteration ? { action, subject: unquote(subject), iteration: Number(lastWord) } : undefined;
}

/** Whether a line typed during a blocking loop acts at once, instead of waiting for it to end. */
export function actsAtOnce(ctx: CommandContext, line: string): boolean {
  const { name, args = "" } = commandOf(line) ?? {};
  const isBlocked = ctx.loops.active().some((loop) => !isInBackground(loop));
  if (!isBlocked || (name !== "loop" && name !== "loops")) return false;
  if (name === "loops" && /^(web)?$/i.test(args)) return true;
  const action = subcommandOf(ctx, args)?.action;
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
  const savedLoop = subject === undefined ? undefined : findSavedLoop(ctx, savedLoops, subject);
  if (savedLoop && action === "status") return showSavedLoop(ctx, savedLoop, iteration);
  if (savedLoop) throw usageError(`loop ${savedLoop.id} is only remembered here, so this session cannot ${action} it`);

  const named = subject === undefined ? undefined : ctx.loops.find(subject);
  if (action === "run") return runNow(ctx, named);
  if (action !== "status") return applyAction(ctx, action, named);
  return named ? showLoop(ctx, named, iteration) : listLoops(ctx, savedLoops);
}

/** A name means one of this session's loops, if any has it. */
function findSavedLoop(
  { loops }: CommandContext,
  all: ListedSavedLoop[],
  subject: string,
): ListedSavedLoop | undefined {
  const byId = all.find(({ id }) => `${id}` === subject.replace("#", ""));
  if (byId || loops.named(subject).length > 0) return byId;
  const named = all.filter(({ saved }) => saved.name === subject);
  return named.sort((one, other) => one.saved.savedAt.localeCompare(other.saved.savedAt)).at(-1);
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
