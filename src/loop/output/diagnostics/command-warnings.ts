import { type Context, showNotice } from "../../../chat/context.js";
import { isCannotRunStatus } from "../../../system/process/shell.js";
import { oneLine } from "../../../system/text/plain-text.js";
import { quote } from "../../../system/text/words.js";
import type { LoopContext } from "../../base/context.js";
import type { ConditionOptions } from "../conditions.js";
import type { CommandOutput } from "../scan.js";
import type { ShellDiagnostics } from "./shell-diagnostics.js";

const MAX_WARNINGS = 20;

/** The parts of a command's result that a warning can be about. */
type CommandResult = Pick<CommandOutput, "command" | "exitCode" | "excerpt" | "diagnostics">;

/** Says why a watched or followed command could not run. */
export function describeNotRun({ diagnostics, exitCode, excerpt }: CommandResult): string {
  if (diagnostics.missing.size === 0) return oneLine(excerpt, 200) || `exit status ${exitCode}`;
  return exitCode ? `${notFound(diagnostics)} (exit status ${exitCode})` : notFound(diagnostics);
}

/** Says the same without quoting any of the command, as the shell's own error would. */
export function describeNotRunBriefly({ diagnostics, exitCode }: CommandResult): string {
  if (diagnostics.isMalformed) return "syntax error";
  return diagnostics.missing.size > 0 ? "a program was not found" : `exit status ${exitCode}`;
}

function notFound({ missing }: ShellDiagnostics): string {
  return `${oneLine([...missing].join(", "), 200)}: not found or not executable`;
}

/** Says which program is missing. The shell's own error is used if it names every missing one. */
function describeMissing(diagnostics: ShellDiagnostics, shellError: string): string | undefined {
  const { missing, stageThatCannotRun } = diagnostics;
  if (missing.size > 0)
    return [...missing].every((name) => shellError.includes(name)) ? shellError : notFound(diagnostics);
  if (!stageThatCannotRun) return undefined;
  return (
    shellError ||
    `${stageThatCannotRun.call.program} could not run a program (exit status ${stageThatCannotRun.status})`
  );
}

/**
 * Warns when a command cannot do what the user meant, such as when a program is missing. Each warning is shown once.
 */
export class CommandWarnings {
  private readonly shown = new Set<string>();
  /** The last run's output, if it was only the error about a missing program that --until-ok is waiting for. */
  private knownError?: string;

  constructor(private readonly conditions: ConditionOptions) {}

  /**
   * Warns about a looped command. Its output is on screen already, so only problems that affect a condition are named.
   */
  onLooped(ctx: Context, run: CommandOutput): void {
    const { until, untilOk, failOn } = this.conditions;
    this.knownError = untilOk && isCannotRunStatus(run.exitCode) && run.couldNotRun ? run.excerpt : undefined;
    if (until || untilOk || failOn) this.warn(ctx, "", this.onMissing(run.diagnostics) ?? this.onPipe(run));
  }

  /** Returns a context for the next run that hides `knownError`, so that it is not printed on every tick. */
  withoutRepeat(ctx: LoopContext): LoopContext {
    const { knownError } = this;
    if (!knownError) return ctx;
    const emit: LoopContext["emit"] = (event) => {
      const isRepeat = event.type === "output" && event.text === knownError;
      if (!isRepeat) ctx.emit(event);
    };
    return { ...ctx, emit };
  }

  /** Warns about a watched command. Its output is not shown, so the shell's error is included. */
  onWatched(ctx: Context, run: CommandOutput): void {
    const { diagnostics, exitCode, excerpt, couldNotRun } = run;
    const shellError = couldNotRun ? describeNotRun(run) : diagnostics.shellErrorIn(exitCode, excerpt);
    this.warn(ctx, `--watch ${quote(run.command)}: `, this.onMissing(diagnostics, shellError) ?? shellError);
    this.warn(ctx, "", this.onPipe(run));
  }

  /**
   * Warns if a first look failed that neither the user nor a model will see, as the watch may be seeing only an error.
   */
  onUnseen(ctx: Context, { command, exitCode, excerpt, diagnostics }: CommandOutput): void {
    const [stage] = diagnostics.statuses.nonZeroStages;
    const status = stage?.status ?? exitCode;
    const isExplained = this.shown.size > 0;
    if (!status || !excerpt.trim() || this.conditions.untilOk || isExplained) return;
    const program = stage?.call.program ?? "it";
    this.warn(ctx, `--watch ${quote(command)}: `, `${program} exited with status ${status}: ${excerpt}`);
  }

  onFollowed(ctx: Context, command: string, diagnostics: ShellDiagnostics): void {
    this.warn(ctx, `--follow ${quote(command)}: `, this.onMissing(diagnostics));
  }

  private onMissing(diagnostics: ShellDiagnostics, shellError = ""): string | undefined {
    const problem = describeMissing(diagnostics, shellError);
    if (!problem) return undefined;
    if (this.conditions.untilOk) return `${problem}; --until-ok waits for it`;
    return this.conditions.until ? `${problem}; --until cannot hold without it` : problem;
  }

  /** Says why a condition does not hold although it seems to, or that a pipe may have made it hold. */
  private onPipe({ diagnostics, exitCode, stageAgainstMatch }: CommandOutput): string | undefined {
    const { statuses, isTrustworthy, line } = diagnostics;
    const seemsOk = this.conditions.untilOk && exitCode === 0 && isTrustworthy;
    const stage = seemsOk ? statuses.stageAgainstOk : stageAgainstMatch;
    const option = seemsOk ? "--until-ok" : "--until";
    // The parser names a group or a subshell by its bracket.
    const program = stage && /\w/.test(stage.call.program) ? stage.call.program : "a command";
    if (stage) return `${program} exited with status ${stage.status} in a pipe, so ${option} does not hold`;
    const unreported = seemsOk && !line.includes("pipefail") && statuses.unreportedCall;
    return unreported ? `if ${unreported.program} fails, this shell hides that from --until-ok` : undefined;
  }

  private warn(ctx: Context, subject: string, warning: string | undefined): void {
    const text = warning && subject + oneLine(warning, 300);
    if (!text || this.shown.has(text) || this.shown.size >= MAX_WARNINGS) return;
    this.shown.add(text);
    showNotice(ctx, "warning", text);
  }
}
