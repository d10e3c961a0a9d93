import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { advance, onFakeClock, SECOND, standingStill } from "../../support/clock.ts";

// In V8, a slice of a string keeps the whole string alive.

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");
const STYLES_OF_MARK = 40;
const MEGABYTE = 1e6;
const FILLER = `${"some words that never change ".repeat(170)}\n`.repeat(100);

function bytesInUse() {
  collectGarbage();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

/** Lets `count` ticks of one second pass, and forgets their events. */
async function tick(t, count) {
  for (let done = 0; done < count; done++) {
    await advance(SECOND);
    await standingStill(t.seen("iteration_end"));
    t.events.length = 0;
  }
}

const rows = (describe) => Array.from({ length: STYLES_OF_MARK + 10 }, (_, row) => `${describe(row)}\n`).join("");
const name = (row) => `the-worker-of-the-queue-${"x".repeat(row)}`;
const now = () => new Date().toISOString();

/** Each gives the lines that stand above half a megabyte of text in look number `look`. */
const OUTPUTS = {
  "a timestamp": () => `${now()}\n`,
  "a table in which one more number has changed": (look) => rows((row) => `${name(row)} holds ${row < look ? 1 : 2}`),
  "a table in which one more row has an age": (look) =>
    rows((row) => `${name(row)} ${row < look ? `has run since then, up ${look}s` : "is idle"}`),
};

const cases = ["--ignore-noise", "--ignore-drift"].flatMap((option) => Object.keys(OUTPUTS).map((of) => [option, of]));

test.each(cases)("a watch with %s keeps no old looks of %s", async (option, output) => {
  const t = await onFakeClock();
  let look = 0;
  // A spy would keep each call's arguments, and so each look.
  t.ctx.session.children.run = async (_, { onOutput }) => {
    onOutput(OUTPUTS[output](look++) + FILLER);
    return 0;
  };
  await t.run(`/loop --bg 1s ${option} --watch status`);
  await tick(t, 5);
  const before = bytesInUse();
  await tick(t, STYLES_OF_MARK);
  expect(bytesInUse() - before).toBeLessThan(5 * MEGABYTE);
});

test("a loop's history keeps none of the batches that its lines came from", async () => {
  const t = await onFakeClock();
  t.ctx.session.children.run = (_, { onOutput }) => {
    t.print = onOutput;
    return new Promise(() => {});
  };
  await t.run("/loop --bg 1s --follow log");
  const printBatches = async (count) => {
    for (let batch = 0; batch < count; batch++) {
      t.print(`${FILLER}a-last-line-without-a-blank-${batch}\n`);
      await tick(t, 1);
    }
  };
  // The first batches fill the history up to its limit on text, which takes megabytes by design.
  await printBatches(STYLES_OF_MARK);
  const before = bytesInUse();
  await printBatches(STYLES_OF_MARK);
  expect(t.session.loops.history(1)).toHaveLength(2 * STYLES_OF_MARK);
  expect(bytesInUse() - before).toBeLessThan(2 * MEGABYTE);
});
