import type { ChildProcess } from "node:child_process";
import type { Socket } from "node:net";
import { Failure, messageOf } from "./failure.js";
import type { Env } from "./folders.js";
import { PlainTextStream } from "./plain-text.js";
import { unlessAborted } from "./scope.js";
import type { Shells } from "./shell.js";

const GRACE_MS = 500;
const LAST_OUTPUT_MS = 100;

export interface Program {
  file: string;
  args: string[];
  /** The command line, if `file` is a shell. */
  script?: string;
}

export interface RunOptions {
  signal: AbortSignal;
  /** Gets plain text. While a promise that it returns is pending, the program is held back. */
  onOutput(text: string): unknown;
  /** Lets what the program put in the background (`server &`) live on until `endAll`. */
  keepJobs?: boolean;
  keepReturns?: boolean;
}

// One pipe for both streams keeps their order the same from run to run.
export const inShell = (command: string): Program => ({
  file: "/bin/sh",
  args: ["-c", `exec 2>&1; ${command}`],
  script: command,
});

/** Runs programs, each in a process group of its own so that its children end with it. */
export class Children {
  private readonly groups = new Set<ChildProcess>();
  private shells?: Shells;

  constructor(
    private readonly cwd: string,
    private readonly env: Env,
  ) {}

  /** Resolves with the exit status; rejects at once on abort. */
  async run({ file, args, script }: Program, { signal, onOutput, keepJobs, keepReturns }: RunOptions): Promise<number> {
    const [{ spawn }, { Shells }] = await Promise.all([import("node:child_process"), import("./shell.js")]);
    this.shells ??= new Shells(this.env);
    signal.throwIfAborted();
    const child = spawn(script === undefined ? file : this.shells.for(script), args, {
      cwd: this.cwd,
      env: this.env,
      detached: true,
      stdio: ["ignore", "pipe", "pipe"],
    });
    this.groups.add(child);
    let listening = true;
    try {
      const exit = follow(child, (text) => listening && onOutput(text), keepReturns);
      const exitCode = await unlessAborted(exit, signal);
      for (const pipe of pipesOf(child)) if (!pipe.destroyed) pipe.unref();
      if (keepJobs) this.keep(child);
      else void this.end(child);
      return exitCode;
    } catch (error) {
      void this.end(child);
      throw error;
    } finally {
      listening = false;
    }
  }

  async endAll(): Promise<void> {
    await Promise.all([...this.groups].map((child) => this.end(child)));
  }

  /** For an exit hook, which cannot wait. */
  killAll(): void {
    for (const child of this.groups) signalGroup(child, "SIGKILL");
  }

  // A group is forgotten soon after it empties, because the system reuses its number.
  private keep(child: ChildProcess): void {
    if (!signalGroup(child, 0)) {
      this.forget(child);
      return;
    }
    setTimeout(() => this.groups.has(child) && this.keep(child), 1000).unref();
  }

  private async end(child: ChildProcess): Promise<void> {
    let alive = signalGroup(child, "SIGTERM");
    for (let waited = 0; alive && waited < GRACE_MS; waited += 10) {
      await new Promise((resolve) => setTimeout(resolve, 10));
      alive = signalGroup(child, 0);
    }
    if (alive) signalGroup(child, "SIGKILL");
    this.forget(child);
  }

  private forget(child: ChildProcess): void {
    for (const pipe of pipesOf(child)) pipe.destroy();
    this.groups.delete(child);
  }
}

const pipesOf = (child: ChildProcess) => [child.stdout, child.stderr].filter(Boolean) as Socket[];

function signalGroup({ pid }: ChildProcess, signal: NodeJS.Signals | 0): boolean {
  try {
    return pid !== undefined && process.kill(-pid, signal);
  } catch {
    return false;
  }
}

function follow(child: ChildProcess, onOutput: RunOptions["onOutput"], keepReturns?: boolean): Promise<number> {
  return new Promise((resolve, reject) => {
    let exited = false;
    for (const pipe of pipesOf(child)) {
      const plain = new PlainTextStream(keepReturns);
      pipe.setEncoding("utf8").on("data", async (chunk: string) => {
        if (!exited) pipe.pause();
        try {
          const text = plain.push(chunk);
          if (text) await onOutput(text);
          // One chunk for each turn of the event loop: a flood must not starve the keyboard.
          setImmediate(() => pipe.resume());
        } catch (error) {
          reject(error);
        }
      });
    }
    child.on("error", (error) => reject(new Failure("other", `cannot run ${child.spawnfile}: ${messageOf(error)}`)));
    child.on("exit", (code, signal) => {
      exited = true;
      for (const pipe of pipesOf(child)) pipe.resume();
      const finish = () => {
        clearTimeout(timer);
        resolve(code ?? 128 + (signal ? process.getBuiltinModule("node:os").constants.signals[signal] : 0));
      };
      // After `job &` the pipes stay open, and "close" never comes.
      const timer = setTimeout(() => setImmediate(finish), LAST_OUTPUT_MS);
      child.on("close", finish);
    });
  });
}
