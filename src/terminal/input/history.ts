import { appendFileSync, closeSync, mkdirSync, openSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { asText, parseJson } from "../../system/json.js";
import { readAtSync } from "../../system/text/bytes.js";

export const HISTORY_SIZE = 1000;
const FILE_BYTES = 128 * 1024;
const MAX_READ_BYTES = 4 * FILE_BYTES;
export const MAX_ENTRY_LENGTH = 16 * 1024;

/**
 * Stores typed lines, one JSON string a line. Files are only appended to or renamed, so two REPLs cannot lose each
 * other's lines. History is only a convenience, so a folder that cannot be written is not an error.
 */
export class InputHistory {
  private readonly current: string;
  private readonly older: string;

  constructor(private readonly folder: string) {
    this.current = join(folder, "history.jsonl");
    this.older = join(folder, "history.1.jsonl");
  }

  /** Returns the lines newest first, as readline wants them. */
  load(): string[] {
    const lines = [this.older, this.current].flatMap((path) => {
      try {
        return readEnd(path).split("\n").filter(Boolean);
      } catch {
        return [];
      }
    });
    const entries = lines.slice(-HISTORY_SIZE).map((line) => asText(parseJson(line)));
    return entries.filter(Boolean).reverse();
  }

  add(text: string): void {
    if (text.length > MAX_ENTRY_LENGTH) return;
    try {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      const size = statSync(this.current, { throwIfNoEntry: false })?.size ?? 0;
      if (size > FILE_BYTES) renameSync(this.current, this.older);
      appendFileSync(this.current, `${JSON.stringify(text)}\n`, { mode: 0o600 });
    } catch {}
  }
}

/** Reads only the end of the file, because another program may have made it huge. */
function readEnd(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return "";
  const fd = openSync(path, "r");
  try {
    const from = Math.max(0, stats.size - MAX_READ_BYTES);
    const text = new TextDecoder().decode(readAtSync(fd, from, stats.size - from));
    return from > 0 ? text.slice(text.indexOf("\n") + 1) : text;
  } finally {
    closeSync(fd);
  }
}
