import { expect, test } from "vitest";
import { sleepInterruptible } from "../../../src/system/time/sleep.ts";
import { advance, HOUR, MINUTE, onFakeClock, SECOND, standingStill } from "../../support/clock.ts";
import { hang } from "../../support/server.ts";

/** Runs a loop whose commands print `output`, and then take `ms`. Returns how and when it ends. */
async function endOf(args, ms, output = "") {
  const t = await onFakeClock({ handlers: [hang()] });
  t.ctx.session.children.run = async (_, { signal, onOutput }) => {
    onOutput(output, "stdout");
    await sleepInterruptible(ms, signal);
    signal.throwIfAborted();
    return 0;
  };
  let seconds;
  t.on("loop_end", () => {
    seconds = Math.round(performance.now() / SECOND);
  });
  await t.run(`/loop --bg 1s --for 2s ${args}`);
  await standingStill(t.seen("loop_state"));
  await advance(11 * MINUTE);
  const { reason, outcome } = await standingStill(t.seen("loop_end"));
  return [reason, outcome.cause, seconds];
}

test.each([
  ["--until-ok /run check", HOUR, ["time", "unmet", 7]],
  ["--until-ok --watch check", HOUR, ["time", "unmet", 7]],
  ["--until-ok --confirm 2 --watch check", HOUR, ["time", "unmet", 7]],
  ["--until-true done check", HOUR, ["time", "unmet", 7]],
  ["--fail-on FATAL --watch check", HOUR, ["time", "timeout", 7]],
  ["--until-ok /run check", 4 * SECOND, ["condition", undefined, 4]],
  ["/run backup", MINUTE, ["time", undefined, 60]],
])("/loop --for 2s %s, with a command of %i ms, ends as %j", async (args, ms, expected) => {
  expect(await endOf(args, ms)).toEqual(expected);
});

test.each(["/run check", "--watch check"])("what %s has printed by the deadline meets --fail-on", async (args) => {
  expect(await endOf(`--fail-on FATAL ${args}`, HOUR, "FATAL\n")).toEqual(["fail_on", "fail_on", 7]);
});
