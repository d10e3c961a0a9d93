import { existsSync, readFileSync, realpathSync, renameSync, statSync, writeFileSync } from "node:fs";
import { done, notify, say } from "../../chat/context.js";
import type { Outcome } from "../../events/events.js";
import type { LoopSpec } from "../../events/terms.js";
import { formatLoopArgs } from "../../loop/parse/format.js";
import type { Plan } from "../../loop/plan.js";
import { messageOf, reasonOf, usageError } from "../../system/failure.js";
import { resolvePath } from "../../system/folders.js";
import { jsonLine, parseJson } from "../../system/json.js";
import { LIMITS } from "../../system/limits.js";
import { checkSmallFile } from "../../system/text/bytes.js";
import { oneLine } from "../../system/text/plain-text.js";
import { decodeText } from "../../system/text/text-file.js";
import { commandOf } from "../../system/text/words.js";
import type { CommandContext } from "../command.js";
import { planInBackground } from "../loop.js";

// The format is in docs/stored-files.md.

const HEADER = "# loopchat loops. Start them with: /loop load FILE";
const isComment = (line: string) => line.trimStart().startsWith("#");

export function lineOf(spec: LoopSpec): string {
  const context = spec.context === "chat" ? "last" : spec.context;
  // A time that has passed would be refused, and a loop that has begun simply goes on.
  const hasBegun = spec.intervalMs !== undefined && Date.parse(spec.at ?? "") < Date.now();
  const args = formatLoopArgs({ ...spec, background: true, context, at: hasBegun ? undefined : spec.at });
  const isPlain = !/[\0-\x08\n-\x1f\x7f-\x9f\u2028\u2029]/.test(args) && args.isWellFormed();
  return `/loop ${isPlain ? args : jsonLine(args).trimEnd()}`;
}

/** Undefined for anything but a /loop line. */
export function argsOf(line: string): string | undefined {
  const command = commandOf(line);
  if (command?.name !== "loop") return undefined;
  const decoded = parseJson(command.args);
  return typeof decoded === "string" ? decoded : command.args;
}

export function saveLoops(ctx: CommandContext, file: string): Outcome {
  const { settings, wording, redact } = ctx.session;
  const live = ctx.loops.live();
  const savable = live.filter(({ plan }) => plan.schedule.pace.kind !== "launcher");
  const saved = new Map(savable.map((loop) => [loop, lineOf(loop.plan.spec)]));
  if (saved.size === 0) throw usageError("there are no loops to save, other than any of launchers");
  try {
    const named = resolvePath(file, settings);
    const path = existsSync(named) ? realpathSync(named) : named;
    const old = existsSync(path) ? readLinesOf(path).filter((line) => line.trim()) : [];
    const isOurs = old.length === 0 || old[0] === HEADER || old.some((line) => argsOf(line) !== undefined);
    if (!isOurs || old.some((line) => !isComment(line) && argsOf(line) === undefined)) {
      throw new Error("it exists and is not a file of loops");
    }
    const lines = [...(old.length > 0 ? old.filter(isComment) : [HEADER]), ...saved.values()];
    // Through a second file, so that a full disk cannot cost the first.
    writeFileSync(`${path}.${process.pid}`, redact(`${lines.join("\n")}\n`), {
      flag: "wx",
      mode: existsSync(path) ? statSync(path).mode : undefined,
    });
    renameSync(`${path}.${process.pid}`, path);
  } catch (error) {
    throw usageError(`cannot save to ${file}: ${reasonOf(error)}`);
  }
  for (const loop of live) {
    const line = saved.get(loop);
    if (line === undefined) notify(ctx, "warning", `loop ${loop.id} is a launcher's, and was not saved`);
    else if (redact(line) !== line)
      notify(ctx, "warning", `loop ${loop.id} holds the API key, which was saved as [key]`);
  }
  return say(ctx, wording.saved(saved.size, file));
}

/** Starts none unless it can start all. */
export async function loadLoops(ctx: CommandContext, file: string): Promise<Outcome> {
  let lines: string[];
  try {
    lines = readLinesOf(resolvePath(file, ctx.session.settings));
  } catch (error) {
    throw usageError(`cannot load ${file}: ${reasonOf(error)}`);
  }
  const plans: Plan[] = [];
  for (const [index, line] of lines.entries()) {
    if (!line.trim() || isComment(line)) continue;
    try {
      const args = argsOf(line);
      if (args === undefined) throw new Error(`"${oneLine(line, 40)}" is not a /loop line or a # comment`);
      const plan = await planInBackground(ctx, args);
      await checkState(ctx, plan, plans);
      plans.push(plan);
      ctx.loops.checkRoom(plans.length);
    } catch (error) {
      throw usageError(`${file}, line ${index + 1}: ${messageOf(error).split("\n")[0]}\nNo loop was started.`);
    }
  }
  if (plans.length === 0) throw usageError(`${file} holds no /loop line`);
  for (const plan of plans) await ctx.loops.startInBackground(ctx, plan);
  return done();
}

async function checkState(ctx: CommandContext, plan: Plan, planned: Plan[]): Promise<void> {
  const { stateDir } = ctx.session.settings;
  if (!stateDir) return;
  const { checkNotRunning } = await import("../../loop/state/remembered.js");
  checkNotRunning(ctx, stateDir, plan, planned);
}

function readLinesOf(path: string): string[] {
  checkSmallFile(path, LIMITS.line);
  return decodeText(readFileSync(path)).split("\n");
}
