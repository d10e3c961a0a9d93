import type { EventBody } from "../../events/events.js";
import type { Condition } from "../../events/facts.js";
import { briefOf, Failure } from "../../system/failure.js";
import { LIMITS } from "../../system/limits.js";
import type { StreamName } from "../../system/process/children.js";
import { quote } from "../../system/text/words.js";
import { unlessAborted } from "../../system/time/scope.js";
import type { LoopContext } from "../base/context.js";
import { shellLineOf } from "../parse/spec.js";
import { ShellDiagnostics } from "./diagnostics/shell-diagnostics.js";
import { type CommandOutput, Scanner } from "./scan.js";
import type { Patterns } from "./stream-scanner.js";

export const INTERRUPTED = { kind: "other", message: "interrupted" } as const;

/** A command that did not finish, as after a timeout. What it printed until then may still have met --fail-on. */
export class FailedCommand extends Failure {
  constructor(
    { kind, message, brief }: Pick<Failure, "kind" | "message" | "brief">,
    readonly condition: Condition | undefined,
  ) {
    super(kind, message);
    this.brief = brief;
  }
}

/** Runs a --watch command without showing its output. */
export async function scanShell(ctx: LoopContext, command: string, patterns: Patterns): Promise<CommandOutput> {
  const { children, settings, masker } = ctx.session;
  const diagnostics = new ShellDiagnostics(command, settings);
  const scanner = new Scanner(command, patterns, diagnostics, masker);
  const options = {
    signal: ctx.signal,
    isCheck: true,
    onOutput: (text: string, stream: StreamName) => scanner.push(text, stream),
    onReport: diagnostics.onReport,
  };
  const exitCode = await children.run({ script: command }, options).catch((error) => {
    if (!(error instanceof Failure)) throw errorOnAbort(scanner, error);
    const message = `--watch ${quote(command)}: ${error.message}${lastOutputOf(scanner)}`;
    throw new FailedCommand({ kind: error.kind, message, brief: briefOf(error) }, scanner.abandon());
  });
  return scanner.finish(exitCode);
}

/** How the output of a looped command is shown: as it arrives, or afterwards. */
interface DisplayOptions {
  isStreamed?: boolean;
  asDisplayed?: (output: string) => string;
}

/** Runs a slash command, and scans what it prints. */
export async function scanCommand(ctx: LoopContext, line: string, patterns: Patterns, display: DisplayOptions = {}) {
  const { isStreamed, asDisplayed } = display;
  const diagnostics = new ShellDiagnostics(shellLineOf(line), ctx.session.settings);
  const scanner = new Scanner(line, patterns, diagnostics, ctx.session.masker, asDisplayed);
  const emit = (event: EventBody) => {
    if (event.type === "message") scanner.push(`${event.text}\n`);
    // An error is not passed on here, because the iteration reports it under its own header.
    const isError = event.type === "notice" && event.level === "error";
    if (isStreamed && !isError) ctx.emit(event);
  };
  let brief: string | undefined;
  const onError = (error: unknown) => {
    brief = briefOf(error);
  };
  const outcome = await ctx.dispatch({ ...ctx, emit, onError }, line, {
    // Any other command keeps its two streams in one, and so in their order.
    isCheck: Boolean(patterns.until || patterns.untilOk || patterns.ignore),
    onOutput: (text, stream) => scanner.push(text, stream),
    onReport: diagnostics.onReport,
  });
  if (outcome.status === "failed") {
    const message = isStreamed ? outcome.error : outcome.error + lastOutputOf(scanner);
    throw new FailedCommand({ kind: outcome.cause, message, brief }, scanner.abandon());
  }
  if (ctx.signal.aborted) throw errorOnAbort(scanner, ctx.signal.reason);
  return scanner.finish(outcome.status === "done" ? outcome.exitCode : undefined);
}

/** Returns what to throw for a command that was cut off, as at a deadline. It may have met --fail-on by then. */
function errorOnAbort(scanner: Scanner, reason: unknown): unknown {
  const condition = scanner.abandon();
  return condition ? new FailedCommand(INTERRUPTED, condition) : reason;
}

/** Returns the last lines of output for an error message, as they are the only sign of where a hidden command hung. */
function lastOutputOf(scanner: Scanner): string {
  const tail = scanner.excerpt.slice(-1000).trimEnd().split("\n").slice(-5).join("\n  ");
  return tail && `. Its last output:\n  ${tail}`;
}

/** Prints a finished command's output with the same events as a running one. */
export async function showOutput(ctx: LoopContext, { command, exitCode }: CommandOutput, text: string): Promise<void> {
  if (exitCode !== undefined) ctx.emit({ type: "command_start", command });
  try {
    await showInPieces(ctx, text);
  } finally {
    if (exitCode !== undefined) ctx.emit({ type: "command_end", command, exitCode });
  }
}

/** Prints long text in pieces, so that Ctrl+C works in between and a slow reader is waited for. */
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
