import { getEventListeners } from "node:events";
import { expect, test, vi } from "vitest";
import { CronSchedule } from "../../src/loop/schedule/cron.ts";
import { IntervalSchedule } from "../../src/loop/schedule/interval.ts";
import { sleepInterruptible } from "../../src/system/time/sleep.ts";
import { advance, DAY, fakeShell, HOUR, MINUTE, onFakeClock, SECOND, standingStill } from "../support/clock.ts";
import { heldReply, refuse, reply } from "../support/server.ts";

test("starts are one interval apart, however long iterations take", async () => {
  const t = await onFakeClock({ durations: [3 * SECOND, 9 * SECOND, 500] });
  await t.run("/loop --bg 10s --count 4 /status");
  await advance(MINUTE);
  expect(t.starts).toEqual([0, 10_000, 20_000, 30_000]);
});

test("ticks missed during a slow iteration merge into one run, back on the grid", async () => {
  const t = await onFakeClock({ durations: [35 * SECOND] });
  await t.run("/loop --bg 10s --count 3 /status");
  await advance(MINUTE);
  expect(t.starts).toEqual([0, 35_000, 40_000]);
  expect(t.texts("iteration_start")[1]).toContain("3 missed iterations merged");
  expect((await t.run("/loop status 1")).text).toMatch(/ran.*\n.*merged +2 iteration/);
});

test("a laptop's sleep merges ticks, and a clock set back does not stall", async () => {
  const t = await onFakeClock();
  await t.run("/loop --bg 1m /status");
  await advance(SECOND);
  vi.setSystemTime(Date.now() + HOUR);
  await advance(2 * SECOND);
  expect(t.of("iteration_end").map(({ merged }) => merged)).toEqual([0, 59]);
  vi.setSystemTime(Date.now() - DAY);
  await advance(MINUTE);
  expect(t.starts).toHaveLength(3);
});

test("a 30-day sleep neither fires early nor leaves a listener", async () => {
  vi.useFakeTimers();
  const { signal } = new AbortController();
  const woke = vi.fn();
  sleepInterruptible(30 * DAY, signal).then(woke);
  await advance(MINUTE);
  expect(woke).not.toHaveBeenCalled();
  vi.setSystemTime(Date.now() + 30 * DAY);
  await advance(SECOND);
  expect(woke).toHaveBeenCalledWith(true);
  expect(getEventListeners(signal, "abort")).toEqual([]);
});

test("--for lifts the count and ends without a last sleep", async () => {
  const t = await onFakeClock();
  await t.run("/loop --bg 5s --for 1m /status");
  await advance(56 * SECOND);
  expect(t.of("loop_end")[0]).toMatchObject({ reason: "time", info: { ran: 12 } });
});

test("a loop whose time ran out during a laptop's sleep does not run again", async () => {
  const t = await onFakeClock();
  await t.run("/loop --bg 1m --for 1h /status");
  await advance(SECOND);
  vi.setSystemTime(Date.now() + DAY);
  await advance(2 * SECOND);
  expect(t.of("loop_end")[0]).toMatchObject({ reason: "time", info: { ran: 1 } });
});

test.each([
  ["30m", 16, "for 8h:"],
  ["2h", 10, "up to 10 time(s):"],
])("a loop that costs nothing, every %s, runs for 8h or ten ticks: %i", async (interval, ticks, limit) => {
  const t = await onFakeClock();
  await t.run(`/loop --bg ${interval} --changes /status`);
  while (t.of("loop_end").length === 0) {
    await advance(SECOND);
    vi.setSystemTime(Date.now() + 10 * MINUTE);
  }
  expect(t.texts("loop_start")[0]).toContain(limit);
  expect(t.of("iteration_end")).toHaveLength(ticks);
});

