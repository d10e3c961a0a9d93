import { existsSync, readFileSync } from "node:fs";

// Reads information about processes from Linux's /proc, or else from `ps`, as on macOS.

export const hasProc = (): boolean => existsSync("/proc/self/stat");

/** Returns a file's text, or an empty string if it is missing, as when its process has just ended. */
export function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "latin1");
  } catch {
    return "";
  }
}

export interface ProcessStatus {
  isZombie: boolean;
  parent: number;
  group: number;
  /** This is known only from /proc. */
  session?: number;
  /** The process group in the foreground of its terminal. It is 0 or less if there is none. */
  foreground: number;
  /** Digits that tell the process from an earlier one with the same id. */
  startTime: string | undefined;
}

/** Returns a process's status, or undefined if there is no such process or no way to tell. */
export const statOf = (pid: number): ProcessStatus | undefined => (hasProc() ? statFromProc(pid) : statFromPs(pid));

export function statFromProc(pid: number): ProcessStatus | undefined {
  const stat = readProc(`${pid}/stat`);
  if (!stat) return undefined;
  // The fields are taken after the last parenthesis, because the program's name before them may contain any character.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return {
    isZombie: fields[0] === "Z",
    parent: Number(fields[1]),
    group: Number(fields[2]),
    session: Number(fields[3]),
    foreground: Number(fields[5]),
    startTime: fields[19],
  };
}

function statFromPs(pid: number): ProcessStatus | undefined {
  const row = readPs(["-p", `${pid}`], ["stat", "ppid", "pgid", "tpgid", "lstart"]).trim();
  if (!row) return undefined;
  const [state = "", parent, group, foreground, ...started] = row.split(/\s+/);
  return {
    isZombie: state.startsWith("Z"),
    parent: Number(parent),
    group: Number(group),
    foreground: Number(foreground),
    startTime: `${Date.parse(`${started.join(" ")} UTC`) / 1000 || 0}`,
  };
}

/** Returns the rows that `ps` prints, with times that do not depend on the user's language or zone. */
export function readPs(selection: string[], columns: string[]): string {
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const args = [...selection, ...columns.flatMap((column) => ["-o", `${column}=`])];
  const env = { ...process.env, LC_ALL: "C", TZ: "UTC" };
  return spawnSync("ps", args, { env, encoding: "utf8" }).stdout ?? "";
}

/** Whether loopchat was started with `&`, in which case using the keyboard would stop it. */
export function isBackgroundJob(): boolean {
  const stat = statOf(process.pid);
  return stat !== undefined && stat.foreground > 0 && stat.group !== stat.foreground;
}
