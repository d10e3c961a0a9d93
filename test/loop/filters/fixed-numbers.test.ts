import { expect, test } from "vitest";
import { Kinds } from "../../../src/loop/filters/kinds/kinds.ts";
import { chat } from "../../support/session.ts";

const many = (lineAt, count = 12) => Array.from({ length: count }, (_, at) => lineAt(at));

/** The lines after the first that are news. */
function newsIn(lines) {
  const kinds = new Kinds();
  return lines.filter((line) => kinds.observe(line, 0).isNews).slice(1);
}

test.each([
  [(at) => `${at + 1} passed, 0 failed`, "9 passed, 3 failed"],
  [(at) => `Dec 29 10:00:${10 + at} ORA-00001: see trace`, "Dec 29 10:00:59 ORA-00600: see trace"],
  [(at) => `{"id":${at + 1},"retries":0}`, '{"id":99,"retries":4}'],
  [(at) => `10:00:${10 + at},123 0 ${at + 1}`, "10:00:59,123 7 5"],
  [(at) => `${980 + at} rows, 0 failed`, "1,050 rows, 3 failed"],
  [() => "lost 0", "lost 250000"],
  [(at) => `batch ${at + 1}: loss 0.0`, "batch 99: loss 0.5"],
  [(at) => `${at + 1} passed, ${Math.max(0, 2 - at)} failed`, "9 passed, 1 failed"],
])("after many lines with one number the same, another is news, once (%#)", (lineAt, odd) => {
  expect(newsIn([...many(lineAt), odd, lineAt(12), odd])).toEqual([odd]);
});

test.each([
  ["Dec 29 10:00:00 ok", "Dec 30 10:00:01 ok"],
  ["29 Dec 2026 10:00:00,120 ok", "30 Dec 2026 11:01:01,121 ok"],
  ["2026-12-29 ok", "2027-01-01 ok"],
  ["from 10.0.0.1:22", "from 10.0.0.2:23"],
  ["read /items/7 in 0 ms", "read /items/8 in 1 ms"],
  ["worker-1 ok", "worker-2 ok"],
  ["at 1798190000 ok", "at 1798190001 ok"],
])("after many lines of %j, %j is a repeat", (usual, other) => {
  expect(newsIn([...many(() => usual), other])).toEqual([]);
});

test("a number that has been the same on only a few lines is not part of the kind", () => {
  expect(newsIn([...many(() => "3 rows", 9), "4 rows"])).toEqual([]);
});

test.each([1, 2, 9])("a number that was zero on %i line(s), and no longer is, is news", (count) => {
  const lines = [...many(() => "suite done: 0 failed", count), "suite done: 3 failed", "suite done: 3 failed"];
  expect(newsIn(lines)).toEqual(["suite done: 3 failed"]);
});

test("a count that only began at zero is news once, and a value that it then keeps belongs to the kind", () => {
  expect(newsIn(many((at) => `step ${at}`))).toEqual(["step 1"]);
  expect(newsIn(["0 up", ...many(() => "8 up"), "3 up"])).toEqual(["8 up", "3 up"]);
  expect(newsIn(["2 left", "0 left", "0 left", "1 left"])).toEqual([]);
});

test("a number that only changes slowly is news a few times, and then no more", () => {
  expect(newsIn(many((at) => `epoch ${Math.floor(at / 20)}`, 1000))).toHaveLength(5);
});

test("new values go on being news for as long as the usual one comes back", () => {
  const lines = many((at) => `ORA-0000${at % 12 === 11 ? 2 + Math.floor(at / 12) : 1}`, 72);
  expect(newsIn(lines)).toHaveLength(6);
});

test("under --state, a kind's numbers outlast a restart", async () => {
  const t = await chat([], { stateDir: "state" });
  for (const lines of [many((at) => `${at + 1} passed, 0 failed`), ["7 passed, 0 failed", "9 passed, 3 failed"]]) {
    t.write("log", `${lines.join("\n")}\n`);
    await t.run("/loop 1ms --follow 'cat log' --ignore-noise");
  }
  expect(t.texts("output")).toEqual(["1 passed, 0 failed\n", "9 passed, 3 failed\n"]);
});

test("a number that has varied for long is not fixed by a short run", () => {
  expect(newsIn([...many((at) => `${at + 1} rows`, 30), ...many(() => "3 rows"), "4 rows"])).toEqual([]);
});

test("only the first few numbers of a line are remembered", () => {
  expect(new Kinds().observe("7 a ".repeat(200), 0).kind.numbers).toHaveLength(12);
});
