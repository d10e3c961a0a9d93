import { type Context, showNotice } from "../../../chat/context.js";
import { isCannotRunStatus } from "../../../system/process/shell.js";
import { oneLine } from "../../../system/text/plain-text.js";
import { quote } from "../../../system/text/words.js";
import type { LoopContext } from "../../context.js";
import type { ConditionOptions } from "../conditions.js";
import type { CommandOutput } from "../scan.js";
import { isNegated, pipelinesOf } from "./calls.js";
import type { ShellDiagnostics } from "./shell-diagnostics.js";

const MAX_WARNINGS = 20;

/** A run of a command, as far as there can be something to say of it. */
type CommandResult = Pick<CommandOutput, "command" | "exitCode" | "excerpt" | "diagnostics">;

/** Why a command that is watched or followed could not run. */
export function describeNotRun({ diagnostics, exitCode, excerpt }: CommandResult): string {
  if (diagnostics.missing.size === 0) return oneLine(excerpt, 200) || `exit status ${exitCode}`;
  return exitCode ? `${notFound(diagnostics)} (exit status ${exitCode})` : notFound(diagnostics);
}

function notFound({ missing }: ShellDiagnostics): string {
  return `${oneLine([...missing].join(", "), 200)}: not found or not executable`;
}

/** In the shell's `words`, if they name what is missing. */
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

function describeHidden(diagnostics: ShellDiagnostics): string | undefined {
  // A negated pipe is meant to fail.
  const pipes = pipelinesOf(diagnostics.calls).filter(([first, second]) => first && second && !isNegated(first));
  const failed = diagnostics.failedStages().find(({ call }) => pipes.flat().includes(call));
  if (failed) return `${failed.call.program} exited with status ${failed.status}, but a pipe hides that`;
  // The shell tells only of the last pipeline.
  const [unseen] = pipes.find(([first]) => first !== diagnostics.lastPipe[0]?.call) ?? [];
  return unseen && `if ${unseen.program} fails, a pipe hides that`;
}

/** Tells the user what keeps a command from meaning what it says: once in a loop's life, however many ticks find it. */
export class CommandWarnings {
  private readonly shown = new Set<string>();
  /** All that the last run printed, if it only lacked the program that --until-ok waits for. */
  private knownError?: string;

  constructor(private readonly conditions: ConditionOptions) {}

  /** Its output is on screen, so only what bears on a condition is said. */
  onLooped(ctx: Context, run: CommandOutput): void {
    const { until, untilOk, failOn } = this.conditions;
    this.knownError = untilOk && isCannotRunStatus(run.exitCode) && run.couldNotRun ? run.excerpt : undefined;
    if (until || untilOk || failOn) this.warn(ctx, "", this.onMissing(run.diagnostics) ?? this.onPipe(run));
  }

  /** For the next run of a looped command. */
  withoutRepeat(ctx: LoopContext): LoopContext {
    const { knownError } = this;
    if (!knownError) return ctx;
    const emit: LoopContext["emit"] = (event) => {
      const isRepeat = event.type === "output" && event.text === knownError;
      if (!isRepeat) ctx.emit(event);
    };
    return { ...ctx, emit };
  }

  /** Its output is not shown, so the shell's words are passed on too. */
  onWatched(ctx: Context, run: CommandOutput): void {
    const { diagnostics, exitCode, excerpt, couldNotRun } = run;
    const shellError = couldNotRun ? describeNotRun(run) : diagnostics.shellErrorIn(exitCode, excerpt);
    this.warn(ctx, `--watch ${quote(run.command)}: `, this.onMissing(diagnostics, shellError) ?? shellError);
    this.warn(ctx, "", this.onPipe(run));
  }

  /** For a first look that neither a person nor a model will see. If it only complains, the watch is blind. */
  onUnseen(ctx: Context, { command, exitCode, excerpt, diagnostics }: CommandOutput): void {
    const [stage] = diagnostics.failedStages();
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

  private onPipe({ diagnostics, exitCode }: CommandResult): string | undefined {
    const hasSucceeded = this.conditions.untilOk && exitCode === 0 && diagnostics.isTrustworthy;
    const hidden = hasSucceeded && !diagnostics.line.includes("pipefail") && describeHidden(diagnostics);
    return hidden ? `${hidden} from --until-ok. To count it, start the line with: set -o pipefail;` : undefined;
  }

  private warn(ctx: Context, subject: string, warning: string | undefined): void {
    const text = warning && subject + oneLine(warning, 300);
    if (!text || this.shown.has(text) || this.shown.size >= MAX_WARNINGS) return;
    this.shown.add(text);
    showNotice(ctx, "warning", text);
  }
}
