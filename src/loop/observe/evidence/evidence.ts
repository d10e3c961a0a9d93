import { basename, resolve } from "node:path";
import type { Env } from "../../../system/folders.js";
import { findProgram, isMissingStatus, isProgram, type ShellReport } from "../../../system/process/shell.js";
import { type Call, callsIn, feedsPipe, pipelinesOf, WRAPPERS } from "./calls.js";

const MOST_MISSING = 20;
/** A reader that has seen enough ends its writer with SIGPIPE, which is no failure. */
const SIGPIPE_STATUS = 141;
/** Only the start of such a line is the same in every locale. */
const BY_A_SHELL = /^(?:\/bin\/)?(?:ba|da)?sh: /;
const BY_A_SHELL_OR_WRAPPER = new RegExp(`(?:${BY_A_SHELL.source}|^(?:${WRAPPERS.join("|")}): ).{1,1000}`, "gm");

const tokensOf = (text: string) => text.split(/[\s:'"‘’“”„«»]+/);

/** What is known of one run of a command line, other than its output, and so what a verdict may rest on. */
export class Evidence {
  isMalformed = false;
  /** The programs that the line needed and did not find. One that it can do without is not among them. */
  readonly missing = new Set<string>();
  private readonly calls: Call[];
  private pipeStatuses: number[] = [];

  constructor(
    private readonly line: string,
    private readonly place: { cwd: string; env: Env },
  ) {
    this.calls = callsIn(line);
  }

  readonly hear = (report: ShellReport): void => {
    if (report.kind === "syntax") this.isMalformed = true;
    if (report.kind === "pipe") this.notePipe(report.statuses);
    if (report.kind === "missing") this.noteMissing(report.name);
  };

  /** Bash reports neither a path nor a wrapper's program, and other shells report nothing, but they all say it. */
  read(output: string): void {
    for (const [said] of output.matchAll(BY_A_SHELL_OR_WRAPPER)) {
      const refused = this.calls.find(({ program }) => this.isRefusalOf(program, said));
      if (refused) this.noteMissing(refused.program);
    }
  }

  /** A success is not believed while the line is broken, whatever it printed. */
  get isSound(): boolean {
    return !this.isMalformed && this.missing.size === 0;
  }

  /** False if it ran and then lacked something. */
  couldNotRun(exitCode: number | undefined, output: string): boolean {
    const missing = [...this.missing];
    if (this.isMalformed || missing.some((name) => this.isSilenceAnAnswer(name))) return true;
    const saidNothingElse = !output.trim().includes("\n");
    return isMissingStatus(exitCode) && (missing.length > 0 || saidNothingElse);
  }

  /** The stages of the last pipeline that failed. */
  failedStages(): { call: Call; status: number }[] {
    const { pipeStatuses } = this;
    if (pipeStatuses.length < 2) return [];
    const stages = pipelinesOf(this.calls).findLast(({ length }) => length === pipeStatuses.length) ?? [];
    const results = stages.map((call, at) => ({ call, status: pipeStatuses[at] ?? 0 }));
    return results.filter(({ status }) => status !== 0 && status !== SIGPIPE_STATUS);
  }

  /** All that an error could repeat of the line. */
  names(): string[] {
    return [...new Set(this.calls.flatMap(namesIn))];
  }

  /**
   * Whether a line of output holds `name` only because a program complains of what it was given: that program
   * failed, or the line has the form `program: … name: reason`. `exitCode` is undefined while the command runs.
   */
  isComplaint(said: string, name: string, exitCode?: number): boolean {
    const at = said.indexOf(name);
    if (at < 0) return false;
    if (this.failedCalls(exitCode).some((call) => namesIn(call).includes(name))) return true;
    const isSetOff = /^[^\w .,/-]/.test(said.slice(at + name.length));
    return isSetOff && (BY_A_SHELL.test(said) || this.calls.some((call) => speaksOf(call, name, said)));
  }

  /** What a shell said against a part of this line, or of a script in it. */
  shellsWords(exitCode: number | undefined, output: string): string | undefined {
    const lines = output.trimEnd().split("\n");
    const words = new Set(this.calls.flatMap((call) => call.words));
    const isAboutIt = (said: string) =>
      BY_A_SHELL.test(said) &&
      tokensOf(said)
        .slice(1)
        .some((one) => words.has(one));
    return lines.find(isAboutIt) ?? (isMissingStatus(exitCode) ? lines.at(-1) : undefined);
  }

  private failedCalls(exitCode: number | undefined): Call[] {
    if (this.pipeStatuses.length > 1) return this.failedStages().map(({ call }) => call);
    // The status does not say which of them failed, but these two print their arguments on purpose.
    return exitCode ? this.calls.filter(({ program }) => program !== "echo" && program !== "printf") : [];
  }

  private isRefusalOf(program: string, said: string): boolean {
    if (!program || !tokensOf(said).includes(program)) return false;
    if (program.includes("/")) return said.includes(`${program}: `) || !BY_A_SHELL.test(said);
    // A built-in is on no PATH either. The shells that need this have only English.
    const isNotFound = [`${program}: not found`, `${program}: command not found`].some((end) => said.endsWith(end));
    return (isNotFound || !BY_A_SHELL.test(said)) && !this.isInstalled(program);
  }

  private isInstalled(program: string): boolean {
    const { cwd, env } = this.place;
    return program.includes("/") ? isProgram(resolve(cwd, program)) : findProgram(program, env) !== undefined;
  }

  private notePipe(statuses: number[]): void {
    this.pipeStatuses = statuses;
    for (const { call, status } of this.failedStages()) {
      // A script passes such a status on from its last command.
      if (isMissingStatus(status) && !this.isInstalled(call.program)) this.noteMissing(call.program);
    }
  }

  private noteMissing(name: string): void {
    if (this.missing.size >= MOST_MISSING) return;
    const calls = this.callsOf(name);
    const isOptional = calls.length > 0 && calls.every((call) => hasFallback(call) || this.goesNowhere(call));
    if (!isOptional) this.missing.add(name);
  }

  /** As in `v=$(program); …` where nothing reads `v` or the status. */
  private goesNowhere(call: Call): boolean {
    const { words, next } = this.calls[this.calls.indexOf(call) + 1] ?? call;
    const variable = /^(\w+)=\$\(\)$/.exec(words.join(" "))?.[1];
    const mentions = this.line.split(/\W+/).filter((word) => word === variable);
    return call.isNested && mentions.length === 1 && next === ";" && !this.line.includes("$?");
  }

  /** In a pipe, a substitution or a negation, or called in a way that cannot be seen. */
  private isSilenceAnAnswer(name: string): boolean {
    const calls = this.callsOf(name);
    return calls.length === 0 || calls.some((call) => call.isNested || feedsPipe(call) || isNegated(call));
  }

  private callsOf(name: string): Call[] {
    return this.calls.filter(({ program }) => program === name);
  }
}

const isNegated = ({ words, program }: Call) => words.slice(0, words.indexOf(program)).includes("!");

const hasFallback = (call: Call) => call.next === "||" && !isNegated(call);

/** A call's words, and the values in those like `--file=a`, as an error would write them. */
function namesIn({ words }: Call): string[] {
  const names = words.flatMap((word) => [word, word.slice(word.indexOf("=") + 1)]);
  return names.map((name) => name.replace(/^[.~]\//, "")).filter(Boolean);
}

function speaksOf(call: Call, name: string, said: string): boolean {
  const speaker = basename(said.slice(0, Math.max(0, said.indexOf(": "))));
  return speaker === basename(call.program) && speaker !== basename(name) && namesIn(call).includes(name);
}
