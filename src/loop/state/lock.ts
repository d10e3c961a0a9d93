import { existsSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { SECOND } from "../../system/time/duration.js";
import { sleepInterruptible } from "../../system/time/sleep.js";
import { ownFile, processFiles } from "./process-files.js";

// Each process that wants a loop makes an empty file that names it, and then looks for the files of others. No file is
// ever taken over, so there is no race for a stale one. A lock that only ages, as libraries make them, would keep a
// service out after a crash and let a second one in during a laptop's sleep.

export const HEARTBEAT_MS = 10 * SECOND;
/** For a process on another machine or in another container, of which nothing else can be known. */
const STALE_MS = 3 * HEARTBEAT_MS;
const POLL_MS = 250;
const TRIES = 3;

export interface LockFile {
  path: string;
  /** For a message. */
  holder: string;
  isLive: boolean;
  /** Of one whose process cannot be seen from here. */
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

/** A fresh claim from elsewhere may be that of a crashed container, or from before a reboot. Its next beat tells. */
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
  // Its machine's clock is ahead of ours, and it has not beaten.
  rmSync(first.path, { force: true });
  return undefined;
}

/** Two loops of this process would use the same file, so its existence cannot tell them apart once it has been deleted. */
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

  /** Gives the holder, if that is another. Two that start at one moment both step back, and try again apart. */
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

  /** Shows that the lock is still held, and takes it again if its file has gone. Gives the holder, if that is another. */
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
