import { done } from "../chat/context.js";
import type { Outcome } from "../events/events.js";
import type { LoopSpec } from "../events/loop-config.js";
import { type Plan, planLoop } from "../loop/core/plan.js";
import { parseLoopArgs } from "../loop/parse/line.js";
import { runLoop } from "../loop/run/run.js";
import { Failure, FailureWithUsage, tagErrors, usageError } from "../system/failure.js";
import { commandOf } from "../system/text/words.js";
import { type CommandContext, namesOf } from "./command.js";
import { kindOfBody } from "./loops/body-kind.js";
import { giveHints } from "./loops/hints.js";

/** Runs `/loop`: it parses, refuses an exit, plans, and blocks the REPL until the loop ends, unless it has `--bg`. */
export async function cmdLoop(ctx: CommandContext, args: string): Promise<Outcome> {
  const spec = await withUsage(() => parseLoopArgs(args));
  refuseExit(ctx, spec);
  const plan = await planTyped(ctx, spec, args);
  await giveHints(ctx, spec, plan.config.kind, args);

  if (spec.background) {
    await ctx.loops.startInBackground(ctx, plan);
    return done();
  }
  const loop = await ctx.loops.add(ctx, plan);
  return await runLoop(loop, ctx.signal);
}

/** Parses and plans as `cmdLoop` does, for a background loop from a file of loops, the library or the panel. */
export async function planInBackground(ctx: CommandContext, args: string): Promise<Plan> {
  const spec = await withUsage(() => parseLoopArgs(args));
  refuseExit(ctx, spec);
  return planTyped(ctx, { ...spec, background: true }, args);
}

/** Refuses to loop /exit, /quit or /bye, also when mistyped as `/ exit`. */
function refuseExit({ commands }: CommandContext, { body }: LoopSpec): void {
  const name = commandOf(body.replace(/^\/[ \t]+/, "/"))?.name ?? "";
  const exits = namesOf(commands.find("exit")).includes(name);
  if (exits) throw usageError(`loop: stopping — "/${name}" would exit loopchat`, "body");
}

function planTyped(ctx: CommandContext, spec: LoopSpec, args: string): Promise<Plan> {
  return withUsage(() => {
    const kind = tagErrors("body", () => kindOfBody(ctx, spec));
    return planLoop(ctx, { ...spec, line: `/loop ${args}` }, kind);
  });
}

/** Runs `step`, and adds a pointer to `/help loop` to any error from it. */
async function withUsage<T>(step: () => T | Promise<T>): Promise<T> {
  try {
    return await step();
  } catch (error) {
    if (!(error instanceof Failure) || error instanceof FailureWithUsage) throw error;
    const misuse = new FailureWithUsage(`loop: ${error.message}`, "see /help loop");
    misuse.about = error.about;
    throw misuse;
  }
}
