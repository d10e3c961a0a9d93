import { boundedMatch } from "../../system/bounded-match.js";
import { ClippedText } from "../../system/clip.js";
import { LIMITS } from "../../system/limits.js";
import { oneLine } from "../../system/plain-text.js";
import type { Condition } from "../facts.js";
import type { LoopSpec } from "../parse/spec.js";

const BATCH = 1 << 20;

/** One run of a command, reduced to what is needed to compare, show and test it. */
export interface Snapshot {
  command: string;
  exitCode: number | undefined;
  /** Of the whole output, after masking. */
  hash: string;
  /** Head and tail. */
  excerpt: string;
  /** The start of the output, as far as it is diffed, and the same lines masked. */
  lines: string[];
  masked: string[];
  isWhole: boolean;
  condition?: Condition;
}

/** Without `ignore`, the output is only tested, not kept for comparing. */
export type Patterns = Partial<Pick<LoopSpec, "ignore" | "until" | "untilOk">>;

export function matchUntil(until: RegExp | undefined, text: string): Condition | undefined {
  const match = until && boundedMatch("--until", () => until.exec(text));
  return match ? { kind: "matched", text: oneLine(match[0], 80) } : undefined;
}

export function conditionOn(seen: Snapshot[], { untilOk }: Patterns): Condition | undefined {
  if (untilOk && seen.every(({ exitCode }) => exitCode === 0)) return { kind: "exited_ok" };
  return seen.find(({ condition }) => condition)?.condition;
}

/** Takes in output of any length, in batches of whole lines, in bounded memory. */
export class Scanner {
  // Not imported at the top, where it would add to every start.
  private readonly hash = process.getBuiltinModule("node:crypto").createHash("sha256");
  readonly excerpt = new ClippedText();
  private readonly kept: { lines: string[]; masked: string[] }[] = [];
  private keptSize = 0;
  private isWhole = true;
  private pending = "";
  private condition?: Condition;

  constructor(private readonly patterns: Patterns) {}

  push(text: string): void {
    this.excerpt.push(text);
    this.pending += text;
    // Where a batch ends depends on the text alone, never on how it happened to arrive.
    while (this.pending.length > BATCH) {
      const end = this.pending.lastIndexOf("\n", BATCH) + 1 || BATCH;
      this.scan(this.pending.slice(0, end));
      this.pending = this.pending.slice(end);
    }
  }

  finish(command: string, exitCode: number | undefined): Snapshot {
    this.scan(this.pending);
    const join = (key: "lines" | "masked") => ([] as string[]).concat(...this.kept.map((batch) => batch[key]));
    const lines = join("lines");
    const masked = this.patterns.ignore?.length ? join("masked") : lines;
    const { isWhole, condition } = this;
    const hash = this.hash.digest("hex");
    return { command, exitCode, hash, excerpt: this.excerpt.toString(), lines, masked, isWhole, condition };
  }

  private scan(batch: string): void {
    const text = batch.replace(/\n$/, "");
    this.condition ??= matchUntil(this.patterns.until, text);
    if (!this.patterns.ignore || !batch) return;
    const { lines, masked } = this.mask(text.split("\n"));
    if (masked.length > 0) this.hash.update(`${masked.join("\n")}\n`);
    this.isWhole &&= this.keptSize < LIMITS.diff;
    if (this.isWhole) this.kept.push({ lines, masked });
    this.keptSize += batch.length;
  }

  /** A line that the patterns cover entirely is left out, so that it may come and go. */
  private mask(all: string[]): { lines: string[]; masked: string[] } {
    const { ignore = [] } = this.patterns;
    if (ignore.length === 0) return { lines: all, masked: all };
    const masked = boundedMatch("--ignore", () =>
      all.map((line) => ignore.reduce((text, pattern) => text.replace(pattern, ""), line)),
    );
    const stays = (_: string, index: number) => masked[index] !== "" || all[index] === "";
    return { lines: all.filter(stays), masked: masked.filter(stays) };
  }
}
