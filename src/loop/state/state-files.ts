import { existsSync, mkdirSync, rmSync } from "node:fs";
import { Failure, reasonOf } from "../../system/failure.js";
import { mapStrings } from "../../system/json.js";
import type { Mask } from "../../system/masking/masker.js";
import { replaceFile } from "../../system/replace-file.js";
import type { Piece } from "../filters/kinds/ranking.js";
import { hasCrashedSinceEnd, markEnded } from "./end-marks.js";
import { linesPathOf, pathOf, progressPathOf, readState, removeHalfWritten, setAside } from "./folder.js";
import type { SavedProgress, SavedState } from "./format.js";
import { LinesFile } from "./lines-file.js";
import { Lock } from "./lock.js";

const isDiskFull = (error: unknown) => ["ENOSPC", "EDQUOT"].includes((error as NodeJS.ErrnoException).code ?? "");

const SAME_LOOP =
  "Loops with the same name, folder, commands and prompt share one state. To run both, give each a --name.";

export const alreadyRunning = (holder: string, dir: string): Failure =>
  new Failure("other", `this loop is already running, in ${holder}, with its state in ${dir}\n${SAME_LOOP}`);

interface Owner {
  mask: Mask;
  warn(text: string): void;
  /** Called when another process has taken the lock. Nothing more is written after that. */
  onLost(error: string): void;
}

/** One loop's files and its lock. Once they are open, a disk error is only a warning. */
export class StateFiles {
  readonly path: string;
  private readonly lock: Lock;
  private readonly linesFile: LinesFile;
  private isFailing = false;
  /** Nothing may be written, because an unreadable file could not be moved away, or another process has the lock. */
  private isBlocked = false;

  constructor(
    private readonly dir: string,
    private readonly key: string,
    private readonly owner: Owner,
  ) {
    this.path = pathOf(dir, key);
    this.lock = new Lock(dir, key);
    this.linesFile = new LinesFile(linesPathOf(this.path));
  }

  /** Takes the lock and reads the state. Throws if the loop runs elsewhere, or the folder cannot be used. */
  async open(signal: AbortSignal): Promise<SavedState | undefined> {
    const { dir, path } = this;
    const holder = await this.takeLock(signal).catch((error) => {
      signal.throwIfAborted();
      if (!isDiskFull(error)) throw new Failure("other", `cannot keep state in ${dir}: ${reasonOf(error)}`);
    });
    if (holder) throw alreadyRunning(holder, dir);

    const { saved, problem } = readState(path);
    // The lines of an upgraded state move to their file before the state is replaced. Those of a deleted state go.
    if (!problem) {
      this.writeLines(saved?.observed.followed?.lines ?? []);
      return saved;
    }
    try {
      this.owner.warn(`${path} ${problem}, so the loop starts afresh; the file is now ${setAside(path)}`);
    } catch (error) {
      this.isBlocked = true;
      this.owner.warn(`${path} ${problem}, and cannot be set aside (${reasonOf(error)}), so nothing is remembered`);
    }
    return undefined;
  }

  /** Whether the state on disk is the last one written, so that a progress file can add to it. */
  get isIntact(): boolean {
    return !this.isFailing && existsSync(this.path);
  }

  get isUnsaved(): boolean {
    return this.isFailing || this.isBlocked;
  }

  get hasCrashedSinceEnd(): boolean {
    return hasCrashedSinceEnd(this.dir, this.key);
  }

  markEnded(exiting: AbortSignal): void {
    this.whileLocked(() => markEnded(this.dir, this.key, exiting));
  }

  /** Answered lines leave their file only after the state, which has their notification, has been written. */
  writeWhole(saved: SavedState): void {
    const { followed } = saved.observed;
    const observed = { ...saved.observed, followed: followed && { ...followed, lines: undefined } };
    this.whileLocked(() => {
      this.write(this.path, { ...saved, observed });
      if (followed) this.linesFile.write(followed.lines);
      rmSync(progressPathOf(this.path), { force: true });
      this.isFailing = false;
    });
  }

  /** After a failed write, the lines wait for the next whole state, or each new one would cost a try at all of them. */
  writeLines(lines: readonly Piece[]): void {
    if (!this.isFailing) this.whileLocked(() => this.linesFile.write(lines));
  }

  writeProgress(progress: SavedProgress): void {
    this.whileLocked(() => this.write(progressPathOf(this.path), progress));
  }

  close(): void {
    try {
      this.lock.release();
    } catch {
      // A lock that cannot be removed is harmless, as it is stale once this process has ended.
    }
  }

  private write(path: string, content: object): void {
    replaceFile(path, `${JSON.stringify(mapStrings(content, this.owner.mask))}\n`, 0o600);
  }

  /** Calls `write` if the lock is still ours. A failure is warned of once, until a write has succeeded again. */
  private whileLocked(write: () => void): void {
    if (this.isBlocked) return;
    try {
      mkdirSync(this.dir, { recursive: true, mode: 0o700 });
      const holder = this.lock.renew();
      if (holder) this.onLockLost(holder);
      else write();
    } catch (error) {
      if (!this.isFailing) this.owner.warn(`cannot save ${this.path}: ${reasonOf(error)}. The loop goes on.`);
      this.isFailing = true;
    }
  }

  private onLockLost(holder: string): void {
    this.isBlocked = true;
    this.owner.onLost(`its lock in ${this.dir} was removed, and it now runs in ${holder}`);
  }

  private async takeLock(signal: AbortSignal): Promise<string | undefined> {
    mkdirSync(this.dir, { recursive: true, mode: 0o700 });
    const onWait = () => this.owner.warn("this loop may be running on another machine; waiting up to 30s to see");
    const holder = await this.lock.take(signal, onWait);
    if (!holder) removeHalfWritten(this.dir, this.key);
    return holder;
  }
}
