import { expect, onTestFinished, test, vi } from "vitest";
import { momentOf } from "../../src/loop/parse/moment.ts";
import { CronSchedule } from "../../src/loop/schedule/cron.ts";
import { advance, DAY, HOUR, MINUTE, onFakeClock, useFakeClock } from "../support/clock.ts";
import { chat } from "../support/session.ts";

// The fake clock starts on a Monday, at 08:00.

test.each([
  ["--at 3pm", [7 * HOUR], "15:00:00"],
  ["--at 7:30", [23.5 * HOUR], "2030-01-08 07:30:00"],
  ["--at 'tomorrow 9:00'", [25 * HOUR], "2030-01-08 09:00:00"],
  ["--at 'in 45 minutes'", [45 * MINUTE], "08:45:00"],
  ["--at 'tonight at 1'", [17 * HOUR], "2030-01-08 01:00:00"],
  ["--at 'tonight at midnight'", [16 * HOUR], "2030-01-08 00:00:00"],
  ["--at 'tonight at 9'", [13 * HOUR], "21:00:00"],
  ["--at 9am 10m --for 25m", [60 * MINUTE, 70 * MINUTE, 80 * MINUTE], "09:00:00"],
  ["--at 9am 10m..1h --count 2", [60 * MINUTE, 70 * MINUTE], "09:00:00"],
])("%s runs at %j", async (options, starts, shown) => {
  const t = await onFakeClock();
  await t.run(`/loop --bg ${options} /status`);
  await advance(26 * HOUR);
  expect({ starts: t.starts, ends: t.of("loop_end").length }).toEqual({ starts, ends: 1 });
  expect(t.texts("loop_start")[0]).toContain(`Starts at ${shown}`);
});

test("neither a pause nor an extra run moves the time of the first run", async () => {
  const t = await onFakeClock();
  for (const line of ["/loop --bg --at 9am 1h --count 3 /status", "/loop pause", "/loop resume", "/loop run"]) {
    await t.run(line);
  }
  await advance(3 * HOUR);
  expect(t.starts).toEqual([0, HOUR, 2 * HOUR]);
});

test.each([
  ["--at 'today 7am'", "has passed"],
  ["--at yesterday", "has passed"],
  ["--at '2020-01-01 9:00' 1h", "has passed"],
  ["--at 'Jan 1 9am'", "2031-01-01 09:00:00, which is over 30 days"],
  ["--at soon", "invalid --at"],
  ["--at '3pm or so'", "invalid --at"],
  ["--at '3pm to 5pm'", "invalid --at"],
  ["--at 3pm --count 2", "runs once"],
  ["--at 3pm --cron '0 9 * * *'", "not both"],
  ["--at 3pm 1s --follow log", "cannot be used with --at"],
])("%s is refused", async (options, words) => {
  const t = await onFakeClock();
  expect(await t.run(`/loop --bg ${options} hello`)).toMatchObject({
    cause: "usage",
    error: expect.stringContaining(words),
  });
});

test("a saved loop holds the absolute time, until a repeating one has begun", async () => {
  const t = await onFakeClock();
  await t.run("/loop --bg --at 'in 2 hours' /status");
  await t.run("/loop --bg --at 'in 10 minutes' 1d /status");
  await advance(HOUR);
  for (const line of ["/loop save later", "/loop stop", "/loop load later"]) await t.run(line);
  await advance(2 * HOUR);
  expect(t.starts).toEqual([10 * MINUTE, HOUR, 2 * HOUR]);
});

