import { usageError } from "../failure.js";
import type { Env } from "../folders.js";
import { formatLimit, LIMITS } from "../limits.js";
import { findProgram } from "./find-program.js";
import { lineBufferingFor } from "./line-buffering.js";
import { bashSetUp, MERGE_STDERR, shSetUp } from "./set-up.js";

const SH = "/bin/sh";

/**
 * What the shell reports about a line, apart from its output. `end` has the statuses and last command of the last
 * pipeline. `step` has a command that starts, and the statuses of the pipeline before it.
 */
export type ShellReport =
  | { kind: "missing"; name: string }
  | { kind: "end" | "step"; statuses: number[]; command: string }
  | { kind: "syntax" };

interface ShellOptions {
  isReporting: boolean;
  isCheck: boolean;
  isLineBuffered?: boolean;
}

export interface SpawnSpec {
  file: string;
  args: string[];
  env: Env;
  argv0?: string;
}

/** 126 and 127 are the shell's statuses for "not executable" and "not found". */
export const isCannotRunStatus = (exitCode: number | undefined): boolean => exitCode === 126 || exitCode === 127;

export function checkCommandLength(line: string): void {
  if (Buffer.byteLength(line) <= LIMITS.command) return;
  throw usageError(
    `the command is longer than the limit of ${formatLimit(LIMITS.command)}. Put it in a file, and run that.`,
  );
}

/** Runs lines in bash, which is what people type, and in /bin/sh only where there is none. */
export class Shell {
  private bash?: string;

  constructor(private readonly env: Env) {}

  async spawnSpecFor(line: string, options: ShellOptions): Promise<SpawnSpec> {
    checkCommandLength(line);
    if (!options.isLineBuffered) return this.shellFor(line, options);
    const buffering = lineBufferingFor(line, this.env);
    const shell = await this.shellFor(line, options, buffering.setUp);
    const env = { ...shell.env, ...buffering.env };
    if (!buffering.stdbuf) return { ...shell, env };
    // The last argument is the name by which the shell calls itself in errors.
    return { file: buffering.stdbuf, args: ["-oL", shell.file, ...shell.args, shell.argv0 ?? shell.file], env };
  }

  private async shellFor(line: string, { isReporting, isCheck }: ShellOptions, moreSetUp = ""): Promise<SpawnSpec> {
    this.bash ??= findProgram("bash", this.env);
    const { bash } = this;
    if (!bash) {
      const { refuseBashOnlySyntax } = await import("./bash-only.js");
      refuseBashOnlySyntax(line, SH);
      return {
        file: SH,
        args: ["-c", `${isReporting ? shSetUp(line, isCheck) : MERGE_STDERR}; ${moreSetUp}${line}`],
        env: this.env,
      };
    }
    const env = isReporting ? { ...this.env, LOOPCHAT_SETUP: bashSetUp(line, isCheck) } : this.env;
    // The set-up goes on the same line as the user's text, so that line numbers in errors are right.
    const setUp = isReporting ? 'eval "$LOOPCHAT_SETUP"' : MERGE_STDERR;
    return { file: bash, argv0: "bash", args: ["--norc", "-c", `${setUp}; ${moreSetUp}${line}`], env };
  }
}

/** Parses what the shell writes to the descriptor for reports. */
export class ReportReader {
  private hasParsed = false;
  private unfinished = "";

  constructor(private readonly onReport: (report: ShellReport) => void) {}

  push(chunk: string): void {
    const lines = (this.unfinished + chunk).split("\n");
    this.unfinished = lines.pop() ?? "";
    for (const line of lines) {
      const [kind, ...words] = line.split(" ");
      if (kind === "parsed") this.hasParsed = true;
      if (kind === "missing") this.onReport({ kind, name: words.join(" ") });
      if (kind === "end" || kind === "step") this.onReport(statusesOf(kind, words));
    }
  }

  /** Reports a syntax error if the set-up never ran, because a shell parses a whole line before it runs any of it. */
  end(): void {
    if (!this.hasParsed) this.onReport({ kind: "syntax" });
  }
}

function statusesOf(kind: "end" | "step", words: string[]): ShellReport {
  const colon = words.indexOf(":");
  return { kind, statuses: words.slice(0, colon).map(Number), command: words.slice(colon + 1).join(" ") };
}
