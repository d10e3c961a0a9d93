import { expect, test, vi } from "vitest";
import { advance, fakeShell, MINUTE, onFakeClock, SECOND, standingStill } from "../../support/clock.ts";
import { hang, refuse, reply } from "../../support/server.ts";
import { chat, lookOnlyAtTicks } from "../../support/session.ts";

/** A loop on a fake clock, whose endpoint does what `world.endpoint` says, and whose command prints `world.output`. */
async function looping(line, world = {}, options = {}) {
  Object.assign(world, { output: "up\n", endpoint: reply("fine"), askedAt: [], ...world });
  const handler = (...args) => {
    world.askedAt.push(Math.round(performance.now() / SECOND));
    return world.endpoint(...args);
  };
  const t = await onFakeClock({ handlers: [handler], options });
  if (line.includes("--follow")) {
    vi.spyOn(t.ctx.session.children, "run").mockImplementation((_, { onOutput }) => {
      world.write = onOutput;
      return new Promise(() => {});
    });
  } else fakeShell(t, () => world);
  await t.run(`/loop --bg ${line}`);
  const isInTurn = () => t.of("turn_start").length > t.of("turn_end").length;
  /** The clock stands still during each turn. */
  const pass = async (seconds) => {
    for (let second = 0; second < seconds; second++) {
      await advance(1);
      if (isInTurn()) await standingStill(t.seen("turn_end", t.of("turn_start").length));
      await advance(SECOND - 1);
    }
  };
  return { ...t, world, pass, state: () => t.session.loops.list({ ended: true })[0] };
}

const BAD_KEY = refuse(401, { error: { message: "Incorrect API key provided", code: "invalid_api_key" } });
const WATCH = "10s --for 2h --keep-going --notify --watch site what changed?";

test.each([
  ["a watch", WATCH],
  ["a plain prompt", "10s --for 2h --keep-going hello"],
])("requests of %s back off, doubling up to ten minutes, and a bad key does not pause it", async (_, line) => {
  const t = await looping(line, { endpoint: BAD_KEY });
  await t.pass(1900);
  const gaps = t.world.askedAt.slice(1).map((at, index) => at - t.world.askedAt[index]);
  expect(gaps.map((gap) => Math.round(gap / 10) * 10)).toEqual([10, 20, 40, 80, 160, 320, 600, 600]);
  expect(t.of("loop_pause")).toEqual([]);
});

test("in an outage each change is notified once without an answer, and the model gets them all when it is back", async () => {
  const t = await looping(WATCH);
  await t.pass(5);
  t.world.endpoint = refuse(400, { error: { message: "down" } });
  for (const output of ["slow\n", "FATAL\n", "up\n"]) {
    t.world.output = output;
    await t.pass(100);
  }
  t.world.endpoint = reply("It failed, and came back.");
  await t.pass(400);
  expect(t.notified()).toEqual([
    "up → slow",
    "the model gave no answer (400: down); still watching",
    "slow → FATAL",
    "FATAL → up",
    "the model answers again · It failed, and came back.",
  ]);
  expect(t.texts("message")).toHaveLength(3);
  expect(t.server.lastPrompt()).toMatch(/previous answer.*\nfine\n.*\+slow\n.*\+FATAL\n.*-FATAL\n\+up\n/s);
  expect(t.world.askedAt).toHaveLength(7);
});

test("a stream's lines are shown in an outage, and reach the model afterwards though no more come", async () => {
  const t = await looping("10s --keep-going --notify-if serious --follow log", { endpoint: BAD_KEY });
  for (const lines of ["one\n", `${"filler\n".repeat(100)}FATAL no disk\n`, "three\n"]) {
    t.world.write(lines);
    await t.pass(12);
  }
  t.world.endpoint = reply("ok");
  await t.pass(120);
  expect(t.texts("output").join("").replaceAll("filler\n", "")).toBe("one\nFATAL no disk\nthree\n");
  expect(t.notified()).toContainEqual(expect.stringContaining("FATAL no disk"));
  expect(t.server.lastPrompt()).toMatch(/one\n.*FATAL no disk\n.*three\n/s);
  expect(t.notified().at(-1)).toMatch(/^the model answers again/);
  expect(t.world.askedAt.length).toBeLessThan(6);
});

