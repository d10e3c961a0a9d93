import type { ChildProcess, StdioOptions } from "node:child_process";
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import { Failure, messageOf } from "../failure.js";
import type { Env } from "../folders.js";
import { type ChunkFilter, OutputCleaner } from "../text/plain-text.js";
import type { Secrets } from "../text/secret.js";
import { unlessAborted } from "../time/scope.js";
import { ProcessTree } from "./process-tree.js";
import { ReportReader, Shell, type ShellReport, type SpawnSpec } from "./shell.js";

const GRACE_MS = 500;
const LAST_OUTPUT_MS = 100;

/** A program with its arguments, or a line for the shell. */
export type Program = { file: string; args: string[] } | { script: string };

export type StreamName = "stdout" | "stderr";

export interface RunOptions {
  signal: AbortSignal;
  /**
   * Gets the output as plain text, with carriage returns kept. Reading pauses while a promise that it returns is
   * pending.
   */
  onOutput(text: string, stream: StreamName): unknown;
  /**
   * The script's result will be judged, so its stderr stays apart and each of its commands is reported on. Otherwise
   * both streams come as stdout, in their order.
   */
  isCheck?: boolean;
  /** Makes the script's programs write each line as it is complete. */
  isLineBuffered?: boolean;
  /** Lets the program's background jobs (`server &`) keep running until `endAll`. */
  keepJobs?: boolean;
  /** Lets the program's background jobs keep running even after loopchat exits. */
  leaveJobs?: boolean;
  /** The text for standard input. By default there is none. */
  input?: string;
  /** Variables to add to the program's environment. */
  env?: Env;
  /** The folder to run in if the working directory has been deleted. Without it, that is an error. */
  fallbackCwd?: string;
  /** Gets the shell's reports on a script, such as a missing program. */
  onReport?(report: ShellReport): void;
}

/**
 * Runs child processes, each in its own session so that its descendants can be ended with it. All their output is
 * cleaned here.
 */
export class Children {
  private readonly running = new Map<ChildProcess, ProcessTree>();
  /** The processes that have ended under `leaveJobs`, for as long as they have jobs. */
  private leftJobs: ProcessTree[] = [];
  private readonly shell: Shell;

  constructor(
    private readonly cwd: string,
    private readonly env: Env,
    private readonly secrets: Secrets,
  ) {
    this.shell = new Shell(env);
  }

  /** Resolves with the exit status; rejects at once on abort. */
  async run(program: Program, options: RunOptions): Promise<number> {
    const { signal, onOutput, onReport, input, fallbackCwd, isCheck = false, isLineBuffered } = options;
    const cwd = fallbackCwd && !existsSync(this.cwd) ? fallbackCwd : this.cwd;
    const isScript = "script" in program;
    const reports = isScript && onReport ? new ReportReader(onReport) : undefined;
    const launch: SpawnSpec = isScript
      ? await this.shell.spawnSpecFor(program.script, { isReporting: Boolean(reports), isCheck, isLineBuffered })
      : { ...program, env: this.env };
    const stdio: StdioOptions = [pipeIf(input !== undefined), "pipe", "pipe", pipeIf(reports !== undefined)];
    signal.throwIfAborted();
    const child = start({ ...launch, env: { ...launch.env, ...options.env } }, cwd, stdio);
    if (child.pid) this.running.set(child, new ProcessTree(child.pid));
    // A write error is ignored, because a program need not read its input.
    child.stdin?.on("error", () => {});
    child.stdin?.end(input);
    reportsOf(child)
      ?.setEncoding("utf8")
      .on("data", (text: string) => reports?.push(text));
    let listening = true;
    try {
      const exit = readOutput(child, (text, stream) => listening && onOutput(text, stream), this.secrets);
      const exitCode = await unlessAborted(exit, signal);
      reports?.end();
      for (const pipe of pipesOf(child)) if (!pipe.destroyed) pipe.unref();
      this.handleBackgroundJobs(child, options);
      return exitCode;
    } catch (error) {
      void this.end(child);
      const lacksFolder = !child.pid && !existsSync(cwd);
      throw lacksFolder ? new Failure("other", `the working directory ${cwd} has been deleted`) : error;
    } finally {
      listening = false;
    }
  }

  async endAll(): Promise<void> {
    await Promise.all([...this.running.keys()].map((child) => this.end(child)));
  }

  /** Whether any job that was left under `leaveJobs` still runs. */
  hasLeftJobs(): boolean {
    this.forgetEndedJobs();
    return this.leftJobs.length > 0;
  }

