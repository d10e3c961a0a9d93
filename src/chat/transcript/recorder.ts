import { closeSync, fchmodSync, fstatSync, openSync, readFileSync, readSync, renameSync, writeFileSync } from "node:fs";
import { reasonOf, usageError } from "../../system/failure.js";
import { jsonLine } from "../../system/json.js";
import { decodeText, detectEncoding } from "../../system/text-file.js";
import { type Entry, startsLikeTranscript, TRANSCRIPT_VERSION } from "./format.js";

/** Appends to a transcript. Each entry is written at once, so a crash can tear only the last one. */
export class Recorder {
  private file?: { path: string; fd: number };

  constructor(
    private readonly redact: (text: string) => string,
    private readonly warn: (text: string) => void,
  ) {}

  get path(): string | undefined {
    return this.file?.path;
  }

  start(path: string): void {
    let fd: number;
    try {
      fd = openForAppending(path);
    } catch (error) {
      throw usageError(`cannot record to ${path}: ${reasonOf(error)}`);
    }
    this.stop();
    this.file = { path, fd };
  }

  write(entry: Entry): void {
    if (!this.file) return;
    const { path, fd } = this.file;
    try {
      writeFileSync(fd, this.redact(jsonLine({ v: TRANSCRIPT_VERSION, time: new Date().toISOString(), ...entry })));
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
}

function openForAppending(path: string): number {
  const fd = openSync(path, "a+", 0o600);
  const read = (position: number, length: number) => {
    const bytes = Buffer.alloc(length);
    return bytes.subarray(0, readSync(fd, bytes, 0, length, position));
  };
  try {
    const stats = fstatSync(fd);
    if (!stats.isFile()) return fd;
    const head = read(0, 1 << 20);
    if (!startsLikeTranscript(decodeText(head))) throw new Error("it exists and is not a loopchat transcript");
    if (detectEncoding(head) === "utf-8") {
      fchmodSync(fd, 0o600);
      // A line torn by a crash must not take the next entry with it.
      if (stats.size > 0 && read(stats.size - 1, 1)[0] !== 0x0a) writeFileSync(fd, "\n");
      return fd;
    }
    // Saved as UTF-16 by an editor: appending UTF-8 would leave a file that nothing can read.
    writeFileSync(`${path}.utf8`, decodeText(readFileSync(path)), { mode: 0o600, flag: "wx" });
    renameSync(`${path}.utf8`, path);
  } catch (error) {
    closeSync(fd);
    throw error;
  }
  closeSync(fd);
  return openForAppending(path);
}
