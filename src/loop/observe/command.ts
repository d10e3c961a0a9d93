import type { EventBody } from "../../events/events.js";
import { Failure } from "../../system/failure.js";
import { LIMITS } from "../../system/limits.js";
import { inShell } from "../../system/process/children.js";
import { quote } from "../../system/text/words.js";
import { unlessAborted } from "../../system/time/scope.js";
import type { LoopContext } from "../context.js";
import { type Patterns, Scanner, type Snapshot } from "./scan.js";

/** Runs a --watch command, in silence. */
export async function scanShell(ctx: LoopContext, command: string, patterns: Patterns): Promise<Snapshot> {
  const scanner = new Scanner(command, patterns);
  const onOutput = (text: string) => scanner.push(text);
  const exitCode = await ctx.session.children.run(inShell(command), { signal: ctx.signal, onOutput }).catch((error) => {
    throw error instanceof Failure ? withLastOutput(error, `--watch ${quote(command)}: `, scanner) : error;
  });
  return scanner.finish(exitCode);
}

/** Runs a slash command, and takes in what it prints. */
export async function scanCommand(ctx: LoopContext, line: string, patterns: Patterns, isShown: boolean) {
  const scanner = new Scanner(line, patterns);
  const emit = (event: EventBody) => {
    if (event.type === "output") scanner.push(event.text);
    if (event.type === "message") scanner.push(`${event.text}\n`);
    // An error is reported by the iteration, under its header.
    if (isShown && !(event.type === "notice" && event.level === "error")) ctx.emit(event);
  };
  const outcome = await ctx.dispatch({ ...ctx, emit }, line);
  if (outcome.status === "failed") {
    const failure = new Failure(outcome.cause, outcome.error);
    throw isShown ? failure : withLastOutput(failure, "", scanner);
  }
  ctx.signal.throwIfAborted();
  return scanner.finish(outcome.status === "done" ? outcome.exitCode : undefined);
}

/** Where output is held back, its end is all that shows where a command hung. */
function withLastOutput({ kind, message }: Failure, prefix: string, scanner: Scanner): Failure {
  const tail = scanner.excerpt.slice(-1000).trimEnd().split("\n").slice(-5).join("\n  ");
  return new Failure(kind, `${prefix}${message}${tail && `. Its last output:\n  ${tail}`}`);
}

/** Prints what was held back, as if the command ran now. */
export async function showOutput(ctx: LoopContext, { command, exitCode }: Snapshot, text: string): Promise<void> {
  if (exitCode !== undefined) ctx.emit({ type: "command_start", command });
  try {
    await showInPieces(ctx, text);
  } finally {
    if (exitCode !== undefined) ctx.emit({ type: "command_end", command, exitCode });
  }
}

/** So that Ctrl+C gets in between, and a slow reader is waited for. */
export async function showInPieces(ctx: LoopContext, text: string): Promise<void> {
  for (let from = 0; from < text.length; ) {
    if (from > 0) await unlessAborted(ctx.session.host.drained?.() ?? nextTurn(), ctx.signal);
    const end = from + LIMITS.output;
    const splitsPair = /[\ud800-\udbff]/.test(text.charAt(end - 1));
    const to = splitsPair ? end + 1 : end;
    ctx.emit({ type: "output", text: text.slice(from, to) });
    from = to;
  }
}

const nextTurn = () => new Promise<void>((resolve) => setImmediate(resolve));
