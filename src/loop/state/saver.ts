import type { Outbox } from "../notify/outbox.js";
import { HEARTBEAT_MS } from "./lock.js";
import type { StateFiles } from "./state-files.js";
import type { StateMapper } from "./state-mapper.js";

/** A delayed save waits this many times as long as the last save took, so that saving uses little of the time. */
const IDLE_PER_SAVE = 20;
const MAX_PROGRESS_ROWS = 20;
/** With the time that a line takes to reach the backlog, this keeps what a kill can lose within a second. */
const LINES_DELAY_MS = 300;

/**
 * Decides when a loop's files are written. The whole state can be megabytes, so it is written only when what the loop
 * has seen or sent has changed. Ticks, time and spending go to a small file of progress beside it, and followed lines to another.
 */
export class Saver {
  /** The undelivered notifications as last saved, to detect a change. */
  private undelivered = "";
  private wholeDueAt = 0;
  private nextSaveAllowedAt = 0;
  private timer?: NodeJS.Timeout;
  private timerDueAt = Infinity;
  private linesTimer?: NodeJS.Timeout;
  private hasProgressFile = false;
  private isStopped = false;

  constructor(
    private readonly files: StateFiles,
    private readonly mapper: StateMapper,
    private readonly outbox: Outbox,
  ) {}

  /** Saves the whole state at once, or within about `delayMs`. */
  saveWhole(delayMs?: number): void {
    this.wholeDueAt = Math.min(this.wholeDueAt, delayMs ? performance.now() + delayMs : 0);
    this.saveProgress(delayMs);
  }

  saveProgress(delayMs?: number): void {
    if (delayMs === undefined) this.save();
    else this.saveAt(Math.max(this.nextSaveAllowedAt, performance.now() + delayMs));
  }

  saveLines(): void {
    this.linesTimer ??= setTimeout(() => {
      this.linesTimer = undefined;
      if (!this.isStopped) this.files.writeLines(this.mapper.waitingLines);
    }, LINES_DELAY_MS).unref();
  }

  saveOutbox(): void {
    if (JSON.stringify(this.outbox.undelivered) !== this.undelivered) this.saveWhole();
  }

  /** Stops saving. Any progress is merged into the state first, so that its file can go. */
  stop(): void {
    if (this.hasProgressFile) this.saveWhole();
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private saveAt(time: number): void {
    if (time >= this.timerDueAt || this.isStopped) return;
    clearTimeout(this.timer);
    this.timerDueAt = time;
    this.timer = setTimeout(() => this.save(), Math.max(0, time - performance.now())).unref();
  }

  private save(): void {
    if (this.isStopped) return;
    const { files, mapper } = this;
    const started = performance.now();
    const hasManyRows = mapper.rowsSinceWhole.length > MAX_PROGRESS_ROWS;
    const needsWhole = this.wholeDueAt <= started || hasManyRows || !files.isIntact;
    if (needsWhole) this.writeWhole();
    else this.writeProgress();
    this.hasProgressFile = !needsWhole;

    const now = performance.now();
    this.nextSaveAllowedAt = now + IDLE_PER_SAVE * (now - started);
    this.timerDueAt = Infinity;
    this.saveAt(now + HEARTBEAT_MS);
  }

  private writeProgress(): void {
    const { files, mapper } = this;
    files.writeLines(mapper.waitingLines);
    files.writeProgress(mapper.toProgress());
  }

  private writeWhole(): void {
    const { undelivered } = this.outbox;
    this.files.writeWhole(this.mapper.toState(undelivered));
    this.undelivered = JSON.stringify(undelivered);
    this.wholeDueAt = Infinity;
  }
}
