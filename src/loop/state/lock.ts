import { existsSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { SECOND } from "../../system/time/duration.js";
import { sleepInterruptible } from "../../system/time/sleep.js";
import { ownFile, processFiles } from "./process-files.js";

// To lock a loop, a process creates an empty file with its own name, and then checks for the files of other processes.
// No file is ever taken over, so two processes cannot race for a stale one. A lock that expires by age, as in
// libraries, would block a service after a crash, and let a second one start during a laptop's sleep.

export const HEARTBEAT_MS = 10 * SECOND;
/**
 * A lock from another machine or container expires after this long untouched, because its process cannot be checked.
 */
const STALE_MS = 3 * HEARTBEAT_MS;
const POLL_MS = 250;
const TRIES = 3;

export interface LockFile {
  path: string;
  /** A description of the process, for error messages. */
  holder: string;
  isLive: boolean;
  /** When the file was last touched. It is set only if the process cannot be checked from here. */
  touchedAt?: number;
}

function lockFilesOf(dir: string, key: string): LockFile[] {
  return processFiles(dir, key, "lock").map(({ path, pid, isAlive }) => {
    if (isAlive !== undefined) return { path, holder: `process ${pid}`, isLive: isAlive };
    const touchedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    const isLive = Date.now() - touchedAt < STALE_MS;
    return { path, holder: "a process on another machine or container", isLive, touchedAt };
  });
}

export const liveLockOf = (dir: string, key: string): LockFile | undefined =>
  lockFilesOf(dir, key).find(({ isLive }) => isLive);

/**
 * Returns a live lock. A recent one from elsewhere may be from a crashed container, so this waits to see it touched
 * again.
 */
async function waitForLiveLock(dir: string, key: string, signal: AbortSignal, onWait: () => void) {
  const first = liveLockOf(dir, key);
  if (first?.touchedAt === undefined) return first;
  onWait();
  for (let waited = 0; waited < STALE_MS; waited += POLL_MS) {
    await sleepInterruptible(POLL_MS, signal);
    signal.throwIfAborted();
    const claim = liveLockOf(dir, key);
    if (claim?.touchedAt !== first.touchedAt) return claim;
  }
  // The lock was never touched, and looks recent only because its machine's clock is ahead of ours.
  rmSync(first.path, { force: true });
  return undefined;
}

/**
 * The locks that this process holds. Its loops would all use the same file name, so a deleted file cannot show who held
 * it.
 */
const lockedInThisProcess = new Set<string>();

export class Lock {
  private readonly path: string;
  private isHeld = false;

  constructor(
    private readonly dir: string,
    private readonly key: string,
  ) {
    this.path = ownFile(dir, key, "lock");
  }

  /**
   * Takes the lock, or returns its holder. If two processes start at once, both back off and retry after a random
   * delay.
   */
  async take(signal: AbortSignal, onWait: () => void): Promise<string | undefined> {
    const { dir, key } = this;
    for (let tries = 1; ; tries++) {
      const live = await waitForLiveLock(dir, key, signal, onWait);
      if (live) return live.holder;
      if (lockedInThisProcess.has(this.path)) return `process ${process.pid}`;
      const other = this.tryToLock();
      if (!other || tries === TRIES) return other;
      await sleepInterruptible(100 * Math.random());
    }
  }

  /**
   * Touches the lock file, or creates it again if it has gone. Returns the holder if another process now has the lock.
   */
  renew(): string | undefined {
    if (!this.isHeld || !existsSync(this.path)) return this.tryToLock();
    utimesSync(this.path, new Date(), new Date());
    return undefined;
  }

  release(): void {
    if (!this.isHeld) return;
    this.isHeld = false;
    lockedInThisProcess.delete(this.path);
    rmSync(this.path, { force: true });
  }

  private tryToLock(): string | undefined {
    const { dir, key, path } = this;
    const isTakenHere = !this.isHeld && (lockedInThisProcess.has(path) || existsSync(path));
    if (isTakenHere) return `process ${process.pid}`;
    writeFileSync(path, "", { mode: 0o600 });
    this.isHeld = true;
    lockedInThisProcess.add(path);

    const others = lockFilesOf(dir, key).filter((claim) => claim.path !== path);
    const other = others.find(({ isLive }) => isLive);
    if (other) this.release();
    else for (const stale of others) rmSync(stale.path, { force: true });
    return other?.holder;
  }
}
