import { done, say } from "../chat/context.js";
import type { Outcome } from "../chat/events.js";
import { pauseLoop, resumeLoop, stopLoop } from "../loop/control.js";
import type { Loop } from "../loop/loop.js";
import { SUBCOMMANDS } from "../loop/parse/line.js";
import { describeLoop, describeLoops, describeTicks } from "../loop/status.js";
import { commandOf } from "../system/words.js";
import type { CommandContext } from "./command.js";

interface Subcommand {
  action: string;
  id?: string;
}

/** `stop 2` is one; `stop the build every 5m` is not. */
export function subcommandOf(args: string): Subcommand | undefined {
  const [first = "", id, more] = args.trimEnd().split(/\s+/, 3);
  const action = first.toLowerCase();
  return SUBCOMMANDS.includes(action) && !more ? { action, id: id === "all" ? undefined : id } : undefined;
}

/** Whether a line typed during a blocking loop acts at once, instead of waiting for it to end. */
export function actsAtOnce({ loops }: CommandContext, line: string): boolean {
  const { name, args = "" } = commandOf(line) ?? {};
  const action = name === "loops" && !args ? "status" : subcommandOf(args)?.action;
  const isBlocked = loops.active().some(({ plan }) => !plan.background);
  return isBlocked && (name === "loop" || name === "loops") && action !== undefined && action !== "resume";
}

export async function manageLoops(ctx: CommandContext, { action, id }: Subcommand): Promise<Outcome> {
  const named = id === undefined ? undefined : ctx.loops.find(id);
  if (action === "status")
    return say(ctx, named ? [describeLoop(named), ...describeTicks(named)].join("\n") : overview(ctx));

  const applies = (loop: Loop) =>
    action === "resume"
      ? loop.state === "paused" || loop.pauseWanted
      : action === "pause"
        ? loop.isActive
        : loop.state !== "ended";
  const loops = (named ? [named] : ctx.loops.live()).filter(applies);
  if (loops.length === 0)
    return say(ctx, named ? `Loop ${named.id} is already ${named.state}.` : `No loops to ${action}.`);

  if (action === "resume") return resume(ctx, loops);
  await Promise.all(loops.map(action === "stop" ? stopLoop : pauseLoop));
  for (const loop of loops) if (loop.pauseWanted) say(ctx, `Loop ${loop.id} will be paused when its current run ends.`);
  return done();
}

/** Only one loop can hold the prompt, so of the blocking ones the latest goes on. */
async function resume(ctx: CommandContext, loops: Loop[]): Promise<Outcome> {
  const blocking = loops.findLast(({ plan, state }) => !plan.background && state === "paused");
  for (const loop of loops) {
    if (loop.pauseWanted) say(ctx, `Loop ${loop.id} goes on.`);
    else if (loop.plan.background) void resumeLoop(loop, ctx.signal);
    loop.pauseWanted = false;
  }
  return blocking ? resumeLoop(blocking, ctx.signal) : done();
}

function overview({ loops }: CommandContext): string {
  const ended = loops.ended().map(({ id }) => id);
  const hint = ended.length > 0 ? `\nEnded: ${ended.join(", ")} (/loop status ID shows one)` : "";
  return describeLoops(loops.live()) + hint;
}

export function listLaunchers(ctx: CommandContext): Outcome {
  const lines = ctx.launchers.list().map(({ id, label, source }) => `${id}: ${label} (${source})`);
  return say(ctx, [...lines, "/loops launch ID [ARGS] starts one."].join("\n"));
}