test("cron runs first at the first match, which the plan shows, and once even if the clock is set back", async () => {
  const t = await onFakeClock({ now: "2030-01-07T08:59:00" });
  await t.run("/loop --bg --cron '0 9 * * 1-5' /status");
  expect(t.texts("loop_start")[0]).toContain("Starts at 09:00:00");
  await advance(MINUTE + SECOND);
  vi.setSystemTime(Date.now() - 30 * SECOND);
  await advance(MINUTE);
  expect(t.starts).toEqual([MINUTE]);
  expect((await t.run("/loops")).text).toContain("next 2030-01-08 09:00:00");
});

test.each([
  ["30 2 * * *", "2027-03-13T12:00-05:00", ["14T07:00", "15T06:30"]],
  ["30 1 * * *", "2027-11-06T12:00-04:00", ["07T05:30", "08T06:30"]],
  ["*/30 * * * *", "2027-03-14T01:10-05:00", ["14T06:30", "14T07:00", "14T07:30", "14T08:00"]],
  ["*/30 * * * *", "2027-11-07T00:40-04:00", ["07T05:00", "07T05:30", "07T06:00", "07T06:30", "07T07:00"]],
  ["0,30 1 * * *", "2027-11-06T12:00-04:00", ["07T05:00", "07T05:30", "08T06:00"]],
  ["30 1 * * *", "2027-11-07T01:10-05:00", ["08T06:30", "09T06:30"]],
])("%s from %s fires each slot once across daylight saving", (expression, start, expected) => {
  vi.stubEnv("TZ", "America/New_York");
  vi.useFakeTimers({ now: new Date(start) });
  const schedule = new CronSchedule(expression);
  const fired = [];
  while (fired.length < expected.length) {
    vi.advanceTimersByTime(5 * MINUTE);
    for (let due = schedule.take(); due > 0; due--) fired.push(new Date().toISOString().slice(8, 16));
  }
  expect(fired).toEqual(expected);
});

test("a tick that is nearly due can be taken early, and later ones stay on the grid", () => {
  vi.useFakeTimers();
  const schedule = new IntervalSchedule(10 * SECOND);
  expect([schedule.take(), schedule.take(5 * SECOND)]).toEqual([1, 0]);
  vi.advanceTimersByTime(19 * SECOND);
  expect([schedule.take(), schedule.take(5 * SECOND), schedule.dueAt()]).toEqual([1, 1, 30 * SECOND]);
});

test("a prompt starts on the grid, and a late model call is not followed by a burst", async () => {
  const held = heldReply();
  const t = await onFakeClock({ handlers: [held, reply("ok")] });
  await t.run("/loop --bg 10s --count 3 check");
  await standingStill(t.seen("reply"));
  await advance(19 * SECOND);
  held.finish();
  await standingStill(t.seen("iteration_end", 2));
  await advance(11 * SECOND);
  expect(t.starts).toEqual([0, 19_000, 30_000]);
});

test("a loop that waited for the model also waits out the Retry-After of the turn ahead", async () => {
  const answers = [];
  const t = await onFakeClock({ handlers: [(response) => answers.push(response), reply("ok")] });
  const typed = t.run("typed");
  await standingStill(t.server.received(1));
  await t.run("/loop --bg 1h --count 1 check");
  await advance(SECOND);
  refuse(429, {}, { "retry-after": "120" })(answers[0]);
  await standingStill(typed);
  await advance(119 * SECOND);
  expect(t.starts).toEqual([]);
  await advance(SECOND);
  expect((await standingStill(t.seen("loop_end"))).info.ran).toBe(1);
});

test("the watch and the body share one timeout", async () => {
  const t = await onFakeClock({ durations: [6 * SECOND] });
  fakeShell(t, () => ({ ms: 6 * SECOND }));
  await t.run("/loop --bg --count 1 --timeout 10s --watch slow /status");
  await advance(11 * SECOND);
  expect(t.of("iteration_end")).toMatchObject([{ result: "failed", text: expect.stringContaining("timed out") }]);
});

