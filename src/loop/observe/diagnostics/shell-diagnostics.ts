import { resolve } from "node:path";
import type { Env } from "../../../system/folders.js";
import { findProgram, isCannotRunStatus, isProgram, type ShellReport } from "../../../system/process/shell.js";
import { type Call, callsIn, pipelinesOf } from "./calls.js";
import {
  hidesMissingProgram,
  isOptional,
  SHELL_OR_WRAPPER_ERROR,
  SHELL_PREFIX,
  saysCannotRun,
  tokensOf,
} from "./missing.js";
import { isErrorOfCall, namesIn } from "./quoted-arguments.js";

const MAX_MISSING_PROGRAMS = 20;
/** A reader that has seen enough ends its writer with SIGPIPE, which is no failure. */
const SIGPIPE_STATUS = 141;

export interface Stage {
  call: Call;
  status: number;
}

/** What is known of one run of a command line, other than its output, and so what a verdict may rest on. */
export class ShellDiagnostics {
  isMalformed = false;
  /** The programs that the line needed and did not find. One that it can do without is not among them. */
  readonly missing = new Set<string>();
  readonly calls: Call[];
  /** The pipeline that ran last, if the line ended in one. */
  lastPipe: Stage[] = [];
  private lastCall?: Call;

  constructor(
    readonly line: string,
    private readonly settings: { cwd: string; env: Env },
  ) {
    this.calls = callsIn(line);
  }

  readonly onReport = (report: ShellReport): void => {
    if (report.kind === "syntax") this.isMalformed = true;
    if (report.kind === "missing") this.noteMissing(report.name);
    if (report.kind === "end") this.noteEnd(report.statuses, report.command);
  };

  /** Bash reports neither a path nor a wrapper's program, and other shells report nothing, but they all say it. */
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

  /** A success is not believed while the line is broken, whatever it printed. */
  get isTrustworthy(): boolean {
    return !this.isMalformed && this.missing.size === 0 && !this.stageThatCannotRun;
  }

  /** It is installed, but could not start, or could not start something of its own. */
  get stageThatCannotRun(): Stage | undefined {
    return this.lastPipe.find(({ status }) => isCannotRunStatus(status));
  }

  /** False if it ran and then lacked something. */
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

  failedStages(): Stage[] {
    return this.lastPipe.filter(({ status }) => status !== 0 && status !== SIGPIPE_STATUS);
  }

  /** All that an error could repeat of the line. */
  names(): string[] {
    return [...new Set(this.calls.flatMap((call) => namesIn(call, this.settings.env)))];
  }

  /** Whether a line of output holds `name` only as part of an error. `exitCode` is undefined while the command runs. */
  isErrorAbout(outputLine: string, name: string, exitCode?: number): boolean {
    if (!outputLine.includes(name)) return false;
    const failed = this.failedCalls(exitCode);
    const givenTo = this.calls.filter((call) => namesIn(call, this.settings.env).includes(name));
    return givenTo.some((call) => isErrorOfCall(call, name, outputLine, failed.includes(call)));
  }

  /** What a shell said against a part of this line, or of a script in it. */
  shellErrorIn(exitCode: number | undefined, output: string): string | undefined {
    const lines = output.trimEnd().split("\n");
    const words = new Set(this.calls.flatMap((call) => call.words));
    const namesAWord = (outputLine: string) =>
      tokensOf(outputLine.replace(SHELL_PREFIX, "")).some((token) => words.has(token));
    const aboutLine = lines.find((outputLine) => SHELL_PREFIX.test(outputLine) && namesAWord(outputLine));
    return aboutLine ?? (isCannotRunStatus(exitCode) ? lines.at(-1) : undefined);
  }

  private failedCalls(exitCode: number | undefined): Call[] {
    if (this.lastPipe.length > 0) return this.failedStages().map(({ call }) => call);
    // A status does not say which of them failed.
    if (exitCode) return this.calls;
    // A fallback runs only after a failure.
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
    if (statuses.length < 2) return;
    const stages = pipelinesOf(this.calls).findLast(({ length }) => length === statuses.length) ?? [];
    this.lastPipe = stages.map((call, index) => ({ call, status: statuses[index] ?? 0 }));
    for (const { call, status } of this.lastPipe) {
      const isNamed = !call.program.includes("$");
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