  /** Kills every child at once, for an exit hook, which cannot wait. */
  killAll(): void {
    for (const tree of this.running.values()) tree.signal("SIGKILL");
  }

  private handleBackgroundJobs(child: ChildProcess, { keepJobs, leaveJobs }: RunOptions): void {
    if (leaveJobs) this.leave(child);
    else if (keepJobs) this.keepWhileJobsRun(child);
    else void this.end(child);
  }

  private leave(child: ChildProcess): void {
    const tree = this.running.get(child);
    this.running.delete(child);
    if (tree) this.leftJobs.push(tree);
    this.forgetEndedJobs();
  }

  private forgetEndedJobs(): void {
    this.leftJobs = this.leftJobs.filter((tree) => tree.signal(0));
  }

  private keepWhileJobsRun(child: ChildProcess): void {
    const tree = this.running.get(child);
    const hasJobs = tree?.signal(0, false) || tree?.signal(0);
    if (hasJobs) setTimeout(() => this.keepWhileJobsRun(child), 1000).unref();
    else this.forget(child);
  }

  private async end(child: ChildProcess): Promise<void> {
    const tree = this.running.get(child);
    let alive = tree?.signal("SIGTERM");
    const hadAny = alive;
    const killAt = performance.now() + GRACE_MS;
    while (alive && performance.now() < killAt) {
      await new Promise((resolve) => setTimeout(resolve, 10));
      alive = tree?.signal(0, false);
    }
    // SIGKILL is sent even if the known processes have gone, because they may have started others meanwhile.
    if (hadAny) tree?.signal("SIGKILL");
    this.forget(child);
  }

  private forget(child: ChildProcess): void {
    for (const pipe of pipesOf(child)) pipe.destroy();
    this.running.delete(child);
  }
}

function start({ file, args, env, argv0 }: SpawnSpec, cwd: string, stdio: StdioOptions): ChildProcess {
  const { spawn } = process.getBuiltinModule("node:child_process");
  try {
    return spawn(file, args, { cwd, env, argv0, stdio, detached: true });
  } catch (error) {
    throw new Failure("other", `cannot run the command: ${messageOf(error)}`);
  }
}

const pipeIf = (isWanted: boolean) => (isWanted ? "pipe" : "ignore");
const outputsOf = (child: ChildProcess) => [child.stdout, child.stderr].filter(Boolean) as Socket[];
const reportsOf = (child: ChildProcess) => child.stdio?.[3] as Socket | null;
const pipesOf = (child: ChildProcess) => [...outputsOf(child), reportsOf(child)].filter(Boolean) as Socket[];

/** Returns the exit status that a shell reports for a process killed by `signal`. */
export const statusOfSignal = (signal: NodeJS.Signals | null): number =>
  128 + (signal ? process.getBuiltinModule("node:os").constants.signals[signal] : 0);

function readOutput(child: ChildProcess, onOutput: RunOptions["onOutput"], secrets: Secrets): Promise<number> {
  return new Promise((resolve, reject) => {
    let exited = false;
    const cleaners = new Map<StreamName, ChunkFilter>();
    for (const pipe of outputsOf(child)) {
      const cleaner = secrets.createFilter(new OutputCleaner());
      const stream = pipe === child.stderr ? "stderr" : "stdout";
      cleaners.set(stream, cleaner);
      pipe.setEncoding("utf8").on("data", async (chunk: string) => {
        if (!exited) pipe.pause();
        try {
          const text = cleaner.push(chunk);
          if (text) await onOutput(text, stream);
          // Only one chunk is read for each turn of the event loop, so that a flood of output cannot block the
          // keyboard.
          setImmediate(() => pipe.resume());
        } catch (error) {
          reject(error);
        }
      });
    }
    child.on("error", (error) => reject(new Failure("other", `cannot run ${child.spawnfile}: ${messageOf(error)}`)));
    child.on("exit", (code, signal) => {
      exited = true;
      for (const pipe of outputsOf(child)) pipe.resume();
      const finish = () => {
        clearTimeout(timer);
        try {
          for (const [stream, cleaner] of cleaners) {
            const held = cleaner.flush();
            if (held) onOutput(held, stream);
          }
        } catch (error) {
          reject(error);
        }
        resolve(code ?? statusOfSignal(signal));
      };
      // The wait has a limit, because after `job &` the pipes stay open and "close" never comes.
      const timer = setTimeout(() => setImmediate(finish), LAST_OUTPUT_MS);
      child.on("close", finish);
    });
  });
}
