import { Failure } from "../../system/failure.js";
import { formatLimit, LIMITS } from "../../system/limits.js";
import { hasMark, withoutFingerprints } from "../../system/masking/mark.js";
import { MaskedOutput } from "../../system/masking/masked-output.js";
import type { Mask, Masker } from "../../system/masking/masker.js";
import { boundedMatch } from "../../system/text/bounded-match.js";
import { keepLastRedraw } from "../../system/text/plain-text.js";
import { ConditionMatcher, type ConditionOptions } from "./conditions.js";
import type { ShellDiagnostics } from "./diagnostics/shell-diagnostics.js";

const BATCH = 1 << 20;
// Batches overlap by this much, so that a pattern of several lines also matches where two of them meet.
const OVERLAP = 1 << 16;

/** The patterns for a scan. Without `ignore`, the output is only tested, and its lines are not kept for comparing. */
export type Patterns = ConditionOptions & { ignore?: RegExp[] };

/** Reads one stream of any length in limited memory, in batches of whole lines. What it keeps is masked. */
export class StreamScanner {
  // `node:crypto` is loaded here, because importing it at the top would slow every start.
  private readonly hash = process.getBuiltinModule("node:crypto").createHash("sha256");
  private readonly clipped: MaskedOutput;
  private readonly mask: Mask;
  readonly lines: string[] = [];
  readonly compared: string[] = [];
  private charactersLeft: number = LIMITS.diff;
  isWhole = true;
  private pending = "";
  private overlap = "";
  readonly matcher: ConditionMatcher;

  constructor(
    private readonly patterns: Patterns,
    private readonly diagnostics: ShellDiagnostics,
    private readonly masker: Masker,
    /** By default only the last redraw of a progress bar is kept, as the earlier ones would differ on every look. */
    private readonly asDisplayed = keepLastRedraw,
  ) {
    this.matcher = new ConditionMatcher(patterns, diagnostics, masker.mask);
    this.clipped = new MaskedOutput(masker);
    this.mask = masker.forStream();
  }

  get excerpt(): string {
    return this.asDisplayed(this.clipped.toString());
  }

  push(text: string): void {
    this.clipped.push(text);
    const isBatchFull = this.pending.length + text.length > BATCH;
    const endOfLines = isBatchFull ? text.lastIndexOf("\n") + 1 : 0;
    if (endOfLines > 0) {
      this.scan(this.pending + text.slice(0, endOfLines));
      this.pending = "";
    }
    this.pending += text.slice(endOfLines);
    if (this.pending.length > LIMITS.outputLine) this.cutLongLine();
  }

  private cutLongLine(): void {
    const { until, failOn, ignore = [] } = this.patterns;
    const limit = formatLimit(LIMITS.outputLine);
    if (until || failOn || ignore.length > 0)
      throw new Failure("other", `a line is too long for a pattern (over ${limit})`);
    this.hash.update(this.pending.slice(0, LIMITS.outputLine));
    this.pending = this.pending.slice(LIMITS.outputLine);
    this.isWhole = false;
  }

  /** Scans the last lines, once no more will come. */
  flush(): void {
    if (this.pending) this.scan(this.pending);
    this.pending = "";
  }

  /** Returns the hash of the whole stream, without what --ignore covers. */
  digest(): string {
    return this.hash.digest("hex");
  }

  private scan(batch: string): void {
    const { until, failOn, ignore } = this.patterns;
    const text = this.asDisplayed(batch).replace(/\n$/, "");
    this.diagnostics.read(text);
    if (until || failOn) this.testWithOverlap(text);
    if (ignore) this.keep(this.masked(text, ignore), ignore);
  }

  private testWithOverlap(text: string): void {
    const tested = this.overlap + text;
    this.matcher.addText(tested);
    const overlapStart = tested.length > OVERLAP ? tested.indexOf("\n", tested.length - OVERLAP) + 1 : 0;
    this.overlap = `${tested.slice(overlapStart)}\n`;
  }

  /** A secret that --ignore covers gets no fingerprint, or each new value of it would be a change. */
  private masked(text: string, ignore: RegExp[]): string {
    const masked = this.mask(text);
    if (masked === text || ignore.length === 0) return masked;
    const realLines = text.split("\n");
    const isIgnored = (real: string) => {
      const rest = boundedMatch("--ignore", real.length, () => withoutIgnored(real, ignore));
      return rest !== real && this.masker.mask(rest) === rest;
    };
    const quieted = (line: string, index: number) =>
      hasMark(line) && isIgnored(realLines[index] as string) ? withoutFingerprints(line) : line;
    return masked.split("\n").map(quieted).join("\n");
  }

  private keep(text: string, ignore: RegExp[]): void {
    const lines = text.split("\n");
    const stripped = ignore.length > 0 ? stripLines(lines, ignore, text.length) : lines;
    const compared = stripped.filter((line) => line !== undefined);
    if (compared.length > 0) this.hash.update(`${compared.join("\n")}\n`);
    for (const [index, line] of stripped.entries()) {
      this.isWhole &&= this.charactersLeft > 0;
      if (!this.isWhole) break;
      this.charactersLeft -= (lines[index] as string).length + 1;
      if (line === undefined) continue;
      this.lines.push(lines[index] as string);
      this.compared.push(line);
    }
  }
}

export const withoutIgnored = (line: string, ignore: RegExp[]): string =>
  ignore.reduce((text, pattern) => text.replace(pattern, ""), line);

/**
 * Applies --ignore to each line. A line that is covered completely becomes undefined, so that adding or removing it is
 * no change.
 */
function stripLines(lines: string[], ignore: RegExp[], size: number): (string | undefined)[] {
  const strip = (line: string) => withoutIgnored(line, ignore);
  return boundedMatch("--ignore", size, () => lines.map(strip)).map((rest, index) => {
    const isTouched = rest !== lines[index];
    if (isTouched && !rest) return undefined;
    // Runs of blanks are collapsed, because an ignored value that grows widens its column on every line of a table.
    return (isTouched ? rest.trimStart() : rest).trimEnd().replace(/(?<=\S)[ \t]{2,}/g, " ");
  });
}
