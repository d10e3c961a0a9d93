import { expect, test } from "vitest";
import { History, latestStanding } from "../../../src/loop/history/history.ts";
import { describeDiff } from "../../../src/messages/diff.ts";
import { en } from "../../../src/messages/en.ts";
import { advance, fakeShell, MINUTE, onFakeClock, SECOND, standingStill } from "../../support/clock.ts";
import { chatter, following } from "../../support/follow.ts";
import { callTool, chunk, heldReply, refuse, reply, stream } from "../../support/server.ts";
import { chat, lookOnlyAtTicks } from "../../support/session.ts";

const AUTO = { approval: "auto" };
const runs = (...commands) => commands.flatMap((command) => [callTool("run_command", { command }), reply("Healthy.")]);
const listed = (t) => t.session.loops.history(1).map(({ text }) => text);
const shown = async (t, args) => (await t.run(`/loop status ${args}`)).text;

function changes(t, first, then) {
  lookOnlyAtTicks();
  t.write("status", first);
  t.on("iteration_end", () => t.write("status", then));
}

test("a run with the same answer gets a row if it ran other commands, and is listed by the first of them", async () => {
  const t = await chat(runs("echo a", "echo b", "echo b", "echo c"), AUTO);
  await t.run("/loop 1ms --count 4 --context last --notify heal the workers");
  expect(listed(t)).toEqual([
    "Healthy.",
    "● run_command echo b · Healthy.",
    "the same again",
    "● run_command echo c · Healthy.",
  ]);
  expect(await shown(t, "1 4")).toContain("● run_command echo c\nHealthy.");
  expect(t.of("iteration_end").map(({ quiet }) => quiet)).toEqual([false, false, true, false]);
  expect(t.notified()).toHaveLength(1);
});

test("the same command with another result, or no command at all, is not the same run", async () => {
  const t = await chat([...runs("mkdir lock", "mkdir lock"), reply("Healthy.")], AUTO);
  await t.run("/loop 1ms --count 3 check");
  expect(listed(t)).toEqual(["Healthy.", "● run_command mkdir lock → exit status 1 · Healthy.", "Healthy."]);
});

test("other commands with the same answer do not speed up a loop that slows down", async () => {
  const t = await chat(runs("echo a", "echo b", "echo c"), AUTO);
  await t.run("/loop 1ms..1h --count 3 check");
  expect(t.of("loop_end")[0].info.facts.pace.nowMs).toBe(4);
});

test("a change is dated when it was seen, and a retry on it when that began", async () => {
  const slow = heldReply();
  const t = await onFakeClock({ handlers: [reply("up"), refuse(400, {}), slow] });
  fakeShell(t, () => ({ output: performance.now() < MINUTE ? "200" : "502", ms: 2 * SECOND }));
  await t.run("/loop --bg 1m --watch health how?");
  for (const count of [1, 2]) {
    await advance(count === 1 ? 2 * SECOND : MINUTE);
    await standingStill(t.seen("iteration_end", count));
  }
  await advance(MINUTE);
  await standingStill(t.seen("reply", 2));
  await advance(16 * SECOND);
  slow.finish();
  await standingStill(t.seen("iteration_end", 3));
  expect((await shown(t, "1")).split("\n").slice(2, -1)).toEqual([
    expect.stringMatching(/1 +08:00:02 +ran +up$/),
    expect.stringMatching(/2 +08:01:02 +failed +200 → 502\. .*400/),
    expect.stringMatching(/3 +08:02:00 +ran +slow$/),
  ]);
});

test.each(["length", "content_filter"])("a reply that %s cut says so, in the list and in full", async (cause) => {
  const t = await chat([stream(chunk({ content: "All is well except ".repeat(20) }, cause))]);
  await t.run("/loop 1s --count 1 check");
  expect(await shown(t, "1")).toContain("reply cut short: All is well");
  expect(await shown(t, "1 1")).toContain("except\n(the reply was cut short)");
});

