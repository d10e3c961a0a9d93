import { LIMITS } from "../../../system/limits.js";
import { keepLastRedraw } from "../../../system/text/plain-text.js";

export interface Lines {
  lines: string[];
  /** The same lines, but the first one is whole even if its start was taken early. */
  whole: string[];
  isUnfinished?: boolean;
  /** A line that was all taken early, and whose end has now come. */
  ended?: string;
}

const NONE: Lines = { lines: [], whole: [] };

/** Cuts chunks of output into lines. */
export class LineCutter {
  /** The last chunk filled a program's buffer, so the rest of its line is sure to come. */
  isMidBuffer = false;
  /** Counts the lines that have ended. */
  ended = 0;
  private partial = "";
  /** The start of the current line, if it was taken before the line had ended. */
  private taken = "";

  push(chunk: string): Lines {
    this.isMidBuffer = !chunk.endsWith("\n") && Buffer.byteLength(chunk) % 1024 === 0;
    const end = chunk.lastIndexOf("\n");
    if (end < 0) {
      this.partial += chunk;
      return this.partial.length > LIMITS.line ? this.flush() : NONE;
    }
    const text = this.partial + chunk.slice(0, end);
    const { taken } = this;
    this.partial = chunk.slice(end + 1);
    this.taken = "";
    const lines = keepLastRedraw(text).split("\n");
    this.ended += lines.length;
    if (!taken) return { lines, whole: lines };
    const whole = keepLastRedraw(taken + text).split("\n");
    return lines[0] ? { lines, whole } : { lines: lines.slice(1), whole: whole.slice(1), ended: whole[0] };
  }

  /** Ends the last line, if that is still open. */
  end(): Lines {
    return keepLastRedraw(this.taken + this.partial) ? this.push("\n") : NONE;
  }

  /** Takes a line that has no end yet. */
  flush(): Lines {
    const line = keepLastRedraw(this.partial);
    if (!line) return NONE;
    this.taken = this.taken.slice(-LIMITS.output) + this.partial;
    this.partial = "";
    return { lines: [line], whole: [keepLastRedraw(this.taken)], isUnfinished: true };
  }
}
