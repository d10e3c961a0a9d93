import { readdirSync } from "node:fs";
import { hasProc, readProc, readPs, statFromProc } from "./proc.js";

/** Process ids rise, and are assumed not to wrap around within this time. */
const PID_REUSE_MS = 5000;

interface Process {
  pid: number;
  parent: number;
  group: number;
  session?: number;
}

/**
 * A child process and all its descendants, including those that a program such as `timeout` puts in a new process
 * group.
 */
export class ProcessTree {
  private readonly groups: Set<number>;
  private readonly startedAt = performance.now();

  constructor(
    private readonly leader: number,
    private readonly list = hasProc() ? listFromProc : listFromPs,
  ) {
    this.groups = new Set([leader]);
  }

  /**
   * Signals the tree, and returns true if any process got the signal. Without `findsNewGroups`, only known groups get
   * it.
   */
  signal(signal: NodeJS.Signals | 0, findsNewGroups = true): boolean {
    if (findsNewGroups) this.search();
    for (const group of this.groups) {
      try {
        process.kill(-group, signal);
      } catch {
        // An empty group is forgotten at once, because the system reuses its number.
        this.groups.delete(group);
      }
    }
    return this.groups.size > 0;
  }

  private search(): void {
    const isBeforePidReuse = performance.now() - this.startedAt < PID_REUSE_MS;
    const processes = this.list(isBeforePidReuse ? this.leader : 0);
    const found = new Set<number>();
    for (let size = -1; size < found.size; ) {
      size = found.size;
      for (const { pid, parent, group, session } of processes) {
        const isDescendant = session === this.leader || this.groups.has(group) || found.has(parent);
        if (!isDescendant) continue;
        found.add(pid);
        if (group > 1) this.groups.add(group);
      }
    }
  }
}

/**
 * Lists processes. It may skip those with an id below `since`, to be fast, because a watch calls it after every look.
 */
function listFromProc(since: number): Process[] {
  const newest = Number(readProc("loadavg").split(" ")[4]);
  const haveIdsWrapped = !(newest >= since);
  const lowest = haveIdsWrapped ? 0 : since;
  const pids = readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid >= lowest);
  return pids.flatMap((pid) => {
    const stat = statFromProc(pid);
    return stat ? { pid, ...stat } : [];
  });
}

/** Lists processes on macOS. `ps` gives no session there, so a new group is found only while its parent is alive. */
export function listFromPs(_since: number): Process[] {
  const rows = readPs(["-A"], ["pid", "ppid", "pgid"]);
  return [...rows.matchAll(/(\d+) +(\d+) +(\d+)/g)].map(([, pid, parent, group]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
  }));
}