test.each([
  ["run_command", { command: "exit 3" }, AUTO, /exit 3 → exit status 3\n/],
  ["run_command", { command: "no-such-program" }, AUTO, /→ failed: .*no-such-program: .*not found\n/],
  ["run_command", { command: "ls" }, { approval: "deny" }, /ls → denied: approval mode is deny\n/],
  ["read_file", { path: "gone" }, AUTO, /gone → failed: cannot read gone: /],
])("the call %s %j is on record with what came of it", async (name, args, options, expected) => {
  const t = await chat([callTool(name, args), reply("Done.")], options);
  await t.run("/loop 1s --count 1 check");
  expect(await shown(t, "1 1")).toMatch(expected);
});

test.each(["/run", "--changes /run", "--watch true /run"])(
  "under %s, a non-zero status shows in full",
  async (args) => {
    const t = await chat();
    await t.run(`/loop 1s --count 1 ${args} echo looks fine; exit 4`);
    expect(await shown(t, "1 1")).toMatch(/looks fine\nexit status 4$/);
  },
);

test("a run that its budget refused says so", async () => {
  const t = await chat();
  await t.run("/loop 1s --budget 10 check");
  expect(listed(t)).toEqual(["interrupted: the next request would cross the budget of 10 tokens"]);
  expect(await shown(t, "1 1")).toContain("would cross the budget of 10 tokens");
});

test.each([
  ["--watch 'grep -q 502 status' /run echo '1500 jobs wait'", "1500 jobs wait"],
  ["--watch 'cat status' /run echo restarted", "200 → 502. restarted"],
  ["--watch 'cat status' /run true", "200 → 502"],
  ["--watch 'cat status'", "200 → 502"],
  ["--watch 'cat status' how?", "200 → 502. Hello."],
  ["--watch 'cat status' --watch true", "cat status: 200 → 502"],
  ["/run cat status; echo; echo so far", "502 ↵ so far"],
])("/loop %s is listed as its notification reads", async (args, expected) => {
  const t = await chat();
  changes(t, "200", "502");
  await t.run(`/loop 1ms --count 2 --notify ${args}`);
  expect(listed(t)[1]).toBe(expected);
  expect(t.notified().at(-1).split(" · ")[0]).toBe(expected);
});

test("a run is listed by what the model notified of", async () => {
  const t = await chat([callTool("loop_notify", { text: "The disk is full." }, "I have told the user.")]);
  await t.run("/loop 1s --count 1 --notify-if 'it is serious' check");
  expect(listed(t)).toEqual(["The disk is full."]);
});

test("a long change gives way to its answer, and without one shows how things are now", async () => {
  const t = await chat([reply("Fine."), reply("The worker crashed.")]);
  const pod = (state) => `worker-58c7d4f6b-9qzt7 ${"on node ".repeat(5)}${state}`;
  changes(t, pod("Running"), pod("Error"));
  await t.run("/loop 1ms --count 2 --watch 'cat status' how?");
  expect(listed(t)[1]).toBe("The worker crashed.");
  t.write("status", pod("Running"));
  await t.run("/loop 1ms --count 2 --watch 'cat status'");
  expect(await shown(t, "2")).toMatch(/2 .*Running → .*Error\n/);
});

test("long output is listed by the lines that are new, as text", async () => {
  const t = await chat();
  changes(t, "clean\n", "modified: \x1b[31ma.ts\x07\n");
  await t.run("/loop 1ms --count 2 /run cat status; seq 1000 1100");
  expect(listed(t)[1]).toBe("modified: a.ts");
});

test("a history that has dropped its oldest rows says how many iterations are gone", async () => {
  const t = await onFakeClock();
  fakeShell(t, () => ({ output: `${performance.now()}` }));
  await t.run("/loop --bg 1s --for 1h /run count");
  await advance(99.5 * SECOND);
  expect(await shown(t, "1")).not.toContain("no longer kept");
  await advance(20 * SECOND);
  expect(await shown(t, "1")).toMatch(/count\n +… 20 iteration\(s\) no longer kept\n +21 /);
});

