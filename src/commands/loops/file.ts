import { existsSync, readFileSync, realpathSync, renameSync, statSync, writeFileSync } from "node:fs";
import { done, notify, say } from "../../chat/context.js";
import type { Outcome } from "../../events/events.js";
import type { LoopSpec } from "../../events/terms.js";
import { isByUser } from "../../loop/endings/meanings.js";
import type { Loop } from "../../loop/loop.js";
import type { Loops } from "../../loop/loops.js";
import { formatLoopArgs } from "../../loop/parse/format.js";
import { parseLoopArgs } from "../../loop/parse/line.js";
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

/** For each session, and each file that it has loaded or saved: the loop that each line stands for. */
const loopsOfLines = new WeakMap<Loops, Map<string, Map<string, Loop>>>();

function loopsIn({ loops }: CommandContext, path: string): Map<string, Loop> {
  const files = loopsOfLines.get(loops) ?? new Map<string, Map<string, Loop>>();
  const lines = files.get(path) ?? new Map<string, Loop>();
  loopsOfLines.set(loops, files.set(path, lines));
  return lines;
}

/** Writes the live loops, and keeps the lines of the file's own that have ended by themselves. */
export function saveLoops(ctx: CommandContext, file: string): Outcome {
  const { wording, redact } = ctx.session;
  const live = ctx.loops.live();
  const savable = live.filter(({ plan }) => plan.schedule.pace.kind !== "launcher");
  if (savable.length === 0) throw usageError("there are no loops to save, other than any of launchers");
  const fresh = savable.map(({ plan }) => redact(lineOf(plan.spec)));
  const path = orRefuse("save to", file, () => realPathOf(ctx, file));
  const old = orRefuse("save to", file, () => readOwnFile(path));

  const known = loopsIn(ctx, path);
  const isStillThere = (line: string) =>
    live.some((loop) => loop === known.get(line)) || fresh.includes(redact(asSaved(line)));
  const absent = old.filter((line) => !isComment(line) && !isStillThere(line));
  const kept = absent.filter((line) => hasEndedByItself(known.get(line)));
  const comments = old.length > 0 ? old.filter(isComment) : [HEADER];
  orRefuse("save to", file, () => replaceFile(path, redact(`${[...comments, ...kept, ...fresh].join("\n")}\n`)));
  for (const [index, loop] of savable.entries()) known.set(fresh[index] as string, loop);

  const warn = (text: string) => notify(ctx, "warning", text);
  for (const line of absent) if (!kept.includes(line)) warn(`not running, and so no longer in ${file}: ${line}`);
  for (const loop of live) {
    const line = lineOf(loop.plan.spec);
    if (!savable.includes(loop)) warn(`loop ${loop.id} is a launcher's, and was not saved`);
    else if (redact(line) !== line) warn(`loop ${loop.id} holds the API key, which was saved as [key]`);
  }
  return say(ctx, wording.saved(kept.length + fresh.length, file));
}

const hasEndedByItself = (loop: Loop | undefined) => loop?.ending !== undefined && !isByUser(loop.ending);

/** A line as `lineOf` would write it. */
function asSaved(line: string): string {
  try {
    return lineOf(parseLoopArgs(argsOf(line) ?? ""));
  } catch {
    return line;
  }
}

/** Its lines that are not blank. A file of another kind is never written over. */
function readOwnFile(path: string): string[] {
  const lines = existsSync(path) ? readLinesOf(path).filter((line) => line.trim()) : [];
  const isLoop = (line: string) => argsOf(line) !== undefined;
  const isOurs = lines.length === 0 || lines[0] === HEADER || lines.some(isLoop);
  if (isOurs && lines.every((line) => isComment(line) || isLoop(line))) return lines;
  throw new Error("it exists and is not a file of loops");
}

/** Through a second file, so that a full disk cannot cost the first. */
function replaceFile(path: string, text: string): void {
  const mode = existsSync(path) ? statSync(path).mode : undefined;
  writeFileSync(`${path}.${process.pid}`, text, { flag: "wx", mode });
  renameSync(`${path}.${process.pid}`, path);
}

function realPathOf({ session }: CommandContext, file: string): string {
  const named = resolvePath(file, session.settings);
  return existsSync(named) ? realpathSync(named) : named;
}

function orRefuse<T>(verb: string, file: string, step: () => T): T {
  try {
    return step();
  } catch (error) {
    throw usageError(`cannot ${verb} ${file}: ${reasonOf(error)}`);
  }
}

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

function readLinesOf(path: string): string[] {
  checkSmallFile(path, LIMITS.line);
  return decodeText(readFileSync(path)).split("\n");
}
