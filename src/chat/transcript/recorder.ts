import { closeSync, fchmodSync, fstatSync, openSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { reasonOf, usageError } from "../../system/failure.js";
import { jsonLine, mapStrings } from "../../system/json.js";
import type { Mask } from "../../system/masking/masker.js";
import { replaceFile } from "../../system/replace-file.js";
import { readAtSync } from "../../system/text/bytes.js";
import { decodeText, encodingOf } from "../../system/text/text-file.js";
import { now } from "../../system/time/duration.js";
import type { Conversation } from "../conversation.js";
import { startsLikeTranscript, TRANSCRIPT_VERSION, type TranscriptEntry } from "./format.js";

/**
 * Appends to a transcript. Each entry is written at once, so a crash can cut only the last one. There is no lock: if
 * another session or an editor changes the file, the recorder reopens it and writes its own conversation again.
 */
export class Recorder {
  private file?: { path: string; fd: number; size: number };
  private needsStartEntry = false;
  private hasWarned = false;

  constructor(
    private readonly conversation: Conversation,
    private readonly mask: Mask,
    private readonly warn: (text: string) => void,
  ) {}

  get path(): string | undefined {
    return this.file?.path;
  }

  start(path: string): void {
    try {
      this.open(path);
    } catch (error) {
      throw usageError(`cannot record to ${path}: ${reasonOf(error)}`);
    }
    this.needsStartEntry = false;
    this.hasWarned = false;
  }

  write(entry: TranscriptEntry): void {
    if (!this.file) return;
    const { path } = this.file;
    try {
      const file = this.isUntouched(this.file) ? this.file : this.reopen(path);
      const writesStartEntry =
        this.needsStartEntry && (entry.type === "turn" || entry.type === "output") && !entry.aside;
      const entries: TranscriptEntry[] = writesStartEntry
        ? [{ type: "start", turns: this.conversation.turns }, entry]
        : [entry];
      const head = { v: TRANSCRIPT_VERSION, time: now() };
      const text = entries.map((fields) => jsonLine({ ...head, ...mapStrings(fields, this.mask) })).join("");
      writeFileSync(file.fd, text);
      file.size += Buffer.byteLength(text);
      if (writesStartEntry) this.needsStartEntry = false;
    } catch (error) {
      this.stop();
      this.warn(`recording stopped: cannot write to ${path}: ${reasonOf(error)}`);
    }
  }

  stop(): void {
    const { file } = this;
    this.file = undefined;
    if (file) closeSync(file.fd);
  }

  private open(path: string) {
    const fd = openForAppending(path);
    this.stop();
    this.file = { path, fd, size: fstatSync(fd).size };
    return this.file;
  }

  private isUntouched({ path, fd, size }: NonNullable<Recorder["file"]>): boolean {
    const opened = fstatSync(fd);
    const onDisk = statSync(path, { throwIfNoEntry: false });
    return !opened.isFile() || (onDisk?.ino === opened.ino && onDisk.size === size);
  }

  private reopen(path: string) {
    const file = this.open(path);
    const isFirst = !this.hasWarned;
    this.needsStartEntry = true;
    this.hasWarned = true;
    if (isFirst)
      this.warn(
        `something else has changed ${path}; recording goes on, and --resume restores whichever conversation spoke last`,
      );
    return file;
  }
}

function openForAppending(path: string): number {
  const fd = openSync(path, "a+", 0o600);
  try {
    const stats = fstatSync(fd);
    if (!stats.isFile()) return fd;
    const head = readAtSync(fd, 0, 1 << 20);
    if (!startsLikeTranscript(decodeText(head))) throw new Error("it exists and is not a loopchat transcript");
    if (encodingOf(head) === "utf-8") {
      fchmodSync(fd, 0o600);
      // A line that a crash cut short is ended first, or it would spoil the next entry.
      if (stats.size > 0 && readAtSync(fd, stats.size - 1, 1)[0] !== 0x0a) writeFileSync(fd, "\n");
      return fd;
    }
    // An editor has saved the file as UTF-16. It is converted, because appending UTF-8 would make it unreadable.
    replaceFile(path, decodeText(readFileSync(path)), 0o600);
  } catch (error) {
    closeSync(fd);
    throw error;
  }
  closeSync(fd);
  return openForAppending(path);
}
