import { type Call, callsIn, isNegated, pipelinesOf } from "../../../system/process/calls.js";
import {
  BROKEN_PIPE,
  hasLostReader,
  hasStageFailed,
  hiddenStagesOf,
  isFailure,
  isTest,
  type Stage,
} from "./failure.js";

/** Stands for a stage that the rough parser could not tell apart, such as a group in braces. */
const UNKNOWN_CALL: Call = { words: [], program: "a command", isNested: false, next: "" };

/** Collects the exit statuses of a line's commands as the shell reports them, and judges them. */
export class Statuses {
  /** The stages of the last pipeline, if the line ended in a pipe. */
  lastPipe: Stage[] = [];
  /** The latest statuses of the pipelines before the last, single commands included. */
  private readonly earlier = new Map<Call[], Stage[]>();
  private readonly pipelines: Call[][];
  private readonly stderr = { isWritten: false, namesBrokenPipe: false };
  private readonly programsRun: (string | undefined)[] = [];

  constructor(calls: Call[]) {
    this.pipelines = pipelinesOf(calls);
  }

  onStderr(text: string): void {
    this.stderr.isWritten = true;
    this.stderr.namesBrokenPipe ||= BROKEN_PIPE.test(text);
  }

  /** Called as `command` starts, with the statuses of the pipeline that has just ended. */
  onStep(statuses: number[], command: string): void {
    const pipeline = this.pipelineThatRan(statuses.length);
    if (pipeline) this.earlier.set(pipeline, stagesOf(statuses, pipeline));
    this.programsRun.push(callsIn(command).at(-1)?.program);
  }

  onEnd(statuses: number[], command: string): void {
    if (statuses.length < 2) return;
    const lastProgram = callsIn(command).at(-1)?.program;
    const candidates = this.pipelines.filter(({ length }) => length === statuses.length);
    const byLastProgram = candidates.findLast((calls) => calls.at(-1)?.program === lastProgram);
    const pipeline = this.pipelineThatRan(statuses.length) ?? byLastProgram ?? candidates.at(-1);
    this.lastPipe = stagesOf(statuses, pipeline);
  }

  /** The stages of the last pipeline that exited non-zero by themselves. */
  get nonZeroStages(): Stage[] {
    return this.lastPipe.filter((stage) => stage.status !== 0 && !hasLostReader(stage, this.stderr));
  }

  /** Whether the line or any command in it has failed, so that its stderr may be an error message. */
  hasFailure(exitCode = 0): boolean {
    const hasFailed = (stage: Stage) => hasStageFailed(stage, this.stderr) && !hasLostReader(stage, this.stderr);
    return isFailure(exitCode, this.stderr) || this.reported.flat().some(hasFailed);
  }

  /** Whether the line as a whole has failed. A command whose failure the line has dealt with does not count. */
  hasLineFailed(exitCode = 0): boolean {
    if (this.failedStage) return true;
    const last = this.lastPipe.at(-1);
    return last?.status === exitCode ? hasStageFailed(last, this.stderr) : isFailure(exitCode, this.stderr);
  }

  /** A stage that has failed, so that what its pipe printed means nothing. */
  get failedStage(): Stage | undefined {
    const pipes = this.reported.filter((stages) => !this.hasFallenBack(stages));
    const hidden = pipes.flatMap((stages) => hiddenStagesOf(stages, this.stderr));
    return hidden.find((stage) => hasStageFailed(stage, this.stderr));
  }

  /** A stage that exited non-zero, in a pipe on which the line's exit status of 0 rests. */
  get stageAgainstOk(): Stage | undefined {
    const chained = [...this.earlier.values()].filter(countsForExitStatus);
    const succeeded = [...chained, this.lastPipe].filter((stages) => stages.at(-1)?.status === 0);
    return succeeded.flatMap((stages) => hiddenStagesOf(stages, this.stderr))[0];
  }

  /** The first command of a pipe that could hide a failure, in a shell that reports too little to tell. */
  get unreportedCall(): Call | undefined {
    const reportedFirsts = this.reported.map((stages) => stages[0]?.call);
    const mayHide = (calls: Call[]) => calls.length > 1 && !isTest(calls.at(-1) as Call);
    const firsts = this.pipelines.filter(mayHide).map(([first]) => first as Call);
    return firsts.find((first) => !reportedFirsts.includes(first) && !isNegated(first));
  }

  /** The stages of every pipeline that the shell has reported on. */
  private get reported(): Stage[][] {
    return [...this.earlier.values(), this.lastPipe];
  }

  /** Returns the pipeline whose programs are the last `length` that have started. Of twins, it is the next one. */
  private pipelineThatRan(length: number): Call[] | undefined {
    const programs = this.programsRun.slice(-length);
    const fits = (calls: Call[]) =>
      calls.length === length && calls.every(({ program }, at) => program === programs[at]);
    const candidates = this.pipelines.filter(fits);
    return candidates.find((calls) => !this.earlier.has(calls)) ?? candidates.at(-1);
  }

  /** Whether a command after `||` has taken the pipe's place. `true` only hides its status. */
  private hasFallenBack(stages: Stage[]): boolean {
    const last = stages.at(-1);
    const index = this.pipelines.findIndex((calls) => calls.at(-1) === last?.call);
    const fallback = this.pipelines[index + 1]?.[0]?.program ?? "";
    return last?.call.next === "||" && last.status !== 0 && !["true", ":"].includes(fallback);
  }
}

function stagesOf(statuses: number[], calls: Call[] = []): Stage[] {
  const programs = calls.map(({ program }) => program);
  return statuses.map((status, index) => ({
    call: calls[index] ?? UNKNOWN_CALL,
    status,
    readers: programs.slice(index + 1),
  }));
}

/** Whether the line's exit status depends on a pipeline, because `&&` or nothing follows it. */
function countsForExitStatus(stages: Stage[]): boolean {
  const next = stages.at(-1)?.call.next;
  return !next || next === "&&";
}
