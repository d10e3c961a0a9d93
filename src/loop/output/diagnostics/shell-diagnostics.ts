import { resolve } from "node:path";
import type { Env } from "../../../system/folders.js";
import { type Call, callsIn, pipelinesOf } from "../../../system/process/calls.js";
import { findProgram, isProgram } from "../../../system/process/find-program.js";
import { isCannotRunStatus, type ShellReport } from "../../../system/process/shell.js";
import { isTest, type Stage } from "./failure.js";
import {
  hidesMissingProgram,
  isOptional,
  SHELL_OR_WRAPPER_ERROR,
  SHELL_PREFIX,
  saysCannotRun,
  tokensOf,
} from "./missing.js";
import { isErrorOfCall, namesIn } from "./quoted-arguments.js";
import { Statuses } from "./statuses.js";

const MAX_MISSING_PROGRAMS = 20;

/**
 * Collects what the shell reports about one run of a line, such as missing programs, to decide whether to trust its
 * output.
 */
export class ShellDiagnostics {
  isMalformed = false;
  /** The programs that the line needed and did not find. A program that has a fallback is not listed. */
  readonly missing = new Set<string>();
  readonly calls: Call[];
  readonly statuses: Statuses;
  private lastCall?: Call;

  constructor(
    readonly line: string,
    private readonly settings: { cwd: string; env: Env },
  ) {
    this.calls = callsIn(line);
    this.statuses = new Statuses(this.calls);
  }

  readonly onReport = (report: ShellReport): void => {
    if (report.kind === "syntax") this.isMalformed = true;
    if (report.kind === "missing") this.noteMissing(report.name);
    if (report.kind === "step") this.statuses.onStep(report.statuses, report.command);
    if (report.kind === "end") this.noteEnd(report.statuses, report.command);
  };

  /**
   * Finds missing programs in the output, because bash does not report a missing path or a wrapper's program, and other
   * shells report nothing.
   */
  read(output: string): void {
    for (const [outputLine] of output.matchAll(SHELL_OR_WRAPPER_ERROR)) {
      const refused = this.callThatCannotRun(outputLine);
      if (refused) this.noteMissing(refused.program);
    }
  }

  withoutCannotRunErrors(output: string): string {
    return output.replace(SHELL_OR_WRAPPER_ERROR, (outputLine) =>
      this.callThatCannotRun(outputLine) ? "" : outputLine,
    );
  }

  /**
   * Whether a success can be believed. It cannot if the line has a syntax error or lacks a program, whatever it
   * printed.
   */
  get isTrustworthy(): boolean {
    return !this.isMalformed && this.missing.size === 0 && !this.stageThatCannotRun;
  }

  /**
   * A stage of the last pipeline that exited with status 126 or 127, which means that it could not run some program.
   */
  get stageThatCannotRun(): Stage | undefined {
    return this.statuses.lastPipe.find(({ status }) => isCannotRunStatus(status));
  }

  /** Whether the line could not do its job at all. This is false if it did some work and only then lacked a program. */
  couldNotRun(exitCode: number | undefined, output: string): boolean {
    const missing = [...this.missing];
    const isHidden = (name: string) => {
      const calls = this.callsOf(name);
      return calls.length === 0 || calls.some(hidesMissingProgram);
    };
    if (this.isMalformed || missing.some(isHidden)) return true;
    const hasOneLine = !output.trim().includes("\n");
    return isCannotRunStatus(exitCode) && (missing.length > 0 || hasOneLine);
  }

  /** Whether any command of the line has failed. In a shell that reports little, a fallback that has run shows that. */
  hasFailure(exitCode: number | undefined): boolean {
    return this.statuses.hasFailure(exitCode) || this.callsBeforeFallback().some((call) => !isTest(call));
  }

  /** Returns every part of the line that an error message could quote. */
  names(): string[] {
    return [...new Set(this.calls.flatMap((call) => namesIn(call, this.settings.env)))];
  }

  /**
   * Whether a line of output contains `name` only as part of an error. `exitCode` is undefined while the command runs.
   */
  isErrorAbout(outputLine: string, name: string, exitCode?: number): boolean {
    if (!outputLine.includes(name)) return false;
    const failed = this.failedCalls(exitCode);
    const givenTo = this.calls.filter((call) => namesIn(call, this.settings.env).includes(name));
    return givenTo.some((call) => isErrorOfCall(call, name, outputLine, failed.includes(call)));
  }

  /** Returns the shell's error about a word of this line, or about a script that the line ran. */
  shellErrorIn(exitCode: number | undefined, output: string): string | undefined {
    const lines = output.trimEnd().split("\n");
    const words = new Set(this.calls.flatMap((call) => call.words));
    const namesAWord = (outputLine: string) =>
      tokensOf(outputLine.replace(SHELL_PREFIX, "")).some((token) => words.has(token));
    const aboutLine = lines.find((outputLine) => SHELL_PREFIX.test(outputLine) && namesAWord(outputLine));
    return aboutLine ?? (isCannotRunStatus(exitCode) ? lines.at(-1) : undefined);
  }

  private failedCalls(exitCode: number | undefined): Call[] {
    if (this.statuses.lastPipe.length > 0) return this.statuses.nonZeroStages.map(({ call }) => call);
    // The line's exit status does not say which call failed, so any of them may have.
    return exitCode ? this.calls : this.callsBeforeFallback();
  }

  /** If the last call came after `||`, the pipeline before it must have exited non-zero. */
  private callsBeforeFallback(): Call[] {
    const pipelines = pipelinesOf(this.calls);
    const before = pipelines[pipelines.findIndex(([first]) => first && first === this.lastCall) - 1] ?? [];
    return before.at(-1)?.next === "||" ? before : [];
  }

  private callThatCannotRun(outputLine: string): Call | undefined {
    return this.calls.find(({ program }) => saysCannotRun(program, outputLine, this.settings.env));
  }

  private noteEnd(statuses: number[], command: string): void {
    const shutDown = callsIn(command).at(-1)?.words.join(" ");
    this.lastCall = this.calls.findLast(({ words }) => words.join(" ") === shutDown);
    this.statuses.onEnd(statuses, command);
    for (const { call, status } of this.statuses.lastPipe) {
      const isNamed = call.words.length > 0 && !call.program.includes("$");
      if (isCannotRunStatus(status) && isNamed && !this.isInstalled(call.program)) this.noteMissing(call.program);
    }
  }

  private noteMissing(name: string): void {
    if (this.missing.size >= MAX_MISSING_PROGRAMS) return;
    const calls = this.callsOf(name);
    const isNeeded = calls.length === 0 || calls.some((call) => !isOptional(call, this.calls, this.line));
    if (isNeeded) this.missing.add(name);
  }

  private isInstalled(program: string): boolean {
    const { cwd, env } = this.settings;
    return program.includes("/") ? isProgram(resolve(cwd, program)) : findProgram(program, env) !== undefined;
  }

  private callsOf(name: string): Call[] {
    return this.calls.filter(({ program }) => program === name);
  }
}
