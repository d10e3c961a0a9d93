import { done, say } from "../chat/context.js";
import type { Outcome } from "../chat/events.js";
import type { LoopView } from "../loop/loops.js";
import { SUBCOMMANDS } from "../loop/parse/line.js";
import { describeLoop, describePastTick, describeRepeats } from "../messages/loop.js";
import { commandOf } from "../system/words.js";
import type { CommandContext } from "./command.js";

interface Subcommand {
  action: (typeof SUBCOMMANDS)[number];
  id?: string;
}

/** `stop 2` is one; `stop the build every 5m` is not. */
export function subcommandOf(args: string): Subcommand | undefined {
  const [first = "", id, more] = args.trimEnd().split(/\s+/, 3);
  const action = SUBCOMMANDS.find((name) => name === first.toLowerCase());
  return action && !more ? { action, id: id === "all" ? undefined : id } : undefined;
}

/** Whether a line typed during a blocking loop acts at once, instead of waiting for it to end. */
export function actsAtOnce({ loops }: CommandContext, line: string): boolean {
  const { name, args = "" } = commandOf(line) ?? {};
  const action = name === "loops" && !args ? "status" : subcommandOf(args)?.action;
  const isBlocked = loops.active().some(({ plan }) => !plan.terms.background);
  return isBlocked && (name === "loop" || name === "loops") && action !== undefined && action !== "resume";
}

const isPausing = ({ interruption }: LoopView) => interruption?.kind === "paused";

const APPLIES_TO = {
  stop: ({ state }: LoopView) => state !== "ended",
  pause: ({ isActive }: LoopView) => isActive,
  resume: (loop: LoopView) => loop.state === "paused" || isPausing(loop),
};

export async function manageLoops(ctx: CommandContext, { action, id }: Subcommand): Promise<Outcome> {
  const {
    loops,
    session: { wording: w },
  } = ctx;
  const named = id === undefined ? undefined : loops.find(id);
  if (action === "status") return say(ctx, statusOf(ctx, named));

  const chosen = (named ? [named] : loops.live()).filter(APPLIES_TO[action]);
  if (chosen.length === 0) return say(ctx, named ? w.already(named.id, w.states[named.state]) : w.nothingTo[action]);
  if (action === "resume") {
    for (const loop of chosen.filter(isPausing)) say(ctx, w.goesOn(loop.id));
    return loops.resume(named?.id, ctx.signal);
  }
  await loops[action](named?.id);
  for (const loop of chosen.filter(isPausing)) say(ctx, w.willPause(loop.id));
  return done();
}

function statusOf({ loops, session: { wording: w } }: CommandContext, named: LoopView | undefined): string {
  const describe = (loop: LoopView) => describeLoop(w, loop.info(), loop.plan.terms);
  if (named) {
    const repeats = named.plan.observer.repeats?.();
    const ticks = named.history.ticks.map((tick) => describePastTick(w, tick));
    return [describe(named), ...ticks, ...(repeats ? describeRepeats(w, repeats) : [])].join("\n");
  }
  const ended = loops.ended().map(({ id }) => id);
  const live = loops.live().map(describe).join("\n") || w.noLoops;
  return ended.length > 0 ? `${live}\n${w.endedLoops(ended.join(", "))}` : live;
}

export function listLaunchers(ctx: CommandContext): Outcome {
  const lines = ctx.launchers.list().map(({ id, label, source }) => `${id}: ${label} (${source})`);
  return say(ctx, [...lines, "/loops launch ID [ARGS] starts one."].join("\n"));
}
