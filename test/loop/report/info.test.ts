import { expect, test } from "vitest";
import { describeAlert } from "../../../src/messages/alert.ts";
import { de } from "../../../src/messages/de.ts";
import { describeRun } from "../../../src/messages/summary.ts";
import { callTool, chunk, hang, heldReply, refuse, reply } from "../../support/server.ts";
import { chat, withoutHeads } from "../../support/session.ts";

const infoOf = (t, id = 1) => t.session.loops.list({ ended: true }).find((info) => info.id === id);
const secondsToNext = (t) => Math.round((Date.parse(infoOf(t).nextAt) - Date.now()) / 10_000) * 10;

test("a pending pause is in the loop's facts, and an event is emitted when it is requested and when it is cancelled", async () => {
  const t = await chat([heldReply()]);
  await t.run("/loop --bg 1h check");
  await t.seen("reply");
  await t.run("/loop pause");
  expect(t.of("loop_info").at(-1).info).toMatchObject({ nextAt: null, facts: { isPausing: true } });
  expect((await t.run("/loops")).text).toContain("pauses after this iteration");
  await t.run("/loop resume");
  expect(t.of("loop_info").at(-1).info).toMatchObject({ state: "running", facts: { isPausing: false } });
});

test.each([
  ["within its turn", 30, "loop_info", 2],
  ["within its last turn", 30, "loop_info", 1],
  ["between ticks", 600, "iteration_end", 2],
])("a loop that waits out a Retry-After %s says so, and until when", async (_, seconds, event, count) => {
  const t = await chat([refuse(429, {}, { "retry-after": `${seconds}` })]);
  await t.run(`/loop --bg 1s --count ${count} check`);
  await t.seen(event);
  expect({ waitsFor: infoOf(t).facts.waitsFor, seconds: secondsToNext(t) }).toEqual({ waitsFor: "retry", seconds });
  expect((await t.run("/loops")).text).toMatch(/sends no request until .*, as the endpoint has asked/);
});

test("a loop says that it waits for its turn, and then for an approval, and then for nothing", async () => {
  const [typed, last] = [heldReply(), heldReply()];
  let answer;
  const ask = () => new Promise((resolve) => (answer = resolve));
  const t = await chat([typed, callTool("run_command", { command: "true" }), last], {}, { ask });
  t.run("typed");
  await t.seen("reply");
  await t.run("/loop --bg 1h check");
  await expect.poll(() => infoOf(t).facts.waitsFor).toBe("turn");
  typed.finish();
  await expect.poll(() => infoOf(t).facts.waitsFor).toBe("approval");
  answer("yes");
  await t.seen("tool_end");
  expect(t.of("loop_info").at(-1).info.facts.waitsFor).toBe(null);
});

test.each([
  ["1s --count 1 check", true],
  ["1h --for 1m check", true],
  ["1s --watch 'echo done' --until done check", true],
  ["1s --count 2 check", false],
])("during the first run of /loop %s, no next time is given: %s", async (args, isLast) => {
  const t = await chat([hang(chunk({ content: "slow" }))]);
  await t.run(`/loop --bg ${args}`);
  await t.seen("reply");
  expect(infoOf(t).nextAt === null).toBe(isLast);
});

test.each([
  ["--count 1 /run true", "succeeded"],
  ["--until-ok /run true", "succeeded"],
  ["--count 1 /run false", "failed"],
  ["--fail-on bad /run echo bad", "failed"],
  ["--count 1 --until never /run true", "unmet"],
  ["--until never /run true", "stopped"],
])("the verdict of /loop 1h %s is %s", async (args, verdict) => {
  const t = await chat();
  await t.run(`/loop --bg 1h ${args}`);
  await t.seen("iteration_end");
  await t.run("/loop stop");
  expect(infoOf(t).facts).toMatchObject({ verdict, noExtraTick: "ended" });
});

test.each(["", "--keep-going"])(
  "a watch %s that failed and then finds no change is no longer failing",
  async (flag) => {
    const t = await chat();
    await t.run(`/loop --bg 1h ${flag} --watch 'if [ -e broken ]; then no-such-program; fi'`);
    const failing = [];
    for (const [index, line] of ["/run touch broken", "/run rm broken", "/run true"].entries()) {
      await t.seen("iteration_end", index + 1);
      failing.push(infoOf(t).facts.isFailing);
      await t.run(line);
      await t.run("/loop run");
    }
    expect(failing).toEqual([false, true, false]);
  },
);

test("a run and a notification can be worded in another language", async () => {
  const t = await chat([reply("unused")]);
  await t.run("/loop 1s --count 1 --notify /run echo no; exit 1");
  const [{ text, facts }] = t.of("notification");
  expect(withoutHeads(text)).toBe("exit status 1: no · Loop finished after 1/1 iteration(s)");
  expect(withoutHeads(describeAlert(de, facts.alert, facts.info))).toBe(`Exit-Status 1: no · ${de.finished("1/1")}`);
  expect(describeRun(de, infoOf(t).last)).toBe(`${de.exitStatus(1)}: no`);
});
