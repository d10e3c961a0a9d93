import { existsSync, readFileSync } from "node:fs";

// Reads information about processes from Linux's /proc.

export const hasProc = (): boolean => existsSync("/proc/self/stat");

/** Returns a file's text, or an empty string if it is missing, as when its process has just ended. */
export function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "latin1");
  } catch {
    return "";
  }
}

/** Returns a process's status, or undefined if there is no such process or no /proc. */
export function statOf(pid: number | "self") {
  const stat = readProc(`${pid}/stat`);
  if (!stat) return undefined;
  // The fields are taken after the last parenthesis, because the program's name before them may contain any character.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return {
    isZombie: fields[0] === "Z",
    parent: Number(fields[1]),
    group: Number(fields[2]),
    session: Number(fields[3]),
    /** The process group in the foreground of its terminal, or -1. */
    foreground: Number(fields[5]),
    startTime: fields[19],
  };
}

/** Whether loopchat was started with `&`, in which case using the keyboard would stop it. Only Linux can tell. */
export function isBackgroundJob(): boolean {
  const stat = statOf("self");
  return stat !== undefined && stat.foreground !== -1 && stat.group !== stat.foreground;
}
