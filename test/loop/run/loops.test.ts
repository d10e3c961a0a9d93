import { expect, test, vi } from "vitest";
import { callTool, chunk, hang, heldReply, refuse, reply } from "../../support/server.ts";
import { chat, panel } from "../../support/session.ts";

test("a typed line never waits for a background loop, and cancelling it leaves the loop running", async () => {
  const t = await chat([hang(chunk({ content: "slow" })), reply("typed")]);
  const cancel = new AbortController();
  await t.run("/loop --bg check", cancel);
  await t.seen("reply");
  cancel.abort();
  expect(await t.run("hi")).toMatchObject({ text: "typed" });
  expect(t.session.loops.list()).toMatchObject([{ id: 1, state: "running", schedule: "every 10m" }]);
  await t.run("/loops stop 1");
  expect(t.summary()).toContain("#1 Loop stopped after 0/10");
});

test("due loops wait for the turn that is running, and go oldest first, one at a time", async () => {
  const held = heldReply();
  const t = await chat([held, reply("ok")]);
  const typed = t.run("typed");
  await t.seen("reply");
  for (const name of ["first", "second"]) await t.run(`/loop --bg 1h --count 1 ${name}`);
  await t.run("/loop --bg 1ms --count 5 /run true");
  await t.seen("loop_end");
  expect(t.server.requests).toHaveLength(1);
  held.finish();
  await Promise.all([typed, t.seen("loop_end", 3)]);
  const turns = t.events.filter(({ type }) => type.startsWith("turn_")).map(({ prompt }) => prompt ?? "end");
  expect(turns).toEqual(["typed", "end", "first", "end", "second", "end"]);
});

test("one line names all the loops whose news goes with a prompt", async () => {
  const t = await chat();
  for (const word of ["a", "b", "c"]) await t.run(`/loop --bg 1h --count 1 /run echo ${word}`);
  await t.seen("loop_end", 3);
  await t.run("why?");
  expect(t.texts("notice")).toEqual(["(the latest news of loops 1, 2, 3 goes with this prompt)"]);
});

test("a new answer goes with the next prompt, once", async () => {
  const t = await chat([reply("CI failed")]);
  await t.run("/loop --bg 1h --count 1 --context fresh private");
  await t.run("/loop --bg 1h --count 2 check CI");
  await Promise.all([t.seen("loop_wait"), t.seen("loop_end")]);
  await t.run("why?");
  expect(t.server.lastPrompt()).toMatch(/^<data[^\n]*loop 2[^\n]*\nCI failed\n<\/data>\n\nwhy\?$/);
  expect(t.notices()).toContain("answer of loop 2 goes with this prompt");
  await t.run("/loop pause 2");
  await t.run("/loop resume 2");
  await t.seen("loop_end", 2);
  await t.run("and now?");
  expect(t.server.lastPrompt()).not.toContain("CI failed");
});

test("with nobody at a terminal, a background loop is denied, and told the /allow line", async () => {
  const t = await chat([callTool("run_command", { command: "git status -s" }), reply("no")]);
  await t.run("/loop --bg --count 1 check");
  await t.seen("loop_end");
  expect(t.notices()).toContain("/allow git status -s");
});

test("loops are listed, paused, resumed and stopped without a request", async () => {
  const t = await chat();
  await t.run("/loop --bg 1h /run true");
  await t.run("/loop --bg 2h /run true");
  await t.seen("loop_wait", 2);
  await t.run("/loop pause 1");
  expect((await t.run("/loops")).text).toMatch(
    /#1 paused · every 1h · 1\/10 done\n.*\n#2 waiting .* next .*\(in (2h|1h59m.*)\)/,
  );
  expect((await t.run("/loop stop 7")).error).toBe('no loop "7". Loops: 1, 2');
  expect((await t.run("/clear")).text).toContain("1 background loop(s) go on");
  await t.run("/loop resume");
  await t.seen("loop_wait", 3);
  await t.run("/loop pause 2");
  await t.run("/loop stop");
  expect(
    t
      .of("loop_end")
      .map(({ info }) => [info.id, info.ran])
      .sort(),
  ).toEqual([
    [1, 2],
    [2, 1],
  ]);
  expect([t.session.loops.list(), t.server.requests]).toEqual([[], []]);
});

test("a pause lets the run in flight finish", async () => {
  const held = heldReply();
  const t = await chat([held]);
  await t.run("/loop --bg 1ms check");
  await t.seen("reply");
  await t.run("/loop pause");
  held.finish();
  expect((await t.seen("loop_pause")).info).toMatchObject({ state: "paused", ran: 1 });
});

test("there are at most 50 background loops", async () => {
  const t = await chat();
  for (let count = 0; count < 50; count++) await t.run("/loop --bg /status");
  expect((await t.run("/loop --bg /status")).error).toContain("already 50");
});

test("a loop that waits for the model still ends when its time is up", async () => {
  const t = await chat([hang(chunk({ content: "slow" }))]);
  t.run("typed");
  await t.seen("reply");
  await t.run("/loop --bg 10ms --for 50ms check");
  expect([(await t.seen("loop_end")).reason, t.server.requests.length]).toEqual(["time", 1]);
});

test("a loop waits for a slow reader of its output", async () => {
  let release;
  const drained = vi
    .fn()
    .mockReturnValueOnce(undefined)
    .mockReturnValueOnce(
      new Promise((resolve) => {
        release = resolve;
      }),
    );
  const t = await chat([], {}, { drained });
  await t.run("/loop --bg 1ms --count 2 check");
  await t.seen("iteration_end");
  await t.run("typed");
  expect(t.of("iteration_start")).toHaveLength(1);
  release();
  expect((await t.seen("loop_end")).info.ran).toBe(2);
});

