import { boundedMatch } from "../../system/bounded-match.js";
import { oneLine } from "../../system/plain-text.js";
import type { Condition } from "../facts.js";
import type { LoopSpec } from "../parse/spec.js";

export type Tests = Partial<Pick<LoopSpec, "until" | "failOn" | "untilOk">>;

/** --fail-on outranks the rest, and otherwise the first one wins. */
export const firstInRank = (...held: (Condition | undefined)[]): Condition | undefined =>
  held.find((condition) => condition?.kind === "fail_on") ?? held.find(Boolean);

export const testText = ({ until, failOn }: Tests, text: string): Condition | undefined =>
  matchOf("fail_on", failOn, text) ?? matchOf("matched", until, text);

function matchOf(kind: "matched" | "fail_on", pattern: RegExp | undefined, text: string): Condition | undefined {
  const match =
    pattern && boundedMatch(kind === "matched" ? "--until" : "--fail-on", text.length, () => pattern.exec(text));
  return match ? { kind, text: oneLine(match[0], 80) } : undefined;
}
