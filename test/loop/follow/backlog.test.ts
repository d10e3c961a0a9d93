import { expect, test } from "vitest";
import { bestOf, RANKS } from "../../../src/loop/filters/kinds/ranking.ts";
import { Backlog } from "../../../src/loop/follow/backlog.ts";
import { entryOf } from "../../../src/loop/follow/excerpt.ts";
import { firstOf, textOf } from "../../../src/loop/follow/pieces.ts";
import { LIMITS } from "../../../src/system/limits.ts";

function backlogOf(...lines) {
  const backlog = new Backlog();
  for (const [text, rank, cameAt = 0] of lines) backlog.add(text, rank, cameAt);
  return backlog;
}

test("lines that were shown and are then dropped from a full backlog hide none that are new", () => {
  const backlog = backlogOf(...Array(LIMITS.backlog / 1024).fill([`${"x".repeat(1023)}\n`, RANKS.common]));
  backlog.shownTo = backlog.end;
  backlog.add("ERROR\n", RANKS.error, 0);
  expect([backlog.dropped > 0, textOf(backlog.unshown)]).toEqual([true, "ERROR\n"]);
});

test("the batch in hand is never dropped, and the lines behind it count toward the limit", () => {
  const backlog = backlogOf(["first\n", RANKS.common]);
  const batch = backlog.nextBatch(1000);
  for (let count = 0; count < 40; count++) backlog.add(`${"x".repeat(2 ** 20 - 1)}\n`, RANKS.familiar, 0);
  expect([backlog.pieces[0].text, backlog.bytes <= LIMITS.backlog + 6]).toEqual(["first\n", true]);
  backlog.remove(batch);
  expect(backlog.bytes / 2 ** 20 + backlog.dropped).toBe(40);
});

test.each([
  ["of one rank", () => 0],
  ["whose ranks alternate", (count) => count % 3],
])("short lines %s are kept in order up to the stated bound, and no further", (_, rankOf) => {
  const backlog = new Backlog();
  const lines = Array.from({ length: 2 ** 20 }, (_, count) => `${count}`.padEnd(15).concat("\n"));
  for (const [count, line] of lines.entries()) backlog.add(line, rankOf(count), 0);
  expect([backlog.dropped, backlog.pieces.length < 120_000]).toEqual([0, true]);
  expect(textOf(backlog.pieces) === lines.join("")).toBe(true);
  backlog.add("one more\n", RANKS.news, 0);
  expect([backlog.dropped > 0, backlog.pieces.at(-1).text]).toEqual([true, expect.stringMatching(/one more\n$/)]);
});

test("lines are kept by rank and then by how late they are, and come back in their order", () => {
  const { pieces } = backlogOf(["a\n", 1], ["b\n", 4], ["c\n", 1], ["too long\n", 3], ["d\n", 0]);
  expect([4, 8, 1].map((bytes) => textOf(bestOf(pieces, bytes)))).toEqual(["b\nc\n", "a\nb\nc\nd\n", "b\n"]);
});

test("a batch ends with a whole line, unless its first is too long", () => {
  const { pieces } = backlogOf(["one\n", 0], ["two\nthree\n", 1]);
  expect([2, 6, 9].map((bytes) => textOf(firstOf(pieces, bytes)))).toEqual(["on", "one\n", "one\ntwo\n"]);
});

test("a line keeps its own time among others of its rank", () => {
  const backlog = backlogOf(["a\n", 0, 0], ["b\n", 0, 60_000]);
  backlog.remove(backlog.nextBatch(2));
  expect(entryOf(backlog.pieces).cameAt).toBe(new Date(60_000).toISOString());
});

test("lines that are restored across a gap keep their positions", () => {
  const backlog = new Backlog();
  const lines = [0, 100].map((start) => ({ text: `at ${start}\n`, start, rank: 0, cameAt: 0 }));
  backlog.restore({ lines, answeredTo: 0, shownTo: 50, dropped: 3 });
  expect([textOf(backlog.unshown), backlog.dropped]).toEqual(["at 100\n", 3]);
});

test("an excerpt has the best of the lines that stand out, one mark, and the last lines", () => {
  const errors = Array(3000).fill([
    ["ERROR common\n", RANKS.commonError],
    ["ok\n", RANKS.common],
  ]);
  const { text } = entryOf(backlogOf(...errors.flat(), ["FATAL\n", RANKS.error], ...errors.flat()).pieces);
  expect(text).toMatch(/^FATAL\n(?:ERROR common\n)+\[… middle left out …\]\nok\n$/);
});

test("after a restart with no lines left, new ones count as not shown", () => {
  const backlog = new Backlog();
  backlog.restore({ lines: [], answeredTo: 40, shownTo: 50, dropped: 0 });
  backlog.add("ERROR\n", RANKS.error, 0);
  expect(textOf(backlog.unshown)).toBe("ERROR\n");
});
