import { LIMITS } from "../../../system/limits.js";
import { lastDrawings } from "../../../system/plain-text.js";

/** Cuts chunks of output into lines. */
export class LineCutter {
  private partial = "";
  /** The start of the current line, if it was taken before the line had ended. */
  private taken = "";

  /** `tested` is the same lines, but the first one is whole even if its start was taken early. */
  push(chunk: string): { lines: string[]; tested: string[] } {
    const end = chunk.lastIndexOf("\n");
    if (end < 0) {
      this.partial += chunk;
      return this.partial.length > LIMITS.line ? this.flush() : { lines: [], tested: [] };
    }
    const lines = lastDrawings(this.partial + chunk.slice(0, end)).split("\n");
    const { taken } = this;
    [this.partial, this.taken] = [chunk.slice(end + 1), ""];
    if (!taken) return { lines, tested: lines };
    return { lines: lines[0] ? lines : lines.slice(1), tested: lines.with(0, taken + lines[0]) };
  }

  /** Takes a line that has no end yet. */
  flush(): { lines: string[]; tested: string[] } {
    const line = lastDrawings(this.partial);
    this.partial = "";
    if (!line) return { lines: [], tested: [] };
    this.taken = this.taken.slice(-LIMITS.output) + line;
    return { lines: [line], tested: [this.taken] };
  }
}
