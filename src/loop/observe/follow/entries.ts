const MOST_LINES = 500;
// `docker compose logs` starts each line with its service.
const SERVICE = /^[\w.-]{1,60} +\| /;
const CONTINUES = /^(?:\s|$|Caused by:|\.\.\. \d+ more|During handling of the above|The above exception was|[}\]]\s*$)/;
const TRACEBACK = /^Traceback \(most recent call last\)/;
const EXCEPTION = /^[\w.$]{0,200}(?:Error|Exception|Throwable)\b/;
const BAD_LEVEL = /\b(?:ERROR|WARN(?:ING)?|SEVERE|FATAL|CRITICAL)\b/;

/** Groups a line with its continuation, such as a Python, Java or Node trace. */
export class Entries {
  private lines: string[] = [];
  private isInTraceback = false;

  constructor(private readonly onEntry: (lines: string[]) => void) {}

  /** The entry in progress. */
  get open(): readonly string[] {
    return this.lines;
  }

  push(line: string): void {
    const text = line.replace(SERVICE, "");
    const isContinuation = CONTINUES.test(text);
    const [first = ""] = this.lines;
    const isTraceback = TRACEBACK.test(text);
    // A trace belongs to the message that announced it. Python's ends with one line that is not indented.
    const isAnnounced = (isTraceback || (this.lines.length === 1 && EXCEPTION.test(text))) && BAD_LEVEL.test(first);
    const isChained = isTraceback && this.lines.length > 1 && !this.lines.at(-1)?.replace(SERVICE, "").trim();
    const belongs = isContinuation || isAnnounced || isChained || this.isInTraceback;
    if (!belongs || this.lines.length >= MOST_LINES) this.close();
    this.lines.push(line);
    this.isInTraceback = isTraceback || (this.isInTraceback && isContinuation);
  }

  close(): void {
    const { lines } = this;
    this.lines = [];
    if (lines.length > 0) this.onEntry(lines);
  }
}
