import { expect, test, vi } from "vitest";
import { advance, DAY, fakeShell, HOUR, MINUTE, standingStill, useFakeClock } from "../../support/clock.ts";
import { chat, workspace } from "../../support/session.ts";

// The fake clock starts on a Monday, at 08:00.

/** Runs each step in a session of its own on one --state folder: it waits `downMs`, starts `line`, and runs `upMs`. */
async function sessions(...steps) {
  const { cwd } = workspace();
  const all = await Promise.all(steps.map(() => chat([], { cwd, stateDir: "state" })));
  useFakeClock();
  for (const [index, { line, downMs = 0, upMs = 0 }] of steps.entries()) {
    const t = all[index];
    vi.setSystemTime(Date.now() + downMs);
    fakeShell(t, () => ({ output: "up\n" }));
    await standingStill(t.run(`/loop --bg ${line}`));
    // The clock jumps, because a fake one takes long to tick through days.
    for (let passed = 0; passed < upMs; passed += HOUR) {
      vi.setSystemTime(Date.now() + HOUR - MINUTE);
      await advance(MINUTE);
    }
    await standingStill(t.session.dispose());
  }
  return all;
}

const DAILY = "--cron '0 9 * * *' --for 30d --notify /status";

test("slots of --cron that pass while loopchat is down are told of once, and not run late", async () => {
  const [, second, third] = await sessions(
    { line: DAILY, upMs: 2 * HOUR },
    { line: DAILY, downMs: 2 * DAY, upMs: HOUR },
    { line: DAILY },
  );
  const missed =
    "2 iteration(s) fell due while loopchat was not running, the first at 2030-01-08 09:00, and will not be run";
  expect([second.notified(), second.of("iteration_start")]).toEqual([[missed], []]);
  expect(second.notices()).toContain(missed);
  expect(third.notified()).toEqual([]);
});

test.each([
  ["no slot has passed", DAILY, { line: DAILY, downMs: 22 * HOUR }],
  ["the loop had ended", "--cron '0 9 * * *' --count 1 /status", { line: DAILY, downMs: 2 * DAY }],
  ["the expression is another", DAILY, { line: DAILY.replace("0 9", "0 7"), downMs: 2 * DAY }],
])("no missed slot is told of if %s", async (_, line, next) => {
  const [, second] = await sessions({ line, upMs: 2 * HOUR }, next);
  expect([second.notified(), second.notices().includes("fell due")]).toEqual([[], false]);
});

test.each([
  ["8h", []],
  ["1d", []],
  ["3d", [expect.stringContaining("its time (3d) is up")]],
])("a watch that has had no news since its restart ends after %s with the notifications %j", async (time, expected) => {
  const line = `4h --for ${time} --notify --watch site`;
  const [, second] = await sessions({ line, upMs: HOUR }, { line, upMs: 3 * DAY });
  expect([second.of("loop_end")[0].reason, second.notified()]).toEqual(["time", expected]);
});

test("a missed slot is not told of again at a resume", async () => {
  const t = await chat([], { stateDir: "state" });
  const next = await chat([], { cwd: t.cwd, stateDir: "state" });
  useFakeClock();
  await standingStill(t.run(`/loop --bg ${DAILY}`));
  await standingStill(t.session.dispose());
  vi.setSystemTime(Date.now() + DAY);
  for (const line of [`/loop --bg ${DAILY}`, "/loop pause", "/loop resume"]) await standingStill(next.run(line));
  expect(next.notified()).toHaveLength(1);
});

const REMINDER = "--at 10:30 --notify /status";

test("an --at that passes while loopchat is down is told of once", async () => {
  const [, second, third] = await sessions(
    { line: REMINDER },
    { line: REMINDER, downMs: 3 * HOUR },
    { line: REMINDER },
  );
  expect(second.notified()).toEqual([expect.stringMatching(/^1 .* not running, the first at 10:30,/)]);
  expect(third.notified()).toEqual([]);
});

test.each([
  ["it is still to come", { line: REMINDER }, HOUR],
  ["it has run", { line: "1h --at 8:30 --notify /status", upMs: HOUR }, 10 * MINUTE],
])("no missed --at is told of if %s", async (_, first, downMs) => {
  const [, second] = await sessions(first, { line: first.line, downMs });
  expect(second.notices()).toContain("was cut off");
  expect(second.notices()).not.toContain("fell due");
});
