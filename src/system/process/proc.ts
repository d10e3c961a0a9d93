import { existsSync, readFileSync } from "node:fs";

// What Linux tells of processes.

export const hasProc = (): boolean => existsSync("/proc/self/stat");

/** Empty if the file is not there, as when its process has just ended. */
export function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "latin1");
  } catch {
    return "";
  }
}

/** Undefined if there is no such process, or no /proc. */
export function statOf(pid: number | "self") {
  const stat = readProc(`${pid}/stat`);
  if (!stat) return undefined;
  // The program's name stands before these, in parentheses, and may hold any character.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return {
    isZombie: fields[0] === "Z",
    parent: Number(fields[1]),
    group: Number(fields[2]),
    session: Number(fields[3]),
    /** The group that has its terminal, or -1. */
    foreground: Number(fields[5]),
    startTime: fields[19],
  };
}

/** True for `loopchat LINE &`, which the system would stop if it touched the keyboard. Only Linux can tell. */
export function isBackgroundJob(): boolean {
  const stat = statOf("self");
  return stat !== undefined && stat.foreground !== -1 && stat.group !== stat.foreground;
}
