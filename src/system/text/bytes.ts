import { readSync, statSync } from "node:fs";
import { formatLimit } from "../limits.js";

// Helpers that read bytes up to a limit.

/** Throws unless the path is a small regular file. A pipe or a device might never end if it were read whole. */
export function checkSmallFile(path: string, limit: number): void {
  const stats = statSync(path);
  if (!stats.isFile()) throw new Error("it is not a regular file");
  if (stats.size > limit) throw new Error(`it is larger than the limit of ${formatLimit(limit)}`);
}

/** Reads `length` bytes at `position`, or fewer if the file ends first. */
export function readAtSync(fd: number, position: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  return bytes.subarray(0, readSync(fd, bytes, 0, length, position));
}

/** Reads up to `limit` bytes of a stream. `whole` says whether that was all of it. */
export async function readAtMost(chunks: AsyncIterable<Uint8Array>, limit: number) {
  const kept: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    kept.push(chunk);
    size += chunk.length;
    if (size > limit) break;
  }
  return { bytes: Buffer.concat(kept, Math.min(size, limit)), whole: size <= limit };
}
