import { done, showNotice } from "../../chat/context.js";
import type { Outcome } from "../../events/events.js";
import type { Plan } from "../../loop/core/plan.js";
import { parseHead, parseLoopArgs } from "../../loop/parse/line.js";
import { isOnce } from "../../loop/parse/spec.js";
import { trailingOptionsOf } from "../../loop/parse/trailing-options.js";
import { messageOf, usageError } from "../../system/failure.js";
import { oneLine } from "../../system/text/plain-text.js";
import type { CommandContext } from "../command.js";
import { planInBackground } from "../loop.js";
import { argsOf, isComment, lineOf, loopsIn, orRefuse, readLinesOf, realPathOf } from "./file.js";

/** Starts the loops in a file. If any line is wrong, none is started. */
export async function loadLoops(ctx: CommandContext, file: string): Promise<Outcome> {
  const path = orRefuse("load", file, () => realPathOf(ctx, file));
  const lines = orRefuse("load", file, () => readLinesOf(path));
  const plans = new Map<Plan, string>();
  for (const [index, line] of lines.entries()) {
    if (!line.trim() || isComment(line)) continue;
    try {
      const written = argsOf(line);
      if (written === undefined) throw new Error(`"${oneLine(line, 40)}" is not a /loop line or a # comment`);
      const args = await asOfNow(withEndOfOptions(written));
      if (args === undefined) {
        showNotice(ctx, "warning", `${file}, line ${index + 1}: its time has passed, so it is left out: ${line}`);
        continue;
      }
      const plan = await planInBackground(ctx, args);
      await checkState(ctx, plan, [...plans.keys()]);
      plans.set(plan, line);
      ctx.loops.checkRoom(plans.size);
    } catch (error) {
      throw usageError(`${file}, line ${index + 1}: ${messageOf(error).split("\n")[0]}\nNo loop was started.`);
    }
  }
  if (plans.size === 0) throw usageError(`${file} holds no /loop line to start`);
  for (const [plan, line] of plans) {
    const loop = await ctx.loops.startInBackground(ctx, plan);
    loopsIn(ctx, path).set(line, loop);
  }
  return done();
}

/**
 * `/loop save` puts `--bg` right before the prompt. An earlier release wrote no `--` after it when the prompt ended in
 * what reads as options.
 */
function withEndOfOptions(args: string): string {
  const { body, isVerbatim } = parseHead(args);
  const head = args.slice(0, args.length - body.length);
  const needsMark = !isVerbatim && head.endsWith(" --bg ") && trailingOptionsOf(body.trimEnd());
  return needsMark ? `${head}-- ${body}` : args;
}

/** Adjusts a line whose --at has passed: a repeating loop starts now, and a single run is dropped. */
async function asOfNow(args: string): Promise<string | undefined> {
  const spec = parseLoopArgs(args);
  if (!spec.at) return args;
  const { hasPassed } = await import("../../loop/parse/moment.js");
  if (!hasPassed(spec.at)) return args;
  return isOnce(spec) ? undefined : argsOf(lineOf({ ...spec, at: undefined }));
}

async function checkState(ctx: CommandContext, plan: Plan, planned: Plan[]): Promise<void> {
  const { stateDir } = ctx.session.settings;
  if (!stateDir) return;
  const { checkNotRunning } = await import("../../loop/state/saved-loops.js");
  checkNotRunning(ctx, stateDir, plan, planned);
}