test("a condition ends the loop in an outage", async () => {
  const t = await looping(WATCH.replace("--watch", "--fail-on FATAL --watch"), { endpoint: BAD_KEY });
  await t.pass(100);
  t.world.output = "FATAL\n";
  await t.pass(11);
  expect(t.of("loop_end")).toMatchObject([{ reason: "fail_on" }]);
  expect(t.notified().at(-1)).toMatch(/^FATAL · /);
});

test("a long Retry-After delays the requests, but not the news", async () => {
  const t = await looping(WATCH, { endpoint: refuse(429, {}, { "retry-after": "90" }) });
  await t.pass(5);
  t.world.output = "down\n";
  await t.pass(40);
  expect({ asked: t.world.askedAt, notified: t.notified().at(-1) }).toEqual({
    asked: [0],
    notified: "up → down",
  });
});

test("news is shown when its request times out", async () => {
  lookOnlyAtTicks();
  const t = await chat([reply("fine"), hang()]);
  t.write("site", "up\n");
  t.on("iteration_end", () => t.write("site", "down\n"));
  await t.run("/loop 1ms --count 2 --timeout 1s --watch 'cat site' what changed?");
  expect(t.texts("message")).toEqual([expect.stringContaining("+down")]);
});

test.each([
  ["--budget 2500", 2, /budget/],
  ["", 100, /cap of 100/],
])("past its limit (%s), a watch goes on without the model until its time is up", async (budget, requests, why) => {
  const t = await looping(`1s --for 105s ${budget} --ignore-drift --notify --watch site what changed?`);
  t.world.endpoint = reply("fine", { prompt_tokens: 900, completion_tokens: 10 });
  for (let tick = 0; tick < 106; tick++) {
    t.world.output = `${"ab".repeat(tick)}z\n`;
    await t.pass(1);
  }
  const alone = t.notified().filter((text) => text.includes("without the model"));
  expect({ asked: t.world.askedAt.length, shown: t.texts("message").length, alone }).toEqual({
    asked: requests,
    shown: 104 - requests,
    alone: [expect.stringMatching(why)],
  });
  expect(t.of("loop_end")).toMatchObject([{ reason: "time" }]);
});

test("a prompt with no watch still ends at its budget", async () => {
  const t = await looping("1s --for 1h --budget 250 --keep-going hello");
  await t.pass(5);
  expect(t.of("loop_end")).toMatchObject([{ reason: "budget" }]);
});

test("a cap that ends a loop early says which option would have helped", async () => {
  const t = await looping("1s --for 1h hello");
  await t.pass(101);
  expect(t.of("loop_end")).toMatchObject([
    { reason: "model_cap", text: expect.stringMatching(/stopped.*cut its 1h short.*--budget/) },
  ]);
});

test("a failing look is repeated at the usual pace, and notifies when the failures start and stop", async () => {
  const t = await looping("10s --timeout 1s --notify --watch site");
  await t.pass(5);
  t.world.ms = MINUTE;
  await t.pass(60);
  t.world.ms = 0;
  await t.pass(20);
  expect(t.state()).toMatchObject({ state: "waiting", failed: 6 });
  expect(t.notified()).toEqual(["FAILING: timed out after 1s", "OK again after 1m: up"]);
});

test("without --notify, failures are shown but not notified", async () => {
  const t = await looping(WATCH.replace("--notify", ""), { endpoint: BAD_KEY });
  await t.pass(30);
  expect({ notified: t.notified(), told: t.notices().match(/Loop 1: the/g) }).toEqual({
    notified: [],
    told: ["Loop 1: the"],
  });
});

