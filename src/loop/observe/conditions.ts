import type { Condition, Ending } from "../../events/facts.js";
import type { LoopSpec } from "../../events/loop-config.js";
import { boundedMatch } from "../../system/text/bounded-match.js";
import { copyOf, oneLine } from "../../system/text/plain-text.js";
import type { Evidence } from "./evidence/evidence.js";

export type Tests = Partial<Pick<LoopSpec, "until" | "failOn" | "untilOk">>;

/** --fail-on outranks the rest, and otherwise the first one wins. */
export const firstInRank = <T extends Ending>(...held: (T | undefined)[]): T | undefined =>
  held.find((condition) => condition?.kind === "fail_on") ?? held.find(Boolean);

export const testText = ({ until, failOn }: Tests, text: string): Condition | undefined =>
  matchOf("fail_on", failOn, text) ?? matchOf("matched", until, text);

/** Tests one run of a command. Whatever it prints can meet --fail-on, but --until has to be earned. */
export class OutputTest {
  failure?: Condition;
  /** The words of the command that would meet --until by themselves, if an error repeated them. */
  private readonly echoes: string[];
  private match?: Condition;
  /** Matches in lines with an echo, one for each set of echoes. How the command ends decides whether they count. */
  private readonly doubtful = new Map<string, { line: string; match: Condition }>();

  constructor(
    private readonly tests: Tests,
    private readonly evidence: Evidence,
  ) {
    const names = tests.until ? evidence.names() : [];
    this.echoes = placesMatching("--until", tests.until, names).map((at) => names[at] as string);
  }

  /** Takes whole lines, which a pattern may span. */
  addText(output: string): void {
    const { failOn, until } = this.tests;
    this.failure ??= matchOf("fail_on", failOn, output);
    if (!until || this.match) return;
    const text = this.evidence.withoutRefusals(output);
    if (this.echoesIn(text).length === 0) {
      this.match = matchOf("matched", until, text);
      return;
    }
    const lines = text.split("\n");
    const withEcho = lines.filter((line) => this.echoesIn(line).length > 0);
    const others = lines.filter((line) => this.echoesIn(line).length === 0);
    for (const at of placesMatching("--until", until, withEcho)) this.addMatch(withEcho[at] as string, until);
    if (others.length > 0) this.match = matchOf("matched", until, others.join("\n"));
  }

  /** Takes lines that are each tested alone. One that `isUnfinished` has no end for `$` to match. */
  addLines(lines: string[], isUnfinished = false): void {
    const suited = (pattern: RegExp | undefined) => (pattern && isUnfinished ? withoutEnds(pattern) : pattern);
    const failOn = suited(this.tests.failOn);
    const until = suited(this.tests.until);
    const [failing] = placesMatching("--fail-on", failOn, lines);
    if (failing !== undefined) this.failure ??= matchOf("fail_on", failOn, lines[failing] as string);
    for (const at of placesMatching("--until", until, lines)) this.addMatch(lines[at] as string, until);
  }

  /** `exitCode` is undefined while the command runs, and for one that is no program. */
  verdict(exitCode?: number): Condition | undefined {
    if (this.failure || !this.evidence.isSound) return this.failure;
    const earned = [...this.doubtful.values()].find(({ line }) => !this.isComplaint(line, exitCode));
    return this.match ?? earned?.match;
  }

  private addMatch(line: string, until: RegExp | undefined): void {
    if (this.evidence.withoutRefusals(line) !== line) return;
    const echoes = this.echoesIn(line).join("\n");
    if (!echoes) this.match ??= matchOf("matched", until, line);
    if (!echoes || this.doubtful.has(echoes) || this.isComplaint(line)) return;
    const match = matchOf("matched", until, line);
    if (match) this.doubtful.set(echoes, { line: copyOf(line), match });
  }

  private echoesIn(text: string): string[] {
    return this.echoes.filter((name) => text.includes(name));
  }

  private isComplaint(line: string, exitCode?: number): boolean {
    return this.echoes.some((name) => this.evidence.isComplaint(line, name, exitCode));
  }
}

function matchOf(kind: "matched" | "fail_on", pattern: RegExp | undefined, text: string): Condition | undefined {
  if (!pattern) return undefined;
  const option = kind === "matched" ? "--until" : "--fail-on";
  const match = boundedMatch(option, text.length, () => pattern.exec(text));
  if (!match) return undefined;
  const lineStart = text.lastIndexOf("\n", Math.max(0, match.index - 1)) + 1;
  const start = Math.max(lineStart, match.index - 100);
  const [line = ""] = text.slice(start, start + 400).split("\n", 1);
  return { kind, text: oneLine(match[0], 80), line: oneLine(line, 200) };
}

function placesMatching(option: string, pattern: RegExp | undefined, lines: string[]): number[] {
  if (!pattern) return [];
  return boundedMatch(option, 0, () => [...lines.keys()].filter((at) => pattern.test(lines[at] as string)));
}

/** The same pattern, with each `$` that is an anchor made to fail. */
function withoutEnds({ source, flags }: RegExp): RegExp {
  const escapeClassOrEnd = /\\.|\[(?:\\.|[^\]\\])*\]|\$/g;
  const endless = source.replace(escapeClassOrEnd, (part) => (part === "$" ? "(?!)" : part));
  return new RegExp(endless, flags);
}

/** Whether `text` holds the line that met a condition, which is kept with its blanks folded and its end cut. */
export function holdsLine(text: string, { line }: { line: string }): boolean {
  return text.replace(/\s+/g, " ").includes(line.replace(/…$/, ""));
}