test("resume cancels a pause that has not happened yet", async () => {
  const held = heldReply();
  const t = await chat([held, reply("ok")]);
  await t.run("/loop --bg 1ms --count 2 check");
  await t.seen("reply");
  await t.run("/loop pause");
  await t.run("/loop resume");
  held.finish();
  await Promise.race([t.seen("loop_end"), t.seen("loop_pause")]);
  expect(t.summary()).toContain("finished after 2/2");
});

test("resume starts the count of failures afresh", async () => {
  const t = await chat([refuse(400, {})]);
  await t.run("/loop 1ms check");
  await t.run("/loop resume");
  expect(t.of("loop_pause").map(({ info }) => info.failed)).toEqual([3, 6]);
});

test("a user's stop outranks a condition that held in the same tick", async () => {
  const t = await chat([hang(chunk({ content: "slow" }))]);
  await t.run("/loop --bg --watch true --until-ok check");
  await t.seen("reply");
  await t.run("/loop stop");
  expect(t.of("loop_end")).toMatchObject([{ reason: "stopped" }]);
});

test("a turn that waits for an approval blocks no other turn", async () => {
  const ask = vi.fn((_, signal) => new Promise((resolve) => signal.addEventListener("abort", () => resolve())));
  const t = await chat([callTool("run_command", { command: "ls" }), reply("ok")], {}, { ask });
  t.run("typed");
  await expect.poll(() => ask.mock.calls.length).toBe(1);
  await t.run("/loop --bg --count 1 check");
  expect((await t.seen("loop_end")).info.ran).toBe(1);
});

test("a loop keeps its model, and takes the session's when it is resumed", async () => {
  const t = await chat([], { model: undefined });
  t.on("iteration_end", ({ iteration }) => t.run(iteration === 1 ? "/model other" : "/loop pause"));
  await t.run("/loop 1ms --count 3 check");
  await t.run("/loop resume");
  expect(t.server.requests.map(({ model }) => model)).toEqual(["mock", "mock", "other"]);
});

test("a loop that waits for the model shows as due now, and the run for its condition skips the queue", async () => {
  const t = await chat([hang(chunk({ content: "slow" })), reply("ok")]);
  t.run("typed");
  await t.seen("reply");
  await t.run("/loop --bg 1h check");
  await t.seen("loop_state", 2);
  expect((await t.run("/loops")).text).toMatch(/#1 waiting .* due now/);
  await t.run("/loop --bg --watch true --until-ok check");
  expect(await t.seen("loop_end")).toMatchObject({ reason: "condition", info: { ran: 1 } });
});

test("a stop after a pause settles, though a listener resumes every pause", async () => {
  const t = await chat();
  t.on("loop_pause", () => t.run("/loop resume"));
  await t.run("/loop --bg 1h /status");
  await t.seen("loop_wait");
  await Promise.all([t.run("/loop pause"), t.session.loops.stop(1)]);
  expect([t.of("loop_end").length, t.session.loops.list()]).toEqual([1, []]);
});

test("a stop that comes as failures pause the loop is not lost", async () => {
  const t = await chat([refuse(401, {})]);
  t.on("iteration_end", () => t.session.loops.stop());
  await t.run("/loop 1h check");
  expect([t.of("loop_pause"), t.of("loop_end").length]).toEqual([[], 1]);
});

test("a loop answers to its name wherever it answers to its id", async () => {
  const t = await panel([callTool("loop_stop", { name: "my blog" }), reply("Stopped.")]);
  for (const name of ["shop", "my blog"]) await t.run(`/loop --bg 1h --name '${name}' --watch 'echo up'`);
  await t.seen("iteration_end", 2);
  const lines = ["/loop status shop", "/loops shop", "/loop status my blog", "/loop status 'my blog'"];
  for (const [index, line] of lines.entries()) expect((await t.run(line)).text).toMatch(index < 2 ? /^#1 / : /^#2 /);
  expect((await t.run("/loop status my blog 1")).text).toMatch(/^1 .*ran\nup$/);
  expect((await t.api("GET", "/api/loops/my%20blog")).body.id).toBe(2);
  await t.session.loops.pause("shop");
  await t.run("stop the blog's loop");
  expect(t.session.loops.list()).toMatchObject([{ id: 1, state: "paused" }]);
});

test("a name that several live loops share is refused, and one that has ended gives way", async () => {
  const t = await panel();
  for (const _ of [1, 2]) await t.run("/loop --bg 1h --name shop /status");
  expect((await t.run("/loop stop shop")).error).toContain("give an id: 1, 2");
  expect((await t.api("POST", "/api/loops/shop/stop")).status).toBe(409);
  await t.run("/loop stop 2");
  expect((await t.run("/loop status shop")).text).toMatch(/^#1 /);
});

test("a remembered loop answers to its name", async () => {
  const before = await chat([], { stateDir: "state" });
  await before.run("/loop 1s --count 1 --name shop --watch 'echo up'");
  const t = await chat([], { cwd: before.cwd, stateDir: "state" });
  expect((await t.run("/loop status shop")).text).toContain("remembered, ended");
});

test("loop_stop with neither an id nor a name stops nothing", async () => {
  const t = await chat([callTool("loop_stop", {}), reply("Hm.")]);
  await t.run("/loop --bg 1h /status");
  await t.run("stop it");
  expect([t.server.lastToolResult(), t.session.loops.list().length]).toEqual([expect.stringContaining("no loop"), 1]);
});