test("commands, their results and a cut outlast a restart, and go with a question about the night", async () => {
  const cut = stream(chunk({ content: "So" }, "length"));
  const before = await chat([callTool("run_command", { command: "exit 3" }), cut], { ...AUTO, stateDir: "state" });
  await before.run("/loop 1s --count 1 --context last check");
  await before.session.dispose();
  const t = await chat([], { cwd: before.cwd, stateDir: "state" });
  expect(await shown(t, "1 1")).toContain("● run_command exit 3 → exit status 3\nSo\n(the reply was cut short)");
  await t.run("what happened?");
  expect(t.server.lastPrompt()).toContain(
    "ran, (the reply was cut short)\n● run_command exit 3 → exit status 3\n=> So",
  );
});

test("/loops says when a failed look has been made good", async () => {
  const t = await onFakeClock();
  fakeShell(t, () => ({ output: "up", ms: performance.now() === MINUTE ? MINUTE : 0 }));
  await t.run("/loop --bg 1m --timeout 10s --watch health");
  await advance(1.5 * MINUTE);
  expect((await t.run("/loops")).text).toMatch(/→ 08:01:00 .*timed out.*$/);
  await advance(10 * MINUTE);
  expect((await t.run("/loops")).text).toMatch(/\(1 failed, 10 unchanged\).*\n.* → 08:02:00 OK again after 1m: up$/);
});

test("a failed request stays the latest word until another has succeeded, also through looks and a restart", async () => {
  const before = await chat([refuse(401, { error: "bad key" })], { stateDir: "state" });
  await before.run("/loop 1ms --count 1 --keep-going --watch 'echo up' how?");
  await before.session.dispose();
  const t = await chat([], { cwd: before.cwd, stateDir: "state" });
  expect((await t.run("/loops")).text).toContain("bad key");
  await t.run("/loop 1ms --count 2 --keep-going --budget 10 --watch 'echo up' how?");
  expect(t.of("loop_start")[0].info.facts.latest.result).toBe("failed");

  const failed = { result: "failed", quiet: false, change: "up" };
  expect(latestStanding([failed, { result: "skipped", quiet: true }])).toBe(failed);
  expect(latestStanding([failed, { result: "ran", quiet: true }])).toBeUndefined();
});

test("a request that hangs shows for how long, and is never due", async () => {
  const t = await onFakeClock({ handlers: [heldReply()] });
  await t.run("/loop --bg 1s check");
  await standingStill(t.seen("reply"));
  await advance(2 * SECOND);
  expect((await t.run("/loops")).text).not.toMatch(/due now|running for/);
  await advance(MINUTE);
  expect((await t.run("/loops")).text).toMatch(/0\/10 done · running for 1m2s · /);
});

test.each([
  ["--count 100 --budget 2k", "cut_short"],
  ["--count 2 --budget 50k", "succeeded"],
])("the verdict on %s is %s, and the line succeeds", async (args, verdict) => {
  const t = await chat();
  const { status } = await t.run(`/loop 1ms ${args} check`);
  expect([status, t.of("loop_end")[0].info.facts.verdict]).toEqual(["done", verdict]);
});

