import { closeSync } from "node:fs";
import { isatty } from "node:tty";
import { messageOf } from "../system/failure.js";
import { statusOfSignal } from "../system/process/children.js";
import { isBackgroundJob } from "../system/process/proc.js";
import { plainText } from "../system/text/plain-text.js";

const STATUS_OF = { SIGHUP: 129, SIGINT: 130, SIGPIPE: 141 };
/** These signals would end the process with no exit hook. They are handled unless a plugin listens for them. */
const RARE_SIGNALS = ["SIGUSR2", "SIGALRM", "SIGXCPU"] as const;
const MAX_SHUTDOWN_MS = 3000;

export interface Cleanup {
  /** Ends what is running in an orderly way. */
  shutDown(): Promise<void>;
  /** Runs on every exit, and must be synchronous. */
  finally(): void;
  /** Called before `shutDown` if the terminal has been closed. The exit waits for it, since no user is kept waiting. */
  hangUp(): Promise<void> | undefined;
  /** Returns true if it has dealt with a SIGINT. */
  interrupt(): boolean;
}

/** Sends every way out (signals, a closed pipe, a crash, the normal end) through one idempotent function. */
export function handleExits(cleanup: Cleanup): (status: number, how?: "hurried") => void {
  let isLeaving = false;
  let isUrgent = false;
  let hangingUp: Promise<void> | undefined;
  const leave = (status: number, how?: "hurried") => {
    // A reader that has stopped reading, or a stuck plugin, must not outlast a signal.
    if (how) setTimeout(() => Promise.resolve(hangingUp).finally(() => process.exit()), MAX_SHUTDOWN_MS);
    // A signal or an output error overrides the status of a normal exit, but not that of an earlier signal.
    if (!isLeaving || (how && !isUrgent)) process.exitCode = status;
    isUrgent ||= Boolean(how);
    if (isLeaving) return;
    isLeaving = true;
    if (status === STATUS_OF.SIGHUP) hangingUp = cleanup.hangUp();
    // Output is flushed first, because process.exit would cut a pipe short. Without exit, a plugin's timer would keep
    // the program alive.
    const flushed = (stream: NodeJS.WriteStream) => new Promise((resolve) => stream.write("", resolve));
    void cleanup
      .shutDown()
      .then(() => Promise.all([flushed(process.stdout), flushed(process.stderr)]))
      // The exit waits one turn, because a failed write is reported just after its callback.
      .finally(() => setImmediate(() => process.exit()));
  };
  const crash = (error: unknown) => {
    const isFirst = !isUrgent;
    leave(1, "hurried");
    if (isFirst) process.stderr.write(`loopchat: ${plainText(messageOf(error))}\n`);
  };
  const onStreamError = (error: NodeJS.ErrnoException) => {
    if (error.code === "EPIPE") leave(STATUS_OF.SIGPIPE, "hurried");
    else if (error.code === "EIO") leave(STATUS_OF.SIGHUP, "hurried");
    else crash(error);
  };

  process.on("SIGINT", () => {
    const isDealtWith = cleanup.interrupt();
    if (!isDealtWith) leave(STATUS_OF.SIGINT, "hurried");
  });
  let killedBy: NodeJS.Signals | undefined;
  const die = (signal: NodeJS.Signals) => {
    killedBy ??= signal;
    leave(statusOfSignal(signal), "hurried");
  };
  for (const signal of ["SIGTERM", "SIGHUP", "SIGQUIT"]) process.on(signal, die);
  for (const signal of RARE_SIGNALS) {
    process.on(signal, () => {
      const isPluginsOwn = process.listenerCount(signal) > 1;
      if (!isPluginsOwn) die(signal);
    });
  }
  for (const stream of [process.stdout, process.stderr]) stream.on("error", onStreamError);
  process.stdin.on("error", (error) => {
    if (!isLeaving) onStreamError(error);
  });
  process.on("uncaughtException", crash);
  const terminals = [0, 1, 2].filter((fd) => isatty(fd));
  process.on("exit", () => {
    cleanup.finally();
    // Node aborts with a native stack trace if it cannot restore a terminal whose window has been closed.
    for (const fd of terminals) if (!isatty(fd)) closeSync(fd);
    // A background job is killed by its signal again, because Node's normal exit would touch the terminal and stop the
    // job.
    if (killedBy && isatty(0) && (process.platform !== "linux" || isBackgroundJob())) {
      process.removeAllListeners(killedBy);
      process.kill(process.pid, killedBy);
    }
  });
  return leave;
}
