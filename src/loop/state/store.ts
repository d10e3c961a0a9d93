import { mkdirSync } from "node:fs";
import { Failure, reasonOf } from "../../system/failure.js";
import { pathOf, readState, removeHalfWritten, setAside, writeState } from "./files.js";
import type { Saved } from "./format.js";
import { Lock } from "./lock.js";

const isDiskFull = (error: unknown) => ["ENOSPC", "EDQUOT"].includes((error as NodeJS.ErrnoException).code ?? "");

export const alreadyRunning = (holder: string, dir: string): Failure =>
  new Failure("other", `this loop is already running, in ${holder}, with its state in ${dir}`);

/** One loop's file, and the lock on it. Once it is open, trouble with the disk is only a warning. */
export class Store {
  readonly path: string;
  private readonly lock: Lock;
  private isFailing = false;
  /** A file that could not be understood is still in the way. */
  private isBlocked = false;

  constructor(
    private readonly dir: string,
    private readonly key: string,
    private readonly warn: (text: string) => void,
  ) {
    this.path = pathOf(dir, key);
    this.lock = new Lock(dir, key);
  }

  /** Throws if the loop runs elsewhere, or the folder cannot be used. */
  async open(signal: AbortSignal): Promise<Saved | undefined> {
    const { dir, path } = this;
    const holder = await this.claim(signal).catch((error) => {
      signal.throwIfAborted();
      if (!isDiskFull(error)) throw new Failure("other", `cannot keep state in ${dir}: ${reasonOf(error)}`);
    });
    if (holder) throw alreadyRunning(holder, dir);

    const { saved, problem } = readState(path);
    if (!problem) return saved;
    try {
      this.warn(`${path} ${problem}, so the loop starts afresh; the file is now ${setAside(path)}`);
    } catch (error) {
      this.isBlocked = true;
      this.warn(`${path} ${problem}, and cannot be set aside (${reasonOf(error)}), so nothing is remembered`);
    }
    return undefined;
  }

  /** Warns once, until it has worked again. */
  write(json: string): void {
    if (this.isBlocked) return;
    try {
      mkdirSync(this.dir, { recursive: true, mode: 0o700 });
      this.lock.touch();
      writeState(this.path, json);
      this.isFailing = false;
    } catch (error) {
      if (!this.isFailing) this.warn(`cannot save ${this.path}: ${reasonOf(error)}. The loop goes on.`);
      this.isFailing = true;
    }
  }

  close(): void {
    try {
      this.lock.release();
    } catch {
      // It is stale as soon as this process has ended.
    }
  }

  private async claim(signal: AbortSignal): Promise<string | undefined> {
    mkdirSync(this.dir, { recursive: true, mode: 0o700 });
    const onWait = () => this.warn("this loop may be running on another machine; waiting up to 30s to see");
    const holder = await this.lock.take(signal, onWait);
    if (!holder) removeHalfWritten(this.dir, this.key);
    return holder;
  }
}
