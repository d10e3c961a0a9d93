import type { Condition, Ending } from "../../events/facts.js";
import type { LoopSpec } from "../../events/terms.js";
import { namesComplainedOf, withoutComplaints } from "../../system/process/shell-errors.js";
import { boundedMatch } from "../../system/text/bounded-match.js";
import { oneLine } from "../../system/text/plain-text.js";

export type Tests = Partial<Pick<LoopSpec, "until" | "failOn" | "untilOk">>;

/** --fail-on outranks the rest, and otherwise the first one wins. */
export const firstInRank = <T extends Ending>(...held: (T | undefined)[]): T | undefined =>
  held.find((condition) => condition?.kind === "fail_on") ?? held.find(Boolean);

export const testText = ({ until, failOn }: Tests, text: string): Condition | undefined =>
  matchOf("fail_on", failOn, text) ?? matchOf("matched", until, text);

/** For a command's output. A word of the command that comes back in a complaint does not meet --until. */
export function testOutput(tests: Tests, command: string, output: string): Condition | undefined {
  const own = withoutComplaints(command, output);
  const condition = testText(tests, own);
  if (condition?.kind !== "matched" || !matchOf("matched", tests.until, command)) return condition;
  const isEcho = (line: string) =>
    namesComplainedOf(command, line).some((name) => matchOf("matched", tests.until, name));
  const said = own.split("\n").filter((line) => !isEcho(line));
  return said.length > 0 ? matchOf("matched", tests.until, said.join("\n")) : undefined;
}

function matchOf(kind: "matched" | "fail_on", pattern: RegExp | undefined, text: string): Condition | undefined {
  const match =
    pattern && boundedMatch(kind === "matched" ? "--until" : "--fail-on", text.length, () => pattern.exec(text));
  if (!match) return undefined;
  const start = Math.max(text.lastIndexOf("\n", Math.max(0, match.index - 1)) + 1, match.index - 100);
  const [line = ""] = text.slice(start, start + 400).split("\n", 1);
  return { kind, text: oneLine(match[0], 80), line: oneLine(line, 200) };
}

/** The same for lines, each by itself. `at` is the line that met the condition. */
export function testLines(tests: Tests, command: string, lines: string[]) {
  for (const [option, pattern] of [
    ["--fail-on", tests.failOn],
    ["--until", tests.until],
  ] as const) {
    if (!pattern) continue;
    const matching = boundedMatch(option, 0, () => [...lines.keys()].filter((at) => pattern.test(lines[at] as string)));
    for (const at of matching) {
      const condition = testOutput(tests, command, lines[at] as string);
      if (condition) return { condition, at };
    }
  }
  return undefined;
}
