import { readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { parseLoopArgs } from "../../../src/loop/parse/line.ts";
import { keyOf } from "../../../src/loop/state/folder.ts";
import { advance, fakeShell, MINUTE, onFakeClock, SECOND, standingStill } from "../../support/clock.ts";
import { callTool, heldReply, reply } from "../../support/server.ts";
import { chat, lookOnlyAtTicks } from "../../support/session.ts";

const UP = { output: "", exitCode: 0, ms: 0 };
const BAD_GATEWAY = "curl: (22) The requested URL returned error: 502";
const DOWN = { output: `${BAD_GATEWAY}\n`, exitCode: 22, ms: 0 };
const HUNG = { ...UP, ms: 60 * MINUTE };

/** A watch on a fake clock. `t.show` changes what its check does, and lets some minutes pass. */
async function watching(args, { first = UP, ...setUp } = {}) {
  const t = await onFakeClock(setUp);
  let site = first;
  fakeShell(t, () => site);
  await standingStill(t.run(`/loop --bg ${args}`));
  await advance(SECOND);
  const show = async (next, minutes) => {
    site = next;
    await advance(minutes * MINUTE);
  };
  return { ...t, show, answered: (count) => standingStill(t.seen("iteration_end", count)) };
}

/** Runs a watch of a real shell line, with one of `scripts` in the file `check` at each tick. */
async function through(scripts, line = "sh check") {
  lookOnlyAtTicks();
  const t = await chat();
  const next = () => t.write("check", scripts.shift());
  next();
  t.on("iteration_end", () => (scripts.length > 0 ? next() : t.session.loops.stop()));
  await t.run(`/loop 1ms --for 1h --notify --watch '${line}'`);
  return t.notified().map((text) => text.replace(/after \d+s|since [\d:]+\d/, "…"));
}

test("an outage is one message down and one up, and /loops says since when", async () => {
  const t = await watching("1m --name shop --notify --watch site");
  await t.show(UP, 4);
  await t.show(DOWN, 14);
  expect((await t.run("/loops")).text).toMatch(/^#1 waiting · FAILING since 08:05 · .*\n.*FAILING: curl/);
  await t.show(UP, 5);
  expect(t.texts("notification")).toEqual([`shop, 08:05: FAILING: ${BAD_GATEWAY}`, "shop, 08:19: OK again after 14m"]);
  expect((await t.run("/loops")).text).not.toContain("FAILING");
});

test("from cron, a recovery says how long the outage took, and another process sees it meanwhile", async () => {
  const t = await onFakeClock({ options: { stateDir: "state" } });
  for (const site of [UP, DOWN, DOWN, DOWN, UP]) {
    fakeShell(t, () => site);
    await standingStill(t.run("/loop 1s --count 1 --notify --watch site"));
    const other = await chat([], { cwd: t.cwd, stateDir: "state" });
    expect((await other.run("/loops")).text.includes("FAILING since 08:05")).toBe(site === DOWN);
    await advance(5 * MINUTE);
  }
  expect(t.notified()).toEqual([`FAILING: ${BAD_GATEWAY}`, "OK again after 15m"]);
});

test.each([
  ["a 1 with nothing on stderr", "echo 0; exit 1", "sh check", ["ok → exit status 1: 0", "exit status 1: 0 → ok"]],
  ["a 1 with something on stderr", "echo no >&2; exit 1", "sh check", ["FAILING: no", "OK again …: ok"]],
  ["a silent 2", "exit 2", "sh check", ["FAILING: exit status 2", "OK again …: ok"]],
  ["a failed stage of a pipe", "echo ok; exit 7", "sh check | cat", ["FAILING: sh exited with status 7", "OK again …"]],
  ["a failure that the line deals with", "exit 7", "sh check || echo down", ["ok → down", "down → ok"]],
])("%s", async (_, script, line, expected) => {
  expect(await through(["echo ok", script, script, "echo ok"], line)).toEqual(expected);
});

test("a test that says no is no outage, whatever the stage before it writes to stderr", async () => {
  const notified = await through(["echo x >&2; echo ok", "echo x >&2"], "sh check | grep -c ok");
  expect(notified).toEqual(["1 → exit status 1: 0"]);
});

test("a duration or a time in failing output is no news, and a count is", async () => {
  const fails = (text) => `echo '${text}' >&2; exit 2`;
  const scripts = [
    "echo 'took 2 ms'",
    "echo 'took 3 ms'",
    fails("10:00:01 1 test failed after 2 ms"),
    fails("10:00:07 1 test failed after 4 ms"),
    fails("10:00:09 4 tests failed after 4 ms"),
  ];
  expect(await through(scripts)).toEqual([
    "took 2 ms → took 3 ms",
    "FAILING: 10:00:01 1 test failed after 2 ms",
    expect.stringMatching(/^FAILING …: .*1 test failed.* → .*4 tests failed/),
  ]);
});

test("a quick check that hangs is told within a minute, once, and its timeouts ring no more", async () => {
  const t = await watching("1m --notify --watch site");
  await t.show(HUNG, 1.8);
  expect(t.texts("notification")).toEqual(["site, 08:01: FAILING: not answering"]);
  expect(t.session.loops.list()[0].facts).toMatchObject({ isFailing: true, failingSince: expect.any(String) });
  await t.show(HUNG, 15);
  await t.show(UP, 10);
  expect(t.notified().slice(1)).toEqual([expect.stringMatching(/^OK again after 20m/)]);
});

test("the error with which a hung check gives up does not ring again, and becomes the outage's reason", async () => {
  const t = await watching("1m --notify --watch site");
  await t.show({ output: "curl: (28) timed out\n", exitCode: 28, ms: MINUTE }, 5);
  await t.show(UP, 3);
  expect(t.notified()).toEqual(["FAILING: not answering", expect.stringMatching(/^OK again after \d+m$/)]);
});

test("a check that has always been slow finishes in peace, and only its first look is remarked on", async () => {
  const t = await watching("5m --notify --watch site", { first: { ...UP, ms: 2 * MINUTE } });
  await advance(30 * MINUTE);
  expect(t.notified()).toEqual(["not answering yet: its first look has taken 45s, and goes on"]);
  expect(t.session.loops.list()[0]).toMatchObject({ failed: 0, facts: { isFailing: false } });
});

test("a hang that passes by itself does not hide the next", async () => {
  const t = await watching("10m --notify --watch site");
  for (const ms of [8 * MINUTE, 0, 8 * MINUTE]) await t.show({ ...UP, ms }, 10);
  await t.show(UP, 9);
  expect(t.notified().map((text) => text.slice(0, 8))).toEqual(["FAILING:", "OK again", "FAILING:", "OK again"]);
});

test("a check that hangs from its first look is told of within a minute, and fails at its timeout", async () => {
  const t = await watching("1m --notify --watch site", { first: HUNG });
  await advance(MINUTE);
  expect(t.notified()).toEqual([expect.stringMatching(/^not answering yet/)]);
  await advance(30 * MINUTE);
  expect(t.notified().slice(1)).toEqual(["FAILING: timed out after 10m"]);
});

test("from cron, a hang is told by how long the look before it took", async () => {
  const t = await watching("1s --count 1 --notify --watch site", { options: { stateDir: "state" } });
  await t.show(HUNG, 1);
  await standingStill(t.run("/loop --bg 1s --count 1 --notify --watch site"));
  await advance(MINUTE);
  expect(t.notified().at(-1)).toBe("FAILING: not answering");
  const other = await chat([], { cwd: t.cwd, stateDir: "state" });
  expect((await other.run("/loops")).text).toContain("FAILING since");
});

test("under --confirm, a hang has to last as long as the looks would have, and an outage counts from its first", async () => {
  const t = await watching("1m --confirm 3 --notify --watch site");
  await t.show({ ...UP, ms: 100 * SECOND }, 1.5);
  await t.show(UP, 3.5);
  await t.show(DOWN, 14);
  await t.show(UP, 5);
  await t.show(HUNG, 4);
  expect(t.notified()).toEqual([`FAILING: ${BAD_GATEWAY}`, "OK again after 14m", "FAILING: not answering"]);
});

test("a look that is stopped has not failed, even if it had met --fail-on", async () => {
  const t = await onFakeClock();
  vi.spyOn(t.ctx.session.children, "run").mockImplementation((_, { onOutput, signal }) => {
    onOutput("FATAL\n");
    return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  });
  await standingStill(t.run("/loop --bg 1m --fail-on FATAL --watch site"));
  await advance(SECOND);
  await standingStill(t.run("/loop stop"));
  expect(t.of("loop_end")[0].info.facts.failingSince).toBeUndefined();
});

test("a line that is wrong from the start rings once, with its pause", async () => {
  const t = await chat();
  await t.run("/loop 1ms --notify --watch no-such-program");
  expect(t.notified()).toEqual([expect.stringMatching(/^FAILING: a program was not found · Loop paused/)]);
});

test("the state comes before the model's answer, and a loop that ends in an outage has failed", async () => {
  const t = await watching("1m --count 3 --notify --watch site why?", {
    handlers: [reply("Fine."), reply("It is down.")],
  });
  await t.answered(1);
  await t.show(DOWN, 1);
  await t.answered(2);
  await t.show(DOWN, 1);
  expect(t.notified()).toEqual([
    `FAILING: ${BAD_GATEWAY}. It is down.`,
    `FAILING since 08:01: ${BAD_GATEWAY} · Loop finished after 3/3 iteration(s)`,
  ]);
  expect(t.of("loop_end")[0].info.facts.verdict).toBe("failed");
});

test("a condition that holds on a failing check is still a success", async () => {
  const t = await chat();
  await t.run("/loop 1ms --until inactive --watch 'echo inactive; exit 3'");
  expect(t.of("loop_end")[0].info.facts.verdict).toBe("succeeded");
});

/** Lets a watch see `news`, whose request is held. The returned `answer` ends it as `handler` would. */
async function withHeldAnswer(option, news, handler) {
  let respond;
  const late = (response, body) => {
    respond = () => handler(response, body);
  };
  const options = { idleTimeoutMs: 9 * MINUTE };
  const t = await watching(`10s ${option} --watch site why?`, {
    handlers: [reply("Fine."), late, reply("Hm.")],
    options,
  });
  await t.answered(1);
  await t.show(news, 1 / 6);
  await standingStill(t.server.received(2));
  const answer = () => {
    respond();
    return t.answered(2);
  };
  return { ...t, answer };
}

const V2 = { ...UP, output: "v2\n" };

test("a late answer does not say again that the check is failing", async () => {
  const t = await withHeldAnswer("--notify", DOWN, reply("Down."));
  await t.show(DOWN, 2);
  await t.answer();
  expect(t.notified()).toEqual([`FAILING: ${BAD_GATEWAY}`, "Down."]);
});

test.each([
  ["--notify", reply("All is well.")],
  ["--notify-if anything", callTool("loop_notify", { text: "All is well." })],
])("under %s, an answer to news from before a hang is not notified after it", async (option, handler) => {
  const t = await withHeldAnswer(option, V2, handler);
  await t.show(HUNG, 1);
  await t.answer();
  expect(t.notified()).toEqual(["new: v2", "FAILING: not answering"]);
});

test("with the model late, the error with which a hung check gives up does not ring again either", async () => {
  const t = await withHeldAnswer("--notify", V2, reply("Hm."));
  await t.show({ output: "curl: (28) timed out\n", exitCode: 28, ms: MINUTE }, 4);
  expect(t.notified()).toEqual(["new: v2", "FAILING: not answering"]);
});

test("under --notify-if, a recovery that another outage has followed is not told as an all clear", async () => {
  const t = await withHeldAnswer("--notify-if serious", DOWN, callTool("loop_notify", { text: "Down." }));
  for (const site of [UP, DOWN]) await t.show(site, 1 / 6);
  await t.answer();
  await t.show(DOWN, 1 / 6);
  await t.answered(3);
  expect(t.notified()).toEqual([`FAILING: ${BAD_GATEWAY}. Down.`]);
});

test.each([
  ["was told", callTool("loop_notify", { text: "Down." }), [`FAILING: ${BAD_GATEWAY}. Down.`, "OK again after 1m"]],
  ["was not told", reply("No matter."), []],
])("under --notify-if, with a model that keeps quiet at the end of an outage that %s", async (_, onDown, expected) => {
  const setUp = { handlers: [reply("Fine."), onDown, reply("Up.")], options: { stateDir: "state" } };
  const line = "1s --count 1 --notify-if serious --watch site";
  const t = await watching(line, setUp);
  for (const [index, site] of [DOWN, UP].entries()) {
    await standingStill(t.seen("loop_end", index + 1));
    await t.show(site, 1);
    await standingStill(t.run(`/loop ${line}`));
  }
  expect(t.notified()).toEqual(expected);
});

test("a state of an earlier version that was failing goes on with that outage", async () => {
  const t = await chat([], { stateDir: "state" });
  const saved = JSON.parse(readFileSync("test/fixtures/state-v2.json", "utf8"));
  const args = "1s --count 1 --notify --watch true";
  const from = Date.now() - 14 * MINUTE;
  const observed = { watched: [{ told: { text: `${BAD_GATEWAY}\n`, exitCode: 22, from, to: from } }] };
  const state = { ...saved, name: undefined, journal: undefined, trouble: undefined, undelivered: [], observed };
  t.write(`state/${keyOf(t.cwd, parseLoopArgs(args))}.json`, JSON.stringify(state));
  await t.run(`/loop ${args}`);
  expect(t.notified().at(-1)).toMatch(/^OK again after 14m/);
});

test.each([
  ["a URL's password", `${"x".repeat(75)} pg://app:hunterhunterhunter@db`],
  ["the command", `${"x".repeat(60)} Command failed: site --token hunter --region somewhere-far-away`],
])("a reason that is cut within %s keeps no part of it", async (_, output) => {
  const args = "1m --count 2 --notify --watch 'site --token hunter --region somewhere-far-away'";
  const t = await watching(args, { first: { output, exitCode: 2 } });
  await advance(MINUTE);
  expect(t.notified().at(-1)).toMatch(/^FAILING since .*xxx.* · Loop finished/);
  expect(t.notified().join()).not.toContain("hunter");
});

test("a failure is told although a look that could not run, and was not told of, came first", async () => {
  const notified = await through(["exit 127", "echo no; exit 22", "echo no; exit 22", "echo ok"]);
  expect(notified).toEqual(["FAILING: no", "OK again …: ok"]);
});

test("quick failures do not make a slow check look hung afterwards", async () => {
  const slow = { ...UP, ms: 2 * MINUTE };
  const t = await watching("5m --notify --watch site", { first: slow });
  for (const site of [slow, DOWN, slow]) await t.show(site, 60);
  expect(t.notified().slice(1)).toEqual([`FAILING: ${BAD_GATEWAY}`, expect.stringMatching(/^OK again/)]);
});

/** Starts a watch anew for each of `sites`, five minutes apart. */
async function fromCron(options, sites) {
  const t = await onFakeClock({ options: { stateDir: "state" } });
  for (const [index, site] of sites.entries()) {
    fakeShell(t, () => site);
    await standingStill(t.run(`/loop --bg 1s --count 1 ${options} --notify --watch site`));
    await advance(5 * MINUTE);
    await standingStill(t.seen("loop_end", index + 1));
  }
  return t.notified().map((text) => text.slice(0, 8));
}

test("from cron too, a check that has become slow is soon known to be", async () => {
  const sites = [UP, ...Array(5).fill({ ...UP, ms: MINUTE })];
  expect(await fromCron("", sites)).toEqual(["FAILING:", "OK again"]);
});

test("from cron, one slow look does not get past --confirm", async () => {
  expect(await fromCron("--confirm 3", [UP, { ...UP, ms: MINUTE }, UP])).toEqual([]);
});

test("a suspension during a look is no outage", async () => {
  const t = await watching("1m --notify --watch site");
  await t.show({ ...UP, ms: 70 * SECOND }, 1);
  const realNow = performance.now.bind(performance);
  const suspended = vi.spyOn(performance, "now").mockImplementation(() => realNow() + 10 * SECOND);
  await advance(46 * SECOND);
  suspended.mockRestore();
  expect(t.notified()).toEqual([]);
});

test.each([
  ["begins", 0, ["FAILING: site: refused; pods: gone: b"]],
  ["ends a hang", MINUTE, ["FAILING: not answering", expect.stringMatching(/^FAILING since.*pods: gone: b$/)]],
])("another command's change is told in the look in which a failure %s", async (_, ms, expected) => {
  const t = await onFakeClock();
  const before = { site: UP, pods: { output: "a\nb\n" } };
  const after = { site: { output: "refused\n", exitCode: 7, ms }, pods: { output: "a\n" } };
  fakeShell(t, (command) => (performance.now() < MINUTE ? before : after)[command]);
  await t.run("/loop --bg 5m --notify --watch site --watch pods");
  await advance(8 * MINUTE);
  expect(t.notified()).toEqual(expected);
});

test("under --notify-if, a late notification of the model does not say again that the check is failing", async () => {
  const t = await withHeldAnswer("--notify-if serious", DOWN, callTool("loop_notify", { text: "Down." }));
  await t.show(DOWN, 2);
  await t.answer();
  expect(t.notified()).toEqual([`FAILING: ${BAD_GATEWAY}`, "Down."]);
});

test("under --notify-if, a recovery is told before the model's notification of a later change", async () => {
  const t = await withHeldAnswer("--notify-if serious", DOWN, callTool("loop_notify", { text: "Down." }));
  for (const site of [UP, V2]) await t.show(site, 1 / 6);
  await t.answer();
  t.server.handlers = [callTool("loop_notify", { text: "New." }, "New.")];
  await t.show(V2, 1 / 6);
  await t.answered(3);
  expect(t.notified().slice(1)).toEqual(["OK again after 10s", "new: v2. New."]);
});

test("under --notify-if, a quiet answer to a recovery gives no all clear while the check hangs again", async () => {
  const t = await withHeldAnswer("--notify-if serious", DOWN, callTool("loop_notify", { text: "Down." }));
  const held = heldReply();
  await t.answer();
  t.server.handlers = [held];
  await t.show(UP, 1 / 6);
  await standingStill(t.server.received(3));
  await t.show(HUNG, 1);
  held.finish();
  await t.answered(3);
  expect(t.notified().slice(1)).toEqual(["OK again after 10s", "FAILING: not answering"]);
});

test("under --notify-if, a recovery that ends the loop is told once", async () => {
  const handlers = ["Down.", "Up."].map((text) => callTool("loop_notify", { text }, text));
  const t = await watching("10s --until v2 --notify-if anything --watch site", { first: DOWN, handlers });
  await t.answered(1);
  await t.show(V2, 1 / 6);
  await standingStill(t.seen("loop_end"));
  expect(t.notified().slice(1)).toEqual([expect.stringMatching(/^OK again after 10s: v2\. Up\. · Loop finished/)]);
});

test("errors that alternate ring once each in an outage, and again in the next", async () => {
  const [a, b] = ["502", "503"].map((code) => `echo error ${code} >&2; exit 22`);
  const notified = await through(["echo ok", a, b, a, b, "echo ok", a, b]);
  expect(notified.map((text) => text.replace(/: .*(?= 50\d$)/, ""))).toEqual([
    "FAILING 502",
    "FAILING … 503",
    "OK again …: ok",
    "FAILING 502",
    "FAILING … 503",
  ]);
});

test("a recovery says so if the check now answers no", async () => {
  const notified = await through(["echo ok", "echo no >&2; exit 7", "exit 1"]);
  expect(notified.at(-1)).toBe("OK again …: exit status 1");
});

test("the rows of a hang are in the order of time, and the quiet ones of an outage say that it lasts", async () => {
  const t = await watching("5m --watch site");
  await t.show({ ...UP, ms: 2 * MINUTE }, 5);
  await t.show(DOWN, 15);
  expect((await t.run("/loop status 1")).text.split("\n").slice(3, -1)).toEqual([
    expect.stringMatching(/08:05:00 +failed +FAILING: not answering$/),
    expect.stringMatching(/08:07:00 +ran +OK again after 2m$/),
    expect.stringMatching(/08:10:00 +ran +FAILING: curl/),
    expect.stringMatching(/08:15:00 +skipped +FAILING since 08:10: no change ×2/),
  ]);
});

test("in the morning, an outage of a loop that has ended lasts only until its last look", async () => {
  const t = await watching("1m --count 3 --watch site", { first: DOWN, options: { stateDir: "state" } });
  await advance(300 * MINUTE);
  const morning = await chat([], { cwd: t.cwd, stateDir: "state" });
  await standingStill(morning.run("what happened?"));
  expect(morning.server.lastPrompt()).toContain("08:00:00] FAILING for 2m or more, not over at its last look: curl");
});
