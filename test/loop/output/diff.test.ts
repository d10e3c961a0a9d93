import fc from "fast-check";
import { expect, test } from "vitest";
import { describeChange } from "../../../src/loop/output/diff.ts";
import { newScanner } from "../../support/recordings.ts";

function diff(...texts) {
  const [before, after] = texts.map((lines) => {
    const scanner = newScanner();
    scanner.push(lines.map((line) => `${line}\n`).join(""));
    return scanner.finish(0);
  });
  return describeChange(before, after);
}
const marked = (text, mark) => text.split("\n").flatMap((line) => (line[0] === mark ? line.slice(1) : []));
const lines = (count, line) => Array.from({ length: count }, (_, at) => line(at));

test.each([
  ["distinct", (at) => `job ${at} ok`, (at) => `job ${at} failed`],
  ["equal", () => "ok", () => "failed"],
  ["alternating", (at) => (at % 20 < 10 ? "ok" : "failed"), (at) => (at % 20 < 10 ? "failed" : "ok")],
])("with every tenth of 5,000 %s lines changed, just those are marked", (_, old, changed) => {
  const text = diff(
    lines(5000, old),
    lines(5000, (at) => (at % 10 === 5 ? changed : old)(at)),
  );
  expect(marked(text, "-")).toEqual(lines(500, (at) => old(at * 10 + 5)));
  expect(marked(text, "+")).toEqual(lines(500, (at) => changed(at * 10 + 5)));
});

test("a diff says what it leaves out", () => {
  const old = lines(50_000, (at) => `line ${at}`);
  expect(
    diff(
      old,
      old.map((line) => `${line}!`),
    ),
  ).toMatch(/^\[in all, 50000 lines went and 50000 came.*left out/s);
  const shuffled = diff(old, [...old.toReversed(), "new"]);
  expect([marked(shuffled, "-"), marked(shuffled, "+"), shuffled]).toEqual([
    [],
    ["new"],
    expect.stringContaining("moved"),
  ]);
});

test("lines that only moved past the end of what is compared are not shown as removed", () => {
  const old = lines(90_000, (at) => `${at}`.padEnd(99));
  const text = diff(old, ["x".repeat(500), ...old]);
  expect([marked(text, "-"), marked(text, "+").length]).toEqual([[], 1]);
});

test("applying a diff to the old text gives the new", () => {
  const text = fc.array(fc.constantFrom(..."abcde"), { maxLength: 30, size: "max" });
  fc.assert(
    fc.property(text, text, (old, now) => {
      const [rest, built] = [[...old], []];
      for (const line of diff(old, now).split("\n").filter(Boolean)) {
        if (line[0] === "@") built.push(...rest.splice(0, Number(/\d+/.exec(line)) - 1 - built.length));
        if (line[0] === " " || line[0] === "-") expect(rest.shift()).toBe(line.slice(1));
        if (line[0] === " " || line[0] === "+") built.push(line.slice(1));
      }
      expect([...built, ...rest]).toEqual(now);
    }),
  );
});

test("a pattern of two lines matches where two batches meet", () => {
  const scanner = newScanner({ until: /^first\nsecond$/m });
  for (const text of [`${"x".repeat(1 << 20)}\nfirst\n`, "second\n"]) scanner.push(text);
  expect(scanner.finish(0).condition).toMatchObject({ kind: "matched" });
});
