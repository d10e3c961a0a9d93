import { LIMITS } from "../../system/limits.js";
import { keepLastRedraw } from "../../system/text/plain-text.js";

export interface Lines {
  lines: string[];
  /** The same lines, except that the first includes its start if `flush` has already returned that. */
  whole: string[];
  isUnfinished?: boolean;
  /** A line that `flush` has already returned in full, and whose line break has now arrived. */
  ended?: string;
}

const NONE: Lines = { lines: [], whole: [] };

/** Splits chunks of output into lines. */
export class LineCutter {
  /** The last chunk looks like a full output buffer, so the rest of its line is sure to follow. */
  isMidBuffer = false;
  /** Counts the lines that have ended. */
  ended = 0;
  private partial = "";
  /** The start of the current line, if `flush` has returned it before the line ended. */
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

  /** Returns the current line although it has not ended yet. */
  flush(): Lines {
    const line = keepLastRedraw(this.partial);
    if (!line) return NONE;
    this.taken = this.taken.slice(-LIMITS.output) + this.partial;
    this.partial = "";
    return { lines: [line], whole: [keepLastRedraw(this.taken)], isUnfinished: true };
  }
}