test.each([
  ["--bg at 3pm remind me to push", "/loop --at 3pm --bg remind me to push"],
  ["--bg in 45 minutes, check CI", "/loop --at 'in 45 minutes' --bg check CI"],
  ["--bg 1h tomorrow at 9am check CI", "/loop 1h --at 'tomorrow at 9am' --bg check CI"],
  ["--bg every day at 9am list the merges", "/loop --cron '0 9 * * *' --bg list the merges"],
  ["--bg every weekday at 17:30 list the merges", "/loop --cron '30 17 * * 1-5' --bg list the merges"],
  ["--bg every Friday at 4pm sum up", "/loop --cron '0 16 * * 5' --bg sum up"],
  ["--bg 1h in the log, what is new at 3pm?", undefined],
  ["--bg 1h today is what day?", undefined],
  ["--bg 1h 5 things to check", undefined],
])("/loop %s stays a prompt, and hints at %s", async (args, line) => {
  const t = await chat();
  t.on("loop_start", () => t.session.loops.stop());
  await t.run(`/loop ${args}`);
  expect(t.texts("notice").map((text) => text.split("For that: ")[1])).toEqual(line ? [line] : []);
  expect(args).toContain(t.of("loop_start")[0].info.prompt);
  if (line) expect(await t.run(line)).toMatchObject({ status: "done" });
});

test.each([
  ["0 23-1 * * *", [15, 16, 17, 39].map((hours) => hours * HOUR)],
  ["0 22-3/2 * * *", [14, 16, 18, 38].map((hours) => hours * HOUR)],
  ["0 8 * * fri-MON", [4, 5, 6, 7, 11].map((days) => days * DAY)],
  ["0 8 * * 7-1,3", [2, 6, 7, 9].map((days) => days * DAY)],
  ["0 8 30-2 * *", [23, 24, 25, 26, 53].map((days) => days * DAY)],
])("the cron %s wraps round", async (expression, expected) => {
  useFakeClock();
  const schedule = new CronSchedule(expression);
  const ticks = expected.map(() => {
    const dueAt = schedule.dueAt();
    schedule.take(dueAt);
    return dueAt;
  });
  expect(ticks).toEqual(expected);
});

test.each(["0 25-3 * * *", "0 8 * * FRI-XYZ", "0 23-3/0 * * *"])("the cron %s is still refused", (expression) => {
  expect(() => new CronSchedule(expression)).toThrow("invalid --cron");
});

test.each([
  ["Asia/Tokyo", "2030-01-07T23:30Z", "23:45 UTC", "2030-01-07T23:45"],
  ["Asia/Tokyo", "2030-01-07T23:30Z", "monday 23:45 UTC", "2030-01-07T23:45"],
  ["Asia/Tokyo", "2030-01-07T23:30Z", "4pm PST", "2030-01-08T00:00"],
  ["America/Los_Angeles", "2030-01-08T02:00Z", "01:00 UTC", "2030-01-09T01:00"],
  ["America/Los_Angeles", "2030-01-08T02:00Z", "10:00 +0900", "2030-01-09T01:00"],
  ["America/Los_Angeles", "2030-01-08T18:07Z", "Tuesday 19:00 UTC", "2030-01-08T19:00"],
  ["America/Los_Angeles", "2030-01-08T18:07Z", "Tuesday 18:00 UTC", "2030-01-15T18:00"],
  ["America/Los_Angeles", "2030-01-08T18:07Z", "next Tuesday 19:00 UTC", "2030-01-15T19:00"],
  ["Asia/Tokyo", "2030-01-07T23:30Z", "tomorrow 9:00 UTC", "2030-01-09T09:00"],
  ["America/Los_Angeles", "2030-01-08T02:00Z", "tomorrow 18:00 UTC", "2030-01-08T18:00"],
])("in %s at %s, --at '%s' is %s UTC", async (zone, now, text, expected) => {
  vi.stubEnv("TZ", zone);
  const t = await onFakeClock({ now });
  await t.run(`/loop --bg --at '${text}' /status`);
  expect(t.session.loops.list()[0].nextAt).toBe(`${expected}:00.000Z`);
});

test.each([
  ["forward", "2027-03-14T06:30:00Z"],
  ["back", "2026-11-01T05:30:00Z"],
  ["back, in the repeated hour", "2026-11-01T06:30:00Z"],
])("on the night when clocks go %s, a length of time is exact", (_, now) => {
  vi.stubEnv("TZ", "America/New_York");
  onTestFinished(() => vi.unstubAllEnvs());
  const minutesTo = (text) => (momentOf(text, new Date(now)) - new Date(now)) / 60_000;
  expect(["in 45 minutes", "in 2 hours", "90 minutes from now"].map(minutesTo)).toEqual([45, 120, 90]);
});
