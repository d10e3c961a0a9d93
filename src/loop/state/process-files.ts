import { createHash } from "node:crypto";
import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { hasProc, statOf } from "../../system/process/proc.js";
import { namesIn } from "./folder.js";

// Handles empty files that are named after the process that created them, so that anyone can check whether it is still
// alive.

const NAME = /^([\da-f]+)\.([\da-f]+)-(\d+)-(\d+)\.(lock|ended)$/;

type Extension = "lock" | "ended";

export interface ProcessFile {
  path: string;
  pid: number;
  /** This is undefined for a process on another machine, in another container, or from before a reboot. */
  isAlive: boolean | undefined;
}

export const ownFile = (dir: string, key: string, extension: Extension): string =>
  join(dir, `${key}.${machine()}-${process.pid}-${startOf(process.pid)}.${extension}`);

export function processFiles(dir: string, key: string, extension: Extension): ProcessFile[] {
  return namesIn(dir).flatMap((name) => {
    const [, itsKey, itsMachine, digits, start, itsExtension] = NAME.exec(name) ?? [];
    if (itsKey !== key || itsExtension !== extension) return [];
    const pid = Number(digits);
    return { path: join(dir, name), pid, isAlive: itsMachine === machine() ? startOf(pid) === start : undefined };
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

/**
 * Returns a process's start time, which distinguishes it from an earlier one with the same id, or undefined if it is
 * not running.
 */
function startOf(pid: number): string | undefined {
  if (!hasProc()) return isAlive(pid) ? "0" : undefined;
  const stat = statOf(pid);
  return stat?.isZombie ? undefined : stat?.startTime;
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
