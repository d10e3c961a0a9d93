import type { Condition } from "../../events/facts.js";
import { LIMITS } from "../../system/limits.js";
import type { Masker } from "../../system/masking/masker.js";
import type { StreamName } from "../../system/process/children.js";
import { abridge } from "../../system/text/abridge.js";
import { highestPriority } from "./conditions.js";
import type { Stage } from "./diagnostics/failure.js";
import type { ShellDiagnostics } from "./diagnostics/shell-diagnostics.js";
import { type Patterns, StreamScanner } from "./stream-scanner.js";

/** One run of a command, reduced to what is needed to compare, show and test it. */
export interface CommandOutput {
  command: string;
  exitCode: number | undefined;
  /** The hash of the whole output, without what --ignore covers. */
  hash: string;
  /** The output, or the start and end of a long one. */
  excerpt: string;
  /** The lines that are diffed, which for a long output are only its start. `compared` holds them after --ignore. */
  lines: string[];
  compared: string[];
  /** How many of those lines, at their end, are from stderr. */
  stderrLines: number;
  isWhole: boolean;
  diagnostics: ShellDiagnostics;
  couldNotRun: boolean;
  condition?: Condition;
  /** The stage of a pipe that has kept a match of --until from counting. */
  stageAgainstMatch?: Stage;
}

export const isSameOutput = (one: CommandOutput, other: CommandOutput): boolean =>
  one.hash === other.hash && one.exitCode === other.exitCode;

/** Compares what the lines do not cover: the exit status, and the part of a very long output that was not split. */
export const isSameBeyondLines = (before: CommandOutput, now: CommandOutput): boolean =>
  before.isWhole && now.isWhole ? before.exitCode === now.exitCode : isSameOutput(before, now);

export function conditionOn(seen: CommandOutput[], { untilOk }: Patterns): Condition | undefined {
  const hasSucceeded = ({ exitCode, diagnostics }: CommandOutput) =>
    exitCode === 0 && diagnostics.isTrustworthy && !diagnostics.statuses.stageAgainstOk;
  return highestPriority<Condition>(
    untilOk && seen.every(hasSucceeded) ? { kind: "exited_ok" } : undefined,
    ...seen.map(({ condition }) => condition),
  );
}

/** Reads a command's two streams. Its stderr always follows its stdout, so that a race between them is no change. */
export class Scanner {
  private readonly stdout: StreamScanner;
  private stderr?: StreamScanner;

  constructor(
    private readonly command: string,
    private readonly patterns: Patterns,
    private readonly diagnostics: ShellDiagnostics,
    private readonly masker: Masker,
    private readonly asDisplayed?: (output: string) => string,
  ) {
    this.stdout = new StreamScanner(patterns, diagnostics, masker, asDisplayed);
  }

  get excerpt(): string {
    const { stdout, stderr } = this;
    const start = stdout.excerpt;
    if (!stderr) return start;
    const lineEnd = start === "" || start.endsWith("\n") ? "" : "\n";
    return abridge(start + lineEnd + stderr.excerpt, LIMITS.output);
  }

  push(text: string, stream: StreamName = "stdout"): void {
    if (stream === "stdout") {
      this.stdout.push(text);
      return;
    }
    this.diagnostics.statuses.onStderr(text);
    this.stderr ??= new StreamScanner(this.patterns, this.diagnostics, this.masker, this.asDisplayed);
    this.stderr.push(text);
  }

  finish(exitCode: number | undefined): CommandOutput {
    const { command, stdout, stderr, diagnostics, excerpt } = this;
    // Empty output is tested too, because a pattern can match it.
    if (excerpt === "") stdout.matcher.addText("");
    const failure = this.abandon();
    const couldNotRun = diagnostics.couldNotRun(exitCode, excerpt);
    const match = couldNotRun ? undefined : this.match(exitCode);
    const stageAgainstMatch = match && diagnostics.statuses.failedStage;
    return {
      command,
      exitCode,
      hash: stdout.digest() + (stderr?.lines.length ? stderr.digest() : ""),
      excerpt,
      lines: stdout.lines.concat(stderr?.lines ?? []),
      compared: stdout.compared.concat(stderr?.compared ?? []),
      stderrLines: stderr?.lines.length ?? 0,
      isWhole: stdout.isWhole && (stderr?.isWhole ?? true),
      diagnostics,
      couldNotRun,
      condition: failure ?? (stageAgainstMatch ? undefined : match),
      stageAgainstMatch,
    };
  }

  /** Ends the scan of a command that did not finish. Only --fail-on can count then. */
  abandon(): Condition | undefined {
    const { stdout, stderr } = this;
    stderr?.flush();
    stdout.flush();
    return stdout.matcher.failure ?? stderr?.matcher.failure;
  }

  /** What a failed command has written to stderr is an error message, and never a success. */
  private match(exitCode: number | undefined): Condition | undefined {
    const { stdout, stderr, diagnostics } = this;
    const inStdout = stdout.matcher.metCondition(exitCode);
    if (inStdout || diagnostics.hasFailure(exitCode)) return inStdout;
    return stderr?.matcher.metCondition(exitCode);
  }
}