test("a loop whose time is up in an outage has failed, though its last tick made no request", async () => {
  const t = await looping("10s --for 25s --keep-going --watch site what changed?", { endpoint: BAD_KEY });
  await t.pass(30);
  expect(t.of("loop_end")).toMatchObject([{ outcome: { status: "failed", cause: "auth" }, info: { failed: 2 } }]);
});

test("news does not wait for a request that hangs, and a stop is not reported as a recovery", async () => {
  const t = await looping(WATCH);
  await t.pass(5);
  Object.assign(t.world, { endpoint: hang(), output: "FATAL\n" });
  await advance(6 * SECOND);
  await standingStill(t.seen("turn_start", 2));
  await advance(MINUTE);
  expect(t.notified()).toEqual(["up → FATAL"]);
  await advance(10 * MINUTE);
  await standingStill(t.seen("iteration_end", 2));
  await advance(20 * SECOND);
  await standingStill(t.seen("turn_start", 3));
  await standingStill(t.run("/loop stop"));
  expect(t.notified()).toEqual(["up → FATAL", expect.stringContaining("stalled")]);
});

const failsForBad = (failure) => (response, body) => (body.model === "bad" ? failure : reply("fine"))(response);

test("a loop that waits out its back-off does not keep a healthy one from the model", async () => {
  const t = await looping("5s --for 1h --keep-going --model bad hello", { endpoint: failsForBad(BAD_KEY) });
  await t.pass(2);
  await t.run("/loop --bg 5s --for 1h hello");
  await t.pass(100);
  expect(t.session.loops.list()[1]).toMatchObject({ ran: 20, merged: 0 });
});

test("a loop that waits to retry within its turn does not keep a healthy one from the model", async () => {
  const t = await looping("1h --model bad hello", { endpoint: failsForBad(refuse(503, {})) });
  await standingStill(t.seen("notice"));
  await t.run("/loop --bg 1h hello");
  expect(await standingStill(t.seen("iteration_end"))).toMatchObject({ loop: 2, result: "ran" });
});

const LONG = "1m --for 2h --keep-going";
const KINDS = [`${LONG} hello`, `${LONG} --watch site how?`, `${LONG} --follow log how?`];
const ASKS_NOW = [["/loop run"], ["/loop pause", "/loop resume"]];

/** A loop whose requests have failed at 0, 1, 3 and 7 minutes or so, and which is now between two. */
async function backingOff(line, endpoint = BAD_KEY, options = {}) {
  const t = await looping(line, { endpoint }, options);
  t.world.write?.("a line\n");
  await t.pass(8.5 * 60);
  t.world.endpoint = reply("fine");
  return t;
}

test.each(KINDS.flatMap((line) => ASKS_NOW.map((asks) => [asks, line])))(
  "%j tries the model at once in the back-off of %s",
  async (asks, line) => {
    const t = await backingOff(line);
    expect((await t.run("/loops")).text).toContain("waits to try the endpoint again");
    for (const ask of asks) await standingStill(t.run(ask));
    await t.pass(1);
    expect([t.world.askedAt.at(-1), t.state().facts.isFailing]).toEqual([510, false]);
  },
);

test.each(KINDS)("/loop run keeps a wait that the server named, and says so, in %s", async (line) => {
  const t = await backingOff(line, refuse(429, {}, { "retry-after": "3600" }));
  expect((await t.run("/loop run")).text).toMatch(/sends no request until 09:00:0\d, as the endpoint has asked/);
  await t.pass(60);
  expect(t.world.askedAt).toHaveLength(1);
});

test.each(KINDS)("/loop run in a back-off keeps the minimum interval, in %s", async (line) => {
  const t = await looping(line, { endpoint: BAD_KEY }, { minIntervalMs: 10 * SECOND });
  t.world.write?.("a line\n");
  await t.pass(2);
  await t.run("/loop run");
  await t.pass(30);
  const [first, ...later] = t.world.askedAt;
  expect(later).toEqual([first + 10]);
});

