import { LIMITS } from "../limits.js";

export const GAP = "\n[… middle left out …]\n";

/** Shortens `text` to at most `limit` bytes, by leaving out its middle. */
export function clip(text: string, limit: number): string {
  if (Buffer.byteLength(text) <= limit) return text;
  const half = Math.max(1, Math.floor((limit - Buffer.byteLength(GAP)) / 2));
  const head = Buffer.from(text.slice(0, half)).subarray(0, half).toString();
  const tail = Buffer.from(text.slice(-half)).subarray(-half).toString();
  // A character that was cut in two decodes as U+FFFD, which is removed.
  return head.replace(/\ufffd$/, "") + GAP + tail.replace(/^\ufffd{1,3}/, "");
}

/** Returns the first `bytes` of `text`, in whole lines unless the first is longer. */
export function startOf(text: string, bytes: number): string {
  if (Buffer.byteLength(text) <= bytes) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(bytes));
  const start = text.slice(0, read);
  return start.slice(0, start.lastIndexOf("\n") + 1 || read);
}

/** Collects output of any length in bounded memory. */
export class ClippedText {
  private head = "";
  private tail = "";

  push(text: string): void {
    if (this.head.length <= LIMITS.output) this.head += text;
    else this.tail += text;
    if (this.tail.length > 2 * LIMITS.output) this.tail = this.tail.slice(-LIMITS.output);
  }

  toString(): string {
    return clip(this.head + this.tail, LIMITS.output);
  }
}
