import { closeSync } from "node:fs";
import { isatty } from "node:tty";
import { messageOf } from "../system/failure.js";
import { statusOfSignal } from "../system/process/children.js";
import { isBackgroundJob } from "../system/process/proc.js";
import { plainText } from "../system/text/plain-text.js";

const STATUS_OF = { SIGHUP: 129, SIGINT: 130, SIGPIPE: 141 };
/** They would kill us with no exit hook. Their numbers differ between systems, and a plugin may have a use for them. */
const RARE_SIGNALS = ["SIGUSR2", "SIGALRM", "SIGXCPU"] as const;
const MAX_SHUTDOWN_MS = 3000;

export interface Cleanup {
  /** Lets what runs end in good order. */
  shutDown(): Promise<void>;
  /** Must not wait, and runs on every way out. */
  finally(): void;
  /** Returns true if it has dealt with a SIGINT. */
  interrupt(): boolean;
}

/** Sends every way out (signals, a closed pipe, a crash, the normal end) through one idempotent function. */
export function handleExits(cleanup: Cleanup): (status: number, how?: "hurried") => void {
  let isLeaving = false;
  let isUrgent = false;
  const leave = (status: number, how?: "hurried") => {
    // A reader that has stopped reading, or a stuck plugin, must not outlast a signal.
    if (how) setTimeout(() => process.exit(), MAX_SHUTDOWN_MS);
    // An ordinary end is no longer one if its output cannot be delivered.
    if (!isLeaving || (how && !isUrgent)) process.exitCode = status;
    isUrgent ||= Boolean(how);
    if (isLeaving) return;
    isLeaving = true;
    // process.exit alone would cut piped output short; without it, a plugin's timer would keep the program alive.
    const flushed = (stream: NodeJS.WriteStream) => new Promise((resolve) => stream.write("", resolve));
    void cleanup
      .shutDown()
      .then(() => Promise.all([flushed(process.stdout), flushed(process.stderr)]))
      // A failed write is reported a moment after its callback.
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
    // Node restores the terminal as it exits, and that stops a job in the background. Dying of the signal does not.
    if (killedBy && isatty(0) && (process.platform !== "linux" || isBackgroundJob())) {
      process.removeAllListeners(killedBy);
      process.kill(process.pid, killedBy);
    }
  });
  return leave;
}
