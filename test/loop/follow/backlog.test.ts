import { expect, test } from "vitest";
import { Backlog, RANKS } from "../../../src/loop/follow/backlog.ts";
import { LIMITS } from "../../../src/system/limits.ts";

test("lines that were shown and are then dropped from a full backlog hide none that are new", () => {
  const backlog = new Backlog();
  const line = `${"x".repeat(1023)}\n`;
  for (let size = 0; size < LIMITS.backlog; size += line.length) backlog.add(line, RANKS.common);
  backlog.takeUnshown();
  backlog.add("ERROR\n", RANKS.news);
  expect([backlog.dropped > 0, backlog.hasUnshown, backlog.takeUnshown()]).toEqual([true, true, "ERROR\n"]);
});

test("the batch that is kept for a failure is shown, although more than that had been", () => {
  const backlog = new Backlog();
  backlog.add("chatter\n".repeat(100), RANKS.common);
  backlog.takeUnshown();
  backlog.add("FATAL\n", RANKS.news);
  backlog.keepOneBatch(100, (line) => line === "FATAL\n", "FATAL");
  expect(backlog.takeUnshown()).toBe("FATAL\n");
});
