import { createHash } from "node:crypto";
import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { hasProc, statOf } from "../../system/process/proc.js";
import { namesIn } from "./folder.js";

// Handles empty files that are named after the process that created them, so that anyone can check whether it is still
// alive.

const NAME = /^([\da-f]+)\.([\da-f]+)-(\d+)-(\d+)\.(lock|ended)$/;

/** The start time in a file's name where neither /proc nor `ps` gave one, as on macOS in earlier releases. */
const UNKNOWN_START = "0";

type Extension = "lock" | "ended";

export interface ProcessFile {
  path: string;
  pid: number;
  /** This is undefined if the process cannot be checked, as on another machine or in another container. */
  isAlive: boolean | undefined;
}

export const ownFile = (dir: string, key: string, extension: Extension): string =>
  join(dir, `${key}.${machine()}-${process.pid}-${ownStart()}.${extension}`);

export function processFiles(dir: string, key: string, extension: Extension): ProcessFile[] {
  return namesIn(dir).flatMap((name) => {
    const [, itsKey, itsMachine, digits, start, itsExtension] = NAME.exec(name) ?? [];
    if (itsKey !== key || itsExtension !== extension) return [];
    const pid = Number(digits);
    return { path: join(dir, name), pid, isAlive: itsMachine === machine() ? isAlive(pid, start) : undefined };
  });
}

/** Returns an id for this machine, boot and container, within which process ids can be compared. */
function machine(): string {
  const boot = hasProc()
    ? readFileSync("/proc/sys/kernel/random/boot_id", "utf8") + readlinkSync("/proc/self/ns/pid")
    : "";
  return createHash("sha256")
    .update(hostname() + boot)
    .digest("hex")
    .slice(0, 8);
}

let knownOwnStart: string | undefined;

/** The start time is read once, because without /proc that runs `ps`. */
function ownStart(): string {
  knownOwnStart ??= statOf(process.pid)?.startTime ?? UNKNOWN_START;
  return knownOwnStart;
}

/** A process id alone proves nothing, because it is used again, and soon so after a reboot. */
function isAlive(pid: number, start: string | undefined): boolean | undefined {
  if (pid === process.pid) return start === ownStart();
  const stat = statOf(pid);
  if (stat && start !== UNKNOWN_START) return !stat.isZombie && stat.startTime === start;
  return hasProcessWith(pid) ? undefined : false;
}

function hasProcessWith(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