test("a self-paced interval doubles while nothing is new, up to its maximum, and resets on news", async () => {
  const t = await onFakeClock();
  const looks = [];
  fakeShell(t, () => ({ output: `${looks.push(Math.round(performance.now() / SECOND)) > 5}` }));
  await t.run("/loop --bg 30s..3m --watch status /status");
  await advance(8 * MINUTE);
  expect(t.texts("loop_start")[0]).toContain("every 30s..3m");
  expect((await t.run("/loops")).text).toContain("every 30s..3m (now 3m)");
  await advance(4 * MINUTE);
  expect(looks).toEqual([0, 30, 90, 210, 390, 570, 600, 660]);
});

test("the same reply slows a self-paced prompt too", async () => {
  const t = await onFakeClock({ handlers: [reply("same"), reply("same"), reply("other")] });
  await t.run("/loop --bg 10s..1m --count 4 check");
  for (const [index, seconds] of [10, 20, 10].entries()) {
    await standingStill(t.seen("iteration_end", index + 1));
    await advance(seconds * SECOND);
  }
  expect(t.starts).toEqual([0, 10_000, 30_000, 40_000]);
});

test("a self-paced loop looks once more just before its time is up, and /loop run moves none of its ticks", async () => {
  const t = await onFakeClock();
  const looks = [];
  fakeShell(t, () => ({ output: `${looks.push(Math.round(performance.now() / SECOND)) > 0}` }));
  await t.run("/loop --bg 1s..1m --for 14s --watch status /status");
  await advance(5 * SECOND);
  await t.run("/loop run");
  await advance(MINUTE);
  expect(looks).toEqual([0, 1, 3, 5, 7, 14]);
});

test("cron takes 3/20 as 3-59/20", async () => {
  const t = await onFakeClock();
  await t.run("/loop --bg --cron '3/20 * * * *' /status");
  await advance(64 * MINUTE);
  expect(t.starts).toEqual([3, 23, 43, 63].map((minutes) => minutes * MINUTE));
});

test("cron takes jan/3 as jan-dec/3", async () => {
  const t = await onFakeClock();
  await t.run("/loop --bg --cron '0 0 1 jan/3 *' /status");
  expect(new Date(t.session.loops.list()[0].nextAt).getMonth()).toBe(3);
});

test("resuming a loop that is not paused does not start it twice", async () => {
  const t = await onFakeClock();
  await t.run("/loop --bg 1m /status");
  await t.session.loops.resume();
  await advance(MINUTE + SECOND);
  expect([t.of("loop_start").length, t.starts]).toEqual([1, [0, MINUTE]]);
});

test("an extra tick that is requested for a paused loop is not kept for its resume", async () => {
  const t = await onFakeClock();
  for (const line of ["/loop --bg --cron '0 9 * * *' /status", "/loop pause"]) await standingStill(t.run(line));
  await t.session.loops.run();
  await t.session.loops.resume();
  await advance(MINUTE);
  expect(t.starts).toEqual([]);
});

test("however short --for is, the first tick runs", async () => {
  const t = await onFakeClock();
  t.on("loop_start", () => vi.advanceTimersByTime(SECOND));
  await t.run("/loop --bg 1m --for 1ms /status");
  await advance(SECOND);
  expect(t.of("loop_end")).toMatchObject([{ info: { ran: 1 } }]);
});

test("a failed run has one header, and a stopped one is not counted", async () => {
  const t = await onFakeClock({ durations: [HOUR, HOUR] });
  await t.run("/loop --bg 1m --timeout 30s /status");
  await advance(MINUTE + SECOND);
  await standingStill(t.run("/loop stop"));
  expect([t.starts, t.session.loops.history(1).map(({ result }) => result)]).toEqual([
    [0, MINUTE],
    ["failed", "cancelled"],
  ]);
  expect(Object.keys(t.of("loop_end")[0].info)).not.toContain("cancelled");
});
