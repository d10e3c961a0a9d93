import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { boundedMatch } from "../../../src/system/text/bounded-match.ts";

test("time in which the process did not run is not the pattern's", () => {
  let tries = 0;
  const heldUpOnce = () => {
    tries++;
    if (tries === 1) execFileSync("sleep", ["0.7"]);
    return [..."abc"].map((letter) => /b/.test(letter));
  };
  expect([boundedMatch("--until", 0, heldUpOnce), tries > 1]).toEqual([[false, true, false], true]);
});

test("work that throws is not tried again", () => {
  const overflow = () => {
    throw new RangeError("Maximum call stack size exceeded");
  };
  expect(() => boundedMatch("--until", 0, overflow)).toThrow("simplify it");
});
