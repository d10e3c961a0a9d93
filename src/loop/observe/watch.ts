import { notify } from "../../chat/context.js";
import { Conversation } from "../../chat/conversation.js";
import type { EventBody, Outcome } from "../../chat/events.js";
import { type Data, outputAsData } from "../../chat/message.js";
import { couldNotRun, inShell } from "../../system/children.js";
import { Failure } from "../../system/failure.js";
import { oneLine } from "../../system/plain-text.js";
import { quote } from "../../system/words.js";
import type { LoopContext } from "../context.js";
import type { Tick } from "../iteration.js";
import type { LoopPlan } from "../parse/spec.js";
import { Scanner, type Snapshot } from "./scan.js";

/** Runs what the loop compares from tick to tick, in silence: its --watch commands, or under --changes its body. */
export async function look(ctx: LoopContext, plan: LoopPlan): Promise<Snapshot[]> {
  if (plan.changes) return [await scanBody(ctx, plan, { isShown: false })];
  const seen: Snapshot[] = [];
  for (const command of plan.watch) {
    const scanner = new Scanner(plan, true);
    const onOutput = (text: string) => scanner.push(text);
    const exitCode = await ctx.session.children
      .run(inShell(command), { signal: ctx.signal, onOutput })
      .catch((error) => {
        throw error instanceof Failure ? withLastOutput(error, `--watch ${quote(command)}: `, scanner) : error;
      });
    seen.push(scanner.finish(command, exitCode));
  }
  return seen;
}

export const isSame = (seen: Snapshot[] | undefined, baseline: Snapshot[] | undefined): boolean =>
  seen?.every(({ hash, exitCode }, at) => hash === baseline?.[at]?.hash && exitCode === baseline[at].exitCode) ?? false;

/** Watched output is not shown, so a typo would go unnoticed for hours. */
export function warnOfMissingCommands(ctx: LoopContext, seen: Snapshot[]): void {
  for (const { command, exitCode, excerpt } of seen) {
    if (couldNotRun(exitCode)) notify(ctx, "warning", `--watch ${quote(command)}: ${oneLine(excerpt, 200)}`);
  }
}

export function conditionOn(seen: Snapshot[], { untilOk }: LoopPlan): string | undefined {
  if (untilOk && seen.every(({ exitCode }) => exitCode === 0)) return "--until-ok held (exit status 0)";
  return seen.find(({ condition }) => condition)?.condition;
}

/** What the model is shown of the watched commands. */
export async function watchedData(seen: Snapshot[], baseline: Snapshot[] | undefined): Promise<Data[]> {
  const differ = baseline && (await import("./diff.js"));
  return seen.flatMap((now, index) => {
    const output = outputAsData(now.command, now.excerpt, now.exitCode);
    const before = baseline?.[index];
    const diff = before && differ?.describeChange(before, now);
    return diff ? [output, { source: `diff of \`${now.command}\` since your last answer`, text: diff }] : [output];
  });
}

/** The body of a --changes loop: in full the first time, then as a diff. */
export async function showChanges(ctx: LoopContext, plan: LoopPlan, seen: Snapshot[], baseline?: Snapshot[]) {
  const [now, before] = [seen[0] as Snapshot, baseline?.[0]];
  if (!before) {
    const isAllThere = now.isWhole && !plan.background && plan.ignore.length === 0 && now.lines.length > 0;
    return show(ctx, now, isAllThere ? `${now.lines.join("\n")}\n` : now.excerpt);
  }
  const diff = (await import("./diff.js")).describeChange(before, now);
  ctx.emit({ type: "message", text: diff, format: "diff" });
  return { ...outcomeOf(now), text: diff };
}

/** A looped command that prints every time. In the background its output is held, and so must be capped. */
export async function runCommand(ctx: LoopContext, plan: LoopPlan, tick: Tick): Promise<Outcome> {
  const tested = plan.watch.length > 0 ? { ...plan, until: undefined, untilOk: false } : plan;
  const now = await scanBody(ctx, tested, { isShown: !plan.background });
  tick.condition ??= conditionOn([now], tested);
  return plan.background ? show(ctx, now, now.excerpt) : outcomeOf(now);
}

async function scanBody(outer: LoopContext, plan: LoopPlan, { isShown }: { isShown: boolean }): Promise<Snapshot> {
  const scanner = new Scanner(plan, plan.changes);
  const emit = (event: EventBody) => {
    if (event.type === "output") scanner.push(event.text);
    if (event.type === "message") scanner.push(`${event.text}\n`);
    // An error is reported by the iteration, under its header.
    if (isShown && !(event.type === "notice" && event.level === "error")) outer.emit(event);
  };
  const conversation = plan.background ? new Conversation() : outer.conversation;
  const outcome = await outer.dispatch({ ...outer, emit, conversation }, plan.body);
  if (outcome.status === "failed") {
    const failure = new Failure(outcome.cause, outcome.error);
    throw isShown ? failure : withLastOutput(failure, "", scanner);
  }
  outer.signal.throwIfAborted();
  return scanner.finish(plan.body, outcome.status === "done" ? outcome.exitCode : undefined);
}

/** Where output is held back, its end is all that shows where a command hung. */
function withLastOutput({ kind, message }: Failure, prefix: string, scanner: Scanner): Failure {
  const tail = `${scanner.excerpt}`.slice(-1000).trimEnd().split("\n").slice(-5).join("\n  ");
  return new Failure(kind, `${prefix}${message}${tail && `. Its last output:\n  ${tail}`}`);
}

function show(ctx: LoopContext, now: Snapshot, text: string): Outcome {
  const { command, exitCode } = now;
  if (exitCode !== undefined) ctx.emit({ type: "command_start", command });
  if (text) ctx.emit({ type: "output", text });
  if (exitCode !== undefined) ctx.emit({ type: "command_end", command, exitCode });
  return outcomeOf(now);
}

const outcomeOf = ({ excerpt, exitCode }: Snapshot) => ({ status: "done" as const, text: excerpt, exitCode });
