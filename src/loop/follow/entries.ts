import { hasBadLevel } from "../../system/text/severity.js";
import { withoutPrefix } from "./prefix.js";

const MAX_LINES = 500;
const CONTINUES = /^(?:\s|$|Caused by:|\.\.\. \d+ more|During handling of the above|The above exception was|[}\]]\s*$)/;
const TRACEBACK = "Traceback (most recent call last)";
const EXCEPTION = /^[\w.$]{0,200}(?:Error|Exception|Throwable)\b/;

/** Groups a line with its continuation, such as a Python, Java or Node trace. */
export class EntryGrouper {
  private lines: string[] = [];
  private isInTraceback = false;
  private endsInBlank = false;

  constructor(private readonly onEntry: (lines: string[]) => void) {}

  /** The lines of the entry that is still being collected. */
  get open(): readonly string[] {
    return this.lines;
  }

  push(line: string): void {
    const [first = ""] = this.lines;
    const text = withoutPrefix(line, first);
    const isContinuation = CONTINUES.test(text);
    const isTraceback = line.includes(TRACEBACK);
    // A stack trace belongs to the error message before it. A Python trace ends with one line that is not indented.
    const isAnnounced = (isTraceback || (this.lines.length === 1 && EXCEPTION.test(text))) && hasBadLevel(first);
    const isChained = isTraceback && this.lines.length > 1 && this.endsInBlank;
    const belongs = isContinuation || isAnnounced || isChained || this.isInTraceback;
    if (!belongs || this.lines.length >= MAX_LINES) this.close();
    this.lines.push(line);
    this.endsInBlank = !text.trim();
    this.isInTraceback = isTraceback || (this.isInTraceback && isContinuation);
  }

  close(): void {
    const { lines } = this;
    this.lines = [];
    if (lines.length > 0) this.onEntry(lines);
  }
}