test("/loops keeps the reason of a failure when news comes, and drops it once a request has succeeded", async () => {
  const t = await looping(`${LONG} --watch site how?`, { endpoint: BAD_KEY });
  await t.pass(4.5 * 60);
  t.world.output = "down\n";
  await t.pass(60);
  expect((await t.run("/loops")).text).toMatch(/ up → down\n +still failing: .*Incorrect API key/);
  t.world.endpoint = reply("It is down.");
  await t.pass(5 * 60);
  expect((await t.run("/loops")).text).toMatch(/It is down\.$/);
});

test("/loops says that a watch past its budget goes on without the model", async () => {
  const t = await looping(`${LONG} --budget 10 --watch site how?`);
  await t.pass(2);
  expect((await t.run("/loops")).text).toContain("going on without the model: the next request would cross the budget");
});

test("news that comes while a request hangs is the latest word, and is on record if the loop is stopped", async () => {
  const t = await onFakeClock({ handlers: [hang()] });
  fakeShell(t, () => ({ output: `${Math.floor(performance.now() / MINUTE)} failed\n` }));
  await t.run(`/loop --bg ${LONG} --watch site how?`);
  await standingStill(t.server.received(1));
  await advance(3.5 * MINUTE);
  expect((await t.run("/loops")).text).toMatch(/running for 3m30s.*\n.* → 08:03:00 2 failed → 3 failed$/);
  await standingStill(t.run("/loop stop"));
  expect((await t.run("/loop status 1 2")).text).toMatch(/\+1 failed.*\+2 failed.*\+3 failed/s);
});

test("news that the model has failed on stays the latest word through retries, beside the reason", async () => {
  const t = await looping(WATCH, { output: "curl: (22) The requested URL returned error: 502\n", exitCode: 22 });
  await t.pass(5);
  Object.assign(t.world, { output: "", exitCode: 0, endpoint: BAD_KEY });
  await t.pass(60);
  expect((await t.run("/loops")).text).toMatch(/→ 08:00:10 OK again after 10s\n +still failing: .*Incorrect API key/);
  expect((await t.run("/loop status 1")).text).toMatch(/2 +08:00:10 +failed +OK again after 10s\. \w+/);
  t.world.endpoint = reply("It is back.");
  await t.pass(120);
  expect((await t.run("/loops")).text).toMatch(/It is back\.$/);
});

test("a resume tries the model at once for a follow, though its interval has not passed", async () => {
  const t = await looping(`${LONG} --follow log how?`, { endpoint: BAD_KEY });
  t.world.write("a line\n");
  await t.pass(5);
  for (const ask of ["/loop pause", "/loop resume"]) await standingStill(t.run(ask));
  await t.pass(2);
  expect(t.world.askedAt).toHaveLength(2);
});

test("news that comes during a long back-off is listed at once", async () => {
  const t = await backingOff(`${LONG} --watch site how?`);
  t.world.output = "down\n";
  await t.pass(60);
  expect((await t.run("/loop status 1")).text).toMatch(/08:09:00 +waiting +up → down/);
});

test.each(KINDS)("/loop run during a request that then fails is not held by the back-off, in %s", async (line) => {
  const t = await backingOff(line);
  let fail;
  const mayFail = new Promise((resolve) => {
    fail = resolve;
  });
  t.world.endpoint = (...args) => mayFail.then(() => BAD_KEY(...args));
  const asked = t.world.askedAt.length;
  await t.run("/loop run");
  while (t.world.askedAt.length === asked) await advance(0);
  await t.run("/loop run");
  t.world.endpoint = reply("fine");
  fail();
  await t.pass(2);
  expect([t.world.askedAt.length - asked, t.state().facts.isFailing]).toEqual([2, false]);
});
