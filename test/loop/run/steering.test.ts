import { expect, test, vi } from "vitest";
import { advance, onFakeClock, SECOND, standingStill } from "../../support/clock.ts";
import { heldReply, refuse, reply } from "../../support/server.ts";
import { chat, lookOnlyAtTicks, panel } from "../../support/session.ts";

test("the loop that ended last is listed last and forgotten last, whatever its id", async () => {
  const t = await chat();
  await t.run("/loop --bg 1h /status");
  for (let count = 0; count < 20; count++) await t.run("/loop 1s --count 1 /status");
  await t.run("/loop stop 1");
  const listing = (await t.run("/loops")).text;
  expect(listing).toMatch(/^No loop is running\. These have ended:\n#18 .*#21 ended.*#1 ended/s);

  await t.run("/loop --bg 1h /status");
  const ids = t.session.loops.list({ ended: true }).map(({ id }) => id);
  expect(ids.slice(0, 3)).toEqual([22, 1, 3]);
});

test.each(["10s", "10s..1m"])(
  "a pause and a resume of a loop of %s send no request within the minimum interval",
  async (pace) => {
    const t = await onFakeClock({ options: { minIntervalMs: 10 * SECOND } });
    await t.run(`/loop --bg ${pace} check`);
    await standingStill(t.seen("iteration_end"));
    for (let count = 0; count < 3; count++) {
      await advance(SECOND);
      await standingStill(t.session.loops.pause(1));
      await t.session.loops.resume(1);
    }
    await advance(7 * SECOND);
    await standingStill(t.seen("iteration_end", 2));
    expect(t.starts).toEqual([0, 10 * SECOND]);
  },
);

test("a loop that calls no model resumes at once", async () => {
  const t = await onFakeClock({ options: { minIntervalMs: 10 * SECOND } });
  await t.run("/loop --bg 1h /status");
  await advance(SECOND);
  await standingStill(t.session.loops.pause(1));
  await t.session.loops.resume(1);
  await advance(20 * SECOND);
  expect(t.starts).toEqual([0, SECOND]);
});

test("news whose answer finishes while a pause is pending is still notified", async () => {
  lookOnlyAtTicks();
  const held = heldReply();
  const t = await chat([reply("fine"), held]);
  await t.run("/loop --bg 1ms --notify --watch 'echo x >> n; cat n' how?");
  await t.seen("reply", 2);
  await t.run("/loop pause");
  held.finish();
  await t.seen("loop_pause");
  expect(t.notified()).toEqual(["new: x. slow"]);
});

test("a loop whose condition is met does not wait out a Retry-After for its last answer", async () => {
  const t = await chat([refuse(429, {}, { "retry-after": "20" }), reply("late")]);
  await t.run("/loop 1h --watch 'echo done' --until done how?");
  expect(t.session.loops.list({ ended: true })[0].last.text).toMatch(
    /^done\. no last answer: the endpoint asks for a wait/,
  );
  expect(t.of("loop_end")[0].info.facts.ending.kind).toBe("matched");
});

test("a loop that cannot take an extra tick says why, to a command, the library and a route", async () => {
  const t = await panel();
  const launch = vi.fn(({ instanceId }) => ({ instanceId, stop() {} }));
  t.session.launchers.register({ id: "demo", source: "test", label: "demo", launch });
  await t.run("/loops launch demo build.log");
  await t.run("/loop --bg 1h /status");
  await t.seen("iteration_end");
  await t.run("/loop pause 2");
  await t.run("/loop --bg 1h --count 1 /run sleep 20");
  await t.seen("iteration_start", 2);
  const reasons = [
    "Loop 1 runs only when its launcher asks.",
    "Loop 2 is paused; /loop resume 2 goes on.",
    "Loop 3 is on its last iteration.",
  ];

  expect((await t.run("/loop run")).text).toBe(reasons.join("\n"));
  for (const [index, error] of reasons.entries()) {
    await t.session.loops.run(index + 1);
    expect(await t.api("POST", `/api/loops/${index + 1}/run`)).toMatchObject({ status: 409, body: { error } });
  }
  expect(t.notices()).toBe(reasons.join("\n"));
  expect(t.session.loops.list()[0]).toMatchObject({ state: "waiting", nextAt: null, ran: 0 });
});
