import { done } from "../../chat/context.js";
import type { Outcome } from "../../events/events.js";
import type { Plan } from "../../loop/plan.js";
import { messageOf, usageError } from "../../system/failure.js";
import { oneLine } from "../../system/text/plain-text.js";
import type { CommandContext } from "../command.js";
import { planInBackground } from "../loop.js";
import { argsOf, isComment, loopsIn, orRefuse, readLinesOf, realPathOf } from "./file.js";

/** Starts none unless it can start all. */
export async function loadLoops(ctx: CommandContext, file: string): Promise<Outcome> {
  const path = orRefuse("load", file, () => realPathOf(ctx, file));
  const lines = orRefuse("load", file, () => readLinesOf(path));
  const plans = new Map<Plan, string>();
  for (const [index, line] of lines.entries()) {
    if (!line.trim() || isComment(line)) continue;
    try {
      const args = argsOf(line);
      if (args === undefined) throw new Error(`"${oneLine(line, 40)}" is not a /loop line or a # comment`);
      const plan = await planInBackground(ctx, args);
      await checkState(ctx, plan, [...plans.keys()]);
      plans.set(plan, line);
      ctx.loops.checkRoom(plans.size);
    } catch (error) {
      throw usageError(`${file}, line ${index + 1}: ${messageOf(error).split("\n")[0]}\nNo loop was started.`);
    }
  }
  if (plans.size === 0) throw usageError(`${file} holds no /loop line`);
  for (const [plan, line] of plans) {
    const loop = await ctx.loops.startInBackground(ctx, plan);
    loopsIn(ctx, path).set(line, loop);
  }
  return done();
}

async function checkState(ctx: CommandContext, plan: Plan, planned: Plan[]): Promise<void> {
  const { stateDir } = ctx.session.settings;
  if (!stateDir) return;
  const { checkNotRunning } = await import("../../loop/state/remembered.js");
  checkNotRunning(ctx, stateDir, plan, planned);
}
