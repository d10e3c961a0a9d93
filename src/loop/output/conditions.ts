import type { Condition, Ending } from "../../events/facts.js";
import type { LoopSpec } from "../../events/loop-config.js";
import { MARK } from "../../system/masking/mark.js";
import type { Mask } from "../../system/masking/masker.js";
import { boundedMatch } from "../../system/text/bounded-match.js";
import { copyOf, oneLine } from "../../system/text/plain-text.js";
import type { ShellDiagnostics } from "./diagnostics/shell-diagnostics.js";

export type ConditionOptions = Partial<Pick<LoopSpec, "until" | "failOn" | "untilOk">>;

/** Picks --fail-on if it is among the conditions, and otherwise the first one. */
export const highestPriority = <T extends Ending>(...met: (T | undefined)[]): T | undefined =>
  met.find((condition) => condition?.kind === "fail_on") ?? met.find(Boolean);

export const testText = ({ until, failOn }: ConditionOptions, text: string, mask: Mask): Condition | undefined =>
  matchOf("fail_on", failOn, text, mask) ?? matchOf("matched", until, text, mask);

/**
 * Tests a command's output against --until and --fail-on. A match inside an error message counts only for --fail-on.
 */
export class ConditionMatcher {
  failure?: Condition;
  /** The command's own words that match --until, so that an error which quotes one would look like a success. */
  private readonly matchingArguments: string[];
  private match?: Condition;
  /**
   * Matches in lines that contain such words. They count only if the way the command ends shows that the line was no
   * error.
   */
  private readonly uncertainMatches = new Map<string, { line: string; match: Condition }>();

  constructor(
    private readonly conditions: ConditionOptions,
    private readonly diagnostics: ShellDiagnostics,
    private readonly mask: Mask,
  ) {
    const names = conditions.until ? diagnostics.names() : [];
    this.matchingArguments = indexesMatching("--until", conditions.until, names).map((index) => names[index] as string);
  }

  /** Tests a text of whole lines. A pattern may span several of them. */
  addText(output: string): void {
    const { failOn, until } = this.conditions;
    this.failure ??= matchOf("fail_on", failOn, output, this.mask);
    if (!until || this.match) return;
    const text = this.diagnostics.withoutCannotRunErrors(output);
    if (this.argumentsIn(text).length === 0) {
      this.match = matchOf("matched", until, text, this.mask);
      return;
    }
    const lines = text.split("\n");
    const withArguments = lines.filter((line) => this.argumentsIn(line).length > 0);
    const others = lines.filter((line) => this.argumentsIn(line).length === 0);
    for (const index of indexesMatching("--until", until, withArguments))
      this.addMatch(withArguments[index] as string, until);
    if (others.length > 0) this.match = matchOf("matched", until, others.join("\n"), this.mask);
  }

  /** Tests each line by itself. If the line `isUnfinished`, `$` does not match at its end. */
  addLines(lines: string[], isUnfinished = false): void {
    const suited = (pattern: RegExp | undefined) => (pattern && isUnfinished ? withoutEnds(pattern) : pattern);
    const failOn = suited(this.conditions.failOn);
    const until = suited(this.conditions.until);
    const [failing] = indexesMatching("--fail-on", failOn, lines);
    if (failing !== undefined) this.failure ??= matchOf("fail_on", failOn, lines[failing] as string, this.mask);
    for (const index of indexesMatching("--until", until, lines)) this.addMatch(lines[index] as string, until);
  }

  /** Returns the condition that is met. `exitCode` is undefined while the command runs, and for a built-in command. */
  metCondition(exitCode?: number): Condition | undefined {
    if (this.failure || !this.diagnostics.isTrustworthy) return this.failure;
    const confirmed = [...this.uncertainMatches.values()].find(({ line }) => !this.isErrorAbout(line, exitCode));
    return this.match ?? confirmed?.match;
  }

  private addMatch(line: string, until: RegExp | undefined): void {
    if (this.diagnostics.withoutCannotRunErrors(line) !== line) return;
    const matchingArguments = this.argumentsIn(line).join("\n");
    if (!matchingArguments) this.match ??= matchOf("matched", until, line, this.mask);
    if (!matchingArguments || this.uncertainMatches.has(matchingArguments) || this.isErrorAbout(line)) return;
    const match = matchOf("matched", until, line, this.mask);
    if (match) this.uncertainMatches.set(matchingArguments, { line: copyOf(line), match });
  }

  private argumentsIn(text: string): string[] {
    return this.matchingArguments.filter((name) => text.includes(name));
  }

  private isErrorAbout(line: string, exitCode?: number): boolean {
    return this.matchingArguments.some((name) => this.diagnostics.isErrorAbout(line, name, exitCode));
  }
}

/** Tests the real text, but quotes the masked one, because a match can be any part of a secret. */
function matchOf(
  kind: "matched" | "fail_on",
  pattern: RegExp | undefined,
  real: string,
  mask: Mask,
): Condition | undefined {
  if (!pattern) return undefined;
  const option = kind === "matched" ? "--until" : "--fail-on";
  const find = (tested: string) => boundedMatch(option, tested.length, () => pattern.exec(tested));
  const realMatch = find(real);
  if (!realMatch) return undefined;
  const text = mask(real);
  const match = text === real ? realMatch : find(text);
  if (!match) return { kind, text: MARK, line: MARK };
  const lineStart = text.lastIndexOf("\n", Math.max(0, match.index - 1)) + 1;
  const start = Math.max(lineStart, match.index - 100);
  const [line = ""] = text.slice(start, start + 400).split("\n", 1);
  return { kind, text: oneLine(match[0], 80), line: oneLine(line, 200) };
}

function indexesMatching(option: string, pattern: RegExp | undefined, lines: string[]): number[] {
  if (!pattern) return [];
  return boundedMatch(option, 0, () => [...lines.keys()].filter((index) => pattern.test(lines[index] as string)));
}

/** Returns the same pattern with each `$` anchor changed so that it never matches. */
function withoutEnds({ source, flags }: RegExp): RegExp {
  const escapeClassOrEnd = /\\.|\[(?:\\.|[^\]\\])*\]|\$/g;
  const endless = source.replace(escapeClassOrEnd, (part) => (part === "$" ? "(?!)" : part));
  return new RegExp(endless, flags);
}

/**
 * Whether `text` contains the line that met a condition. That line was stored with its spaces collapsed and its end
 * cut.
 */
export function containsLine(text: string, { line }: { line: string }): boolean {
  return text.replace(/\s+/g, " ").includes(line.replace(/…$/, ""));
}

/**
 * Whether a command has printed an error. To exit non-zero in silence is how `grep` and `test` say that all is
 * well.
 */
export const reportsError = (exitCode: number | undefined, output: string): boolean =>
  Boolean(exitCode && output.trim());
