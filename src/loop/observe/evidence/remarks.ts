import { type Context, showNotice } from "../../../chat/context.js";
import { isCannotRunStatus } from "../../../system/process/shell.js";
import { oneLine } from "../../../system/text/plain-text.js";
import { quote } from "../../../system/text/words.js";
import type { LoopContext } from "../../context.js";
import type { Tests } from "../conditions.js";
import type { Snapshot } from "../scan.js";
import { isNegated, pipelinesOf } from "./calls.js";
import type { Evidence } from "./evidence.js";

const MOST_REMARKS = 20;

/** A run of a command, as far as there can be something to say of it. */
type Run = Pick<Snapshot, "command" | "exitCode" | "excerpt" | "evidence">;

/** Why a command that is watched or followed could not run. */
export function describeNotRun({ evidence, exitCode, excerpt }: Run): string {
  if (evidence.missing.size === 0) return oneLine(excerpt, 200) || `exit status ${exitCode}`;
  return exitCode ? `${notFound(evidence)} (exit status ${exitCode})` : notFound(evidence);
}

function notFound({ missing }: Evidence): string {
  return `${oneLine([...missing].join(", "), 200)}: not found or not executable`;
}

/** In the shell's `words`, if they name what is missing. */
function describeLack(evidence: Evidence, words: string): string | undefined {
  const { missing, lackingStage } = evidence;
  if (missing.size > 0) return [...missing].every((name) => words.includes(name)) ? words : notFound(evidence);
  if (!lackingStage) return undefined;
  return words || `${lackingStage.call.program} could not run a program (exit status ${lackingStage.status})`;
}

function describeHidden(evidence: Evidence): string | undefined {
  // A negated pipe is meant to fail.
  const pipes = pipelinesOf(evidence.calls).filter(([first, second]) => first && second && !isNegated(first));
  const failed = evidence.failedStages().find(({ call }) => pipes.flat().includes(call));
  if (failed) return `${failed.call.program} exited with status ${failed.status}, but a pipe hides that`;
  // The shell tells only of the last pipeline.
  const [unseen] = pipes.find(([first]) => first !== evidence.lastPipe[0]?.call) ?? [];
  return unseen && `if ${unseen.program} fails, a pipe hides that`;
}

/** Tells the user what keeps a command from meaning what it says: once in a loop's life, however many ticks find it. */
export class Remarks {
  private readonly said = new Set<string>();
  /** All that the last run printed, if it only lacked the program that --until-ok waits for. */
  private knownComplaint?: string;

  constructor(private readonly tests: Tests) {}

  /** Its output is on screen, so only what bears on a condition is said. */
  onLooped(ctx: Context, run: Snapshot): void {
    const { until, untilOk, failOn } = this.tests;
    this.knownComplaint = untilOk && isCannotRunStatus(run.exitCode) && run.couldNotRun ? run.excerpt : undefined;
    if (until || untilOk || failOn) this.warn(ctx, "", this.onMissing(run.evidence) ?? this.onPipe(run));
  }

  /** For the next run of a looped command. */
  withoutRepeat(ctx: LoopContext): LoopContext {
    const { knownComplaint } = this;
    if (!knownComplaint) return ctx;
    const emit: LoopContext["emit"] = (event) => {
      const isRepeat = event.type === "output" && event.text === knownComplaint;
      if (!isRepeat) ctx.emit(event);
    };
    return { ...ctx, emit };
  }

  /** Its output is not shown, so the shell's words are passed on too. */
  onWatched(ctx: Context, run: Snapshot): void {
    const { evidence, exitCode, excerpt, couldNotRun } = run;
    const words = couldNotRun ? describeNotRun(run) : evidence.shellsWords(exitCode, excerpt);
    this.warn(ctx, `--watch ${quote(run.command)}: `, this.onMissing(evidence, words) ?? words);
    this.warn(ctx, "", this.onPipe(run));
  }

  /** For a first look that neither a person nor a model will see. If it only complains, the watch is blind. */
  onUnseen(ctx: Context, { command, exitCode, excerpt, evidence }: Snapshot): void {
    const [stage] = evidence.failedStages();
    const status = stage?.status ?? exitCode;
    const isExplained = this.said.size > 0;
    if (!status || !excerpt.trim() || this.tests.untilOk || isExplained) return;
    const program = stage?.call.program ?? "it";
    this.warn(ctx, `--watch ${quote(command)}: `, `${program} exited with status ${status}: ${excerpt}`);
  }

  onFollowed(ctx: Context, command: string, evidence: Evidence): void {
    this.warn(ctx, `--follow ${quote(command)}: `, this.onMissing(evidence));
  }

  private onMissing(evidence: Evidence, words = ""): string | undefined {
    const problem = describeLack(evidence, words);
    if (!problem) return undefined;
    if (this.tests.untilOk) return `${problem}; --until-ok waits for it`;
    return this.tests.until ? `${problem}; --until cannot hold without it` : problem;
  }

  private onPipe({ evidence, exitCode }: Run): string | undefined {
    const hasHeld = this.tests.untilOk && exitCode === 0 && evidence.isSound;
    const hidden = hasHeld && !evidence.line.includes("pipefail") && describeHidden(evidence);
    return hidden ? `${hidden} from --until-ok. To count it, start the line with: set -o pipefail;` : undefined;
  }

  private warn(ctx: Context, subject: string, remark: string | undefined): void {
    const text = remark && subject + oneLine(remark, 300);
    if (!text || this.said.has(text) || this.said.size >= MOST_REMARKS) return;
    this.said.add(text);
    showNotice(ctx, "warning", text);
  }
}