test.each(["--at 9:00", "--cron '0 9 * * *' --count 1"])(
  "/loop run leaves the only run of %s in place",
  async (args) => {
    const t = await onFakeClock();
    await t.run(`/loop --bg ${args} /status`);
    for (const _ of [1, 2]) {
      await t.run("/loop run");
      await advance(MINUTE);
    }
    expect((await t.run("/loops")).text).toMatch(/#1 waiting .* 2\/3 done · next 09:00:00/);
    await advance(120 * MINUTE);
    expect([t.starts, t.summary()]).toEqual([[0, MINUTE, 60 * MINUTE], "#1 Loop finished after 3/3 iteration(s)"]);
  },
);

test("the end of long output is listed from the start of a line, unless little would be left", async () => {
  const t = await chat();
  await t.run("/loop 1s --count 1 /run seq -f 'job %g is done' 100");
  expect(listed(t)[0]).toMatch(/^…job 9\d is done ↵ /);
  await t.run("/loop 1s --count 1 /run seq -s, 100; echo }");
  expect(await shown(t, "2")).toContain(",99,100 ↵ }");
});

test("a blip's row is whole, as nothing else shows what it changed to", async () => {
  const t = await chat();
  changes(t, "the requested address has returned an error, and its status is 502", "all of it is well again");
  t.on("iteration_end", ({ iteration }) => iteration === 3 && t.session.loops.stop());
  await t.run("/loop 1ms --confirm 3 --watch 'cat status'");
  expect(await shown(t, "1")).toMatch(/\(1 of 3\).*502 → all of it is well again\n/);
});

test("/loop run uses up the only run of a loop that has no set time", async () => {
  const t = await onFakeClock();
  fakeShell(t, () => ({ output: "", ms: 60 * MINUTE }));
  await t.run("/loop --bg 1s --count 1 --follow log /status");
  await advance(SECOND);
  await t.run("/loop run");
  await advance(SECOND);
  expect(t.session.loops.list({ ended: true })[0].count).toBe(1);
});

test("the reason why a call failed outlasts a restart, and its cut leaves no part of the key", async () => {
  const options = { ...AUTO, stateDir: "state", apiKey: "sk-0123456789abcdefghij" };
  const before = await chat(runs("cat error; exit 127"), options);
  before.write("error", `no tool ${"x".repeat(180)}${options.apiKey}`);
  await before.run("/loop 1s --count 1 --context last check");
  await before.session.dispose();
  expect(before.of("tool_end")[0].reason).not.toContain("sk-0123");
  const t = await chat([], { cwd: before.cwd, stateDir: "state" });
  expect(await shown(t, "1 1")).toContain("→ failed: no tool ");
});

test("a question about a busy night gets the lines that changed, and a retried change once", async () => {
  lookOnlyAtTicks();
  const before = await chat([reply("Fine."), refuse(400, {}), reply("Fine.")], { stateDir: "state" });
  const still = (name) => `${name} ${"stays as it is ".repeat(30)}\n`;
  const write = (count) => before.write("status", `${still("above")}clients:${count}\n${still("below")}`);
  write(0);
  before.on("iteration_end", ({ iteration }) => iteration !== 2 && write(iteration));
  await before.run("/loop 1ms --count 50 --watch 'cat status' how?");
  await before.session.dispose();
  const t = await chat([], { cwd: before.cwd, stateDir: "state" });
  await t.run("what happened?");
  expect(t.server.lastPrompt()).toContain("ran\n-clients:48\n+clients:49\n=> Fine.");
  expect(t.server.lastPrompt().match(/\+clients:1\n/g)).toHaveLength(1);
});

test("a line that is news for having stopped is listed once, with the reason", () => {
  expect(describeDiff(en, "-clients:1\n+clients:1\n[it stands still]\n", 100)).toBe("clients:1 [it stands still]");
});

test("a run that waits as the endpoint has asked is not said to be running", async () => {
  const t = await onFakeClock({ handlers: [refuse(429, {}, { "retry-after": "20" })] });
  await t.run("/loop --bg 1h check");
  await standingStill(t.seen("notice"));
  await advance(10 * SECOND);
  const { text } = await t.run("/loops");
  expect(text).toMatch(/#1 running .*sends no request until 08:00:2\d/);
  expect(text).not.toContain("running for");
});

test("an extra run of a single --at is not its last", async () => {
  const t = await onFakeClock();
  fakeShell(t, () => ({ output: "", ms: MINUTE }));
  await t.run("/loop --bg --at 9:00 /run slow");
  await t.run("/loop run");
  await advance(SECOND);
  expect(t.session.loops.list()[0]).toMatchObject({ state: "running", facts: { noExtraTick: null } });
});

test("under --state, extra runs of a single --at prompt are not taken for crashed tries", async () => {
  const t = await chat([], { stateDir: "state" });
  await t.run("/loop --bg --at 'in 2 hours' check");
  for (const count of [1, 2, 3]) {
    await t.run("/loop run");
    await Promise.race([t.seen("iteration_end", count), t.seen("loop_end")]);
  }
  expect(t.session.loops.list()).toMatchObject([{ ran: 3, count: 4 }]);
});

test.each(["--cron '0 9 * * *' --count 1", "--at 9:00 1d --count 1"])(
  "an extra run that takes in the only slot of %s is that run, and the loop does not wait another day",
  async (args) => {
    const t = await onFakeClock({ options: { minIntervalMs: 10 * SECOND } });
    await t.run(`/loop --bg ${args} check`);
    await advance(60 * MINUTE - 5 * SECOND);
    await t.run("/loop run");
    await standingStill(t.seen("iteration_end"));
    await advance(MINUTE);
    expect([t.server.requests.length, t.session.loops.list()]).toEqual([1, []]);
  },
);

test.each(["--count 1", "--for 3m"])(
  "a change that is seen during the slow last run of %s gets a row, and reaches a question about the night",
  async (limit) => {
    const slow = heldReply();
    const t = await onFakeClock({ handlers: [slow], options: { stateDir: "state" } });
    fakeShell(t, () => ({ output: performance.now() < 1.5 * MINUTE ? "200" : "502" }));
    await t.run(`/loop --bg 1m ${limit} --keep-going --watch health how?`);
    await standingStill(t.seen("reply"));
    await advance(4 * MINUTE);
    slow.finish();
    await standingStill(t.seen("loop_end"));
    expect(await shown(t, "1")).toMatch(/1 +08:00:00 +ran +slow\n +2 +08:02:00 +waiting +200 → 502\n/);
    await t.session.dispose();
    const morning = await chat([], { cwd: t.cwd, stateDir: "state" });
    await standingStill(morning.run("what happened?"));
    expect(morning.server.lastPrompt()).toContain("+502");
  },
);

test("a change that is seen during a slow run gets no row from a pause, as the next run has it", async () => {
  const slow = heldReply();
  const t = await onFakeClock({ handlers: [slow, reply("Down.")] });
  fakeShell(t, () => ({ output: performance.now() < 1.5 * MINUTE ? "200" : "502" }));
  await t.run("/loop --bg 1m --keep-going --watch health how?");
  await standingStill(t.seen("reply"));
  await advance(3 * MINUTE);
  const pausing = t.run("/loop pause");
  slow.finish();
  await standingStill(Promise.all([pausing, t.seen("loop_pause")]));
  await t.run("/loop resume");
  await standingStill(t.seen("iteration_end", 2));
  expect(listed(t)).toEqual(["slow", "200 → 502. Down."]);
});

/** A watch whose first request is held, while its output changes at one minute and again at two. */
async function heldThroughTwoChanges(options = {}) {
  const slow = heldReply();
  const t = await onFakeClock({ handlers: [slow, reply("Back.")], options });
  fakeShell(t, () => ({ output: ["v1", "v2"][Math.floor(performance.now() / MINUTE)] ?? "v3" }));
  await t.run("/loop --bg 30s --keep-going --watch version how?");
  await standingStill(t.seen("reply"));
  await advance(3 * MINUTE + SECOND);
  return { ...t, slow };
}

test("each change has a row from when it is seen, and the last of one run gets its answer", async () => {
  const t = await heldThroughTwoChanges({ stateDir: "state" });
  t.slow.finish();
  await standingStill(t.seen("iteration_end"));
  await advance(30 * SECOND);
  await standingStill(t.seen("iteration_end", 2));
  const row = /2 +08:01:00 +ran +v1 → v2\n +2 +08:02:00 +ran +v2 → v3. Back.\n/;
  expect(await shown(t, "1 2")).toMatch(/^2 +08:01:00 +ran\n.*\+v2\n2 +08:02:00 +ran\n[^[]*\+v3\nBack\./s);
  expect(await shown(t, "1")).toMatch(row);
  await standingStill(t.session.dispose());
  const later = await chat([], { cwd: t.cwd, stateDir: "state" });
  await standingStill(later.run("/loop --bg 30s --keep-going --watch version how?"));
  expect(
    later.session.loops
      .history(1)
      .map(({ iteration, ticks }) => `${iteration}:${ticks}`)
      .slice(0, 3),
  ).toEqual(["1:1", "2:0", "2:1"]);
});

test("a run that is stopped is listed with the change that it has left unanswered", async () => {
  const t = await heldThroughTwoChanges();
  await standingStill(t.run("/loop stop"));
  expect((await t.run("/loops")).text).toMatch(/→ 08:02:00 v2 → v3$/);
  expect(listed(t)).toEqual(["interrupted: v1", "v1 → v2", "v2 → v3"]);
});

test("a follow's failed run is listed with its lines", async () => {
  const t = await chat([refuse(400, {})]);
  await t.run("/loop 1ms --count 1 --follow 'echo FATAL disk full' how?");
  expect(listed(t)[0]).toMatch(/^FATAL disk full\. .*400/);
});

const WAITING = /\n +1 +08:00:00 +waiting +v1\n +2 +08:01:00 +waiting +v1 → v2\n +2 +08:02:00 +waiting +v2 → v3(\n|$)/;

test("news that waits for a hung request ends the history, until its run has ended", async () => {
  const t = await heldThroughTwoChanges();
  expect(await shown(t, "1")).toMatch(WAITING);
  t.slow.finish();
  await standingStill(t.seen("iteration_end"));
  expect((await shown(t, "1")).match(/waiting +v.*/g)).toHaveLength(2);
  await advance(30 * SECOND);
  await standingStill(t.seen("iteration_end", 2));
  expect(await shown(t, "1")).not.toContain("waiting  ");
});

test("another process lists that news too, and gives it to a question, though it has been shown", async () => {
  const { cwd } = await heldThroughTwoChanges({ stateDir: "state" });
  const t = await chat([], { cwd, stateDir: "state" });
  expect((await t.run("/loops")).text).toMatch(/→ 08:02:00 v2 → v3$/);
  expect(await shown(t, "1")).toMatch(WAITING);
  await standingStill(t.run("what happened?"));
  expect(t.server.lastPrompt()).toMatch(/not yet answered.*\+v2.*\+v3/s);
});

test("another process lists followed lines that wait for a hung request, and gives them to a question", async () => {
  const service = await chat([heldReply()], { stateDir: "state" });
  await service.run("/loop --bg 1s --follow 'echo FATAL one; sleep 60' how?");
  await service.seen("reply");
  const t = await chat([], { cwd: service.cwd, stateDir: "state" });
  expect(await shown(t, "1")).toMatch(/\d\d:\d\d:\d\d +waiting +FATAL one\n/);
  await t.run("what happened?");
  expect(t.server.lastPrompt()).toMatch(/not yet answered\nFATAL one/);
});

test("news that a failed run has a row for is not listed as waiting", async () => {
  const service = await chat([refuse(400, {})], { stateDir: "state" });
  await service.run("/loop --bg 1h --keep-going --watch 'echo up' how?");
  await service.seen("iteration_end");
  const t = await chat([], { cwd: service.cwd, stateDir: "state" });
  for (const session of [service, t]) expect(await shown(session, "1")).not.toMatch(/waiting +up/);
});

test("/loops shows a change that --confirm holds back, until the loop has ended", async () => {
  const t = await chat();
  changes(t, "200", "502");
  await t.run("/loop --bg 1h --confirm 3 --watch 'cat status'");
  await t.seen("iteration_end");
  await t.run("/loop run");
  await t.seen("iteration_end", 2);
  expect((await t.run("/loops")).text).toMatch(/ 200\n +not confirmed \(1 of 3\): 200 → 502$/);
  await t.run("/loop stop");
  expect((await t.run("/loops")).text).not.toContain("not confirmed");
});

test("a loop that has ended is not said to be going on without the model", async () => {
  const t = await chat();
  await t.run("/loop --bg 1h --keep-going --budget 10 --watch 'echo up' how?");
  await t.seen("iteration_end");
  expect((await t.run("/loops")).text).toContain("without the model");
  await t.run("/loop stop");
  expect((await t.run("/loops")).text).not.toContain("without the model");
});

test("a failed run on a first look is listed with what it saw, and its retry by its answer alone", async () => {
  const t = await chat([refuse(400, {}), reply("Fine.")]);
  await t.run("/loop 1ms --count 2 --watch 'echo all-well' how?");
  expect(listed(t)).toEqual([expect.stringMatching(/^all-well\. .*400/), "Fine."]);
});

test("blips are one line of counts, in the status and in the morning, however many there were", async () => {
  const t = await onFakeClock({ options: { stateDir: "state" } });
  const isBlip = (second) => second % 12 === 5;
  const isDown = (second) => second > 660;
  fakeShell(t, () => ({ output: [isBlip, isDown].some((is) => is(performance.now() / SECOND)) ? "502" : "200" }));
  await standingStill(t.run("/loop --bg 1s --for 1h --confirm 3 --watch site"));
  await advance(670 * SECOND);
  const status = await shown(t, "1");
  expect(status).toContain("55 blip(s) passed unconfirmed; the last, at 08:10:53: 200 → 502");
  expect(status.split("\n").slice(2, 5)).toEqual([
    expect.stringMatching(/ 1 .* ran +200$/),
    expect.stringMatching(/ 2-663 .* no confirmed change ×662/),
    expect.stringMatching(/ 664 .* ran +200 → 502$/),
  ]);
  const morning = await chat([], { cwd: t.cwd, stateDir: "state" });
  await standingStill(morning.run("what happened?"));
  expect(morning.server.lastPrompt().match(/.*confirmed.*/g)).toEqual([expect.stringMatching(/^55 blip/)]);
});

test("a hang has a row as soon as it is told, and its end has one", async () => {
  const t = await onFakeClock();
  fakeShell(t, () => ({ output: "up", ms: performance.now() === 5 * MINUTE ? 2 * MINUTE : 0 }));
  await t.run("/loop --bg 5m --watch site");
  await advance(6 * MINUTE);
  expect(listed(t)).toEqual(["up", "FAILING: not answering"]);
  await advance(5 * MINUTE);
  expect(listed(t).slice(2)).toEqual(["OK again after 2m: up", "no change"]);
});

test("a pause while a loop waits for its turn at the model adds no row, and its news still waits", async () => {
  const typed = heldReply();
  const t = await chat([typed, reply("Up.")]);
  t.run("typed");
  await t.seen("reply");
  await t.run("/loop --bg 1h --watch 'echo up' how?");
  await expect.poll(() => t.session.loops.list()[0].facts.waitsFor).toBe("turn");
  await t.session.loops.pause(1);
  expect(t.session.loops.history(1)).toMatchObject([{ iteration: 1, result: "waiting", text: "up" }]);
  typed.finish();
  await t.session.loops.resume(1);
  await t.seen("iteration_end", 2);
  expect(t.session.loops.history(1)).toMatchObject([{ iteration: 1, result: "ran", text: "Up." }]);
});

test("after a restart, the rows that waited are answered, and keep their order", async () => {
  const before = await heldThroughTwoChanges({ stateDir: "state" });
  await standingStill(before.session.dispose());
  const t = await chat([reply("Back.")], { cwd: before.cwd, stateDir: "state" });
  fakeShell(t, () => ({ output: "v3" }));
  await standingStill(t.run("/loop --bg 30s --keep-going --watch version how?"));
  await standingStill(t.seen("iteration_end"));
  expect(t.session.loops.history(1).map(({ iteration, result, text }) => `${iteration} ${result} ${text}`)).toEqual([
    "1 cancelled interrupted: v1",
    "2 ran v1 → v2",
    "2 ran v2 → v3. Back.",
  ]);
});

test("the lines that a follow has not shown share one row, which has the latest of them", async () => {
  const t = await following("5s how?", { handlers: [heldReply()] });
  await t.print("one\n", 120);
  await standingStill(t.seen("reply"));
  await t.print("two\n", 70 * SECOND);
  await t.print("three\n", 10 * SECOND);
  expect(listed(t)).toEqual(["one ↵ two", "three"]);
});

test("a long step stays whole beside many short ones", async () => {
  const table = "| a row of the table |\n".repeat(250);
  const calls = Array.from({ length: 19 }, (_, at) => callTool("run_command", { command: `echo ${at}` }));
  const t = await chat([callTool("run_command", { command: "true" }, table), ...calls, reply("Done.")], AUTO);
  await t.run("/loop 1s --count 1 check");
  expect(t.session.loops.history(1)[0].steps[0].text).toBe(table);
});

test("a tick that a stop has cut off leaves its number to the next start, with the rows that waited", () => {
  const history = new History({ kind: "model", watch: ["site"] }, { wording: en });
  const entry = { seenAt: "2030-01-07T08:00:00Z", text: "up", isChange: false, isDiff: false, isShown: false };
  history.beginTick(1);
  history.beginRun();
  history.addNews(entry);
  expect(history.rows).toMatchObject([{ iteration: 2 }]);
  history.beginTick(1);
  expect(history.rows).toMatchObject([{ iteration: 1 }]);
});

test("a follow's failed run keeps one row, which has what stands out beyond its batch", async () => {
  const t = await following("30s how?", { handlers: [refuse(400, {})] });
  await t.print(`${chatter(100)}ERROR no disk\n`, 120);
  await standingStill(t.seen("iteration_end"));
  expect(t.session.loops.history(1)).toMatchObject([{ result: "failed", change: expect.stringContaining("ERROR") }]);
});

test("a last iteration that leaves a change unanswered does not read as no change", async () => {
  const slow = heldReply();
  const t = await onFakeClock({ handlers: [slow] });
  fakeShell(t, () => (performance.now() < SECOND ? { output: "200" } : { output: "502", ms: 8 * SECOND }));
  await t.run("/loop --bg 1s --for 5s --watch site how?");
  await standingStill(t.seen("reply"));
  await advance(2 * SECOND);
  slow.finish();
  await standingStill(t.seen("iteration_end"));
  await advance(10 * SECOND);
  expect([t.of("loop_end").length, listed(t)]).toEqual([1, ["slow", "200 → 502"]]);
});

test("a follow's line has one row across restarts, and rows keep their order", async () => {
  const t = await following("1h how?", { options: { stateDir: "state" } });
  await t.print("one\n", 120);
  await standingStill(t.seen("iteration_end"));
  await t.print("ERROR two\n");
  await standingStill(t.run("/loop stop"));
  await standingStill(t.run("/loop --bg --follow log 1h how?"));
  await advance(SECOND);
  await standingStill(t.seen("iteration_end", 2));
  expect(t.session.loops.history(2)).toMatchObject([{ iteration: 1 }, { iteration: 2, change: "ERROR two\n" }]);
});

test("news that is seen before a restarted loop's first tick follows the earlier rows", () => {
  const history = new History({ kind: "model", watch: ["site"] }, { wording: en });
  history.restore([{ iteration: 3, ticks: 2, quiet: true, change: "", answer: "" }], 0);
  history.addNews({ seenAt: "2030-01-07T08:00:00Z", text: "up" });
  expect(history.rows.at(-1).iteration).toBe(5);
});

test("followed lines that come during a run that fails get a row", async () => {
  const t = await following("30s how?", { handlers: [refuse(400, {})] });
  t.on("turn_start", () => t.write("ERROR two\nINFO three\n"));
  await t.print("one\n", 120);
  await standingStill(t.seen("iteration_end"));
  expect(listed(t).at(-1)).toContain("ERROR two");
});
