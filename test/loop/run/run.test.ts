import { expect, test, vi } from "vitest";
import { callTool, refuse, reply, USAGE } from "../../support/server.ts";
import { chat, isAlive } from "../../support/session.ts";

vi.mock("@pydantic/genai-prices", () => ({ calcPrice: (tokens) => ({ total_price: tokens.input_tokens / 100 }) }));

const bad = refuse(400, { error: { message: "no" } });

test("a loop prints its plan, headers and summary, joins the conversation, and does not sleep at the end", async () => {
  const t = await chat();
  await t.run("/loop 1ms --count 3 it's  me");
  expect(t.texts("loop_start")).toEqual(["Looping every 1ms, up to 3 time(s): it's  me"]);
  expect(t.texts("iteration_start")[1]).toMatch(/^\[loop 2\/3\] \d\d:\d\d:\d\d/);
  expect(t.summary()).toBe("Loop finished after 3/3 iteration(s) · 330 tokens");
  expect((await t.run("/status")).text).toContain("330 tokens, cost unknown");
  expect(t.server.requests[2].messages).toHaveLength(6);
  expect(await t.run("/loop 30d --count 1 hi")).toMatchObject({ status: "done" });
});

test("a failure is counted and the loop goes on; a non-zero exit is a result", async () => {
  const t = await chat([bad, bad, reply("ok"), bad, bad, reply("ok")]);
  expect(await t.run("/loop 1ms --count 6 hi")).toMatchObject({ status: "done" });
  expect(t.summary()).toContain("Loop finished after 6/6 iteration(s) (4 failed)");
  expect(await t.run("/loop 1ms --count 4 /run exit 7")).toMatchObject({ status: "done", exitCode: 7 });
  expect(t.summary()).toBe("Loop finished after 4/4 iteration(s)");
});

test("three failures pause it if more is to come, and resume goes on with the remaining count", async () => {
  const t = await chat([bad]);
  await t.run("/loop 1ms --count 3 hi");
  expect(t.summary()).toContain("Loop finished after 3/3 iteration(s) (3 failed)");
  expect(await t.run("/loop 1ms --count 5 hi")).toMatchObject({ cause: "paused" });
  expect(t.summary()).toContain("Loop paused after 3 consecutive failures");
  t.server.handlers = [reply("ok")];
  expect(await t.run("/loop resume")).toMatchObject({ status: "done" });
  expect(t.summary()).toContain("Loop finished after 5/5 iteration(s) (3 failed)");
});

test.each([401, 402])("status %i pauses it at once", async (status) => {
  const t = await chat([refuse(status, {})]);
  expect(await t.run("/loop 1ms hi")).toMatchObject({ cause: "paused" });
  expect(t.server.requests).toHaveLength(1);
});

test("after a long Retry-After, the next tick is put off until it has passed", async () => {
  const t = await chat([refuse(429, {}, { "retry-after": "3600" })]);
  await t.run("/loop --bg 1ms hi");
  const { nextAt, time } = await t.seen("loop_wait");
  expect(Date.parse(nextAt) - Date.parse(time)).toBeGreaterThan(3_500_000);
  expect(t.server.requests).toHaveLength(1);
});

test("--timeout fails one iteration and ends its children", async () => {
  const t = await chat();
  await t.run("/loop 1ms --count 2 --timeout 1s /run test -e pid || { sleep 60 & echo $! > pid; wait; }");
  expect(t.summary()).toContain("2/2 iteration(s) (1 failed)");
  expect(t.notices()).toBe("the iteration timed out after 1s (--timeout)");
  await expect.poll(() => isAlive(t.read("pid"))).toBe(false);
});

test.each([
  ["loop_wait", 1],
  ["turn_start", 0],
])("a cancel at %s counts only what completed", async (type, count) => {
  const t = await chat();
  const cancel = new AbortController();
  t.on(type, () => cancel.abort());
  expect(await t.run("/loop 1h --count 3 hi", cancel)).toEqual({ status: "cancelled" });
  expect(t.summary()).toContain(`Loop cancelled after ${count}/3 iteration(s)`);
  expect(t.session.loops.list()).toEqual([]);
});

test.each([
  ["/exit", "/exit"],
  ["  /QUIT  ", "/quit"],
  ["/ Bye now", "/bye"],
  ['"/exit"', "/exit"],
])("looping %j is refused", async (body, name) => {
  const t = await chat();
  expect((await t.run(`/loop 1s ${body}`)).error).toBe(`loop: stopping — "${name}" would exit loopchat`);
  expect(t.events).toHaveLength(1);
});

test.each([
  ["1s /loop 1s hi", "nested"],
  ["1s /loops", "nested"],
  ["1s /nope", "unknown command"],
  ["1s /git push", "read-only"],
  ["1s /run", "no command"],
  ["1s /status extra", "takes no arguments"],
  ["hello", "/loop --bg"],
  ["--bg --context chat hi", "--context chat"],
  ["1s --until-ok hi", "needs a command"],
  ["1s --changes hi", "needs a /command"],
  ["1s --ignore x /run ls", "--ignore needs"],
  ["1s --until-true done /run ls", "needs a prompt"],
  ["1s --ignore-noise /run ls", "--ignore-noise needs"],
  ["1s --notify-if bad /run ls", "needs a prompt"],
  ["1s --notify --notify-if bad hi", "not both"],
  ["1m..30s hi", "shorter first"],
  ["1s --follow ls --watch ls", "cannot be used with --watch"],
  ["1s --follow ls --changes /run ls", "cannot be used with --changes"],
  ["--cron @daily --follow ls", "cannot be used with --cron"],
  ["1s..5s --follow ls", "cannot be used with a self-paced"],
  ["1s --follow ls --budget 5k", "needs a prompt"],
  ["1s --for 31d hi", "at most 30d"],
  ["--cron 'often' hi", 'invalid --cron "often"'],
  ["--cron '0 0 31 2 *' hi", "never matches"],
])("/loop %s runs nothing", async (args, words) => {
  const t = await chat();
  const outcome = await t.run(`/loop ${args}`);
  expect(outcome).toMatchObject({ cause: "usage", error: expect.stringContaining(words) });
  expect(outcome.error).toContain("usage:");
  expect(t.events).toHaveLength(1);
});

test("the minimum interval applies to every route to a remote model, and not to commands", async () => {
  const t = await chat([], { baseUrl: "https://models.invalid/v1" });
  for (const args of [
    "9s hi",
    "9s..1m hi",
    "9s --follow ls hi",
    "9s /review-pr 1",
    "9s --watch ls hi",
    "--cron '0,5 * * * * *' hi",
  ]) {
    expect((await t.run(`/loop ${args}`)).error).toContain("needs 10s or more");
  }
  expect(await t.run("/loop 1ms --count 2 /run true")).toMatchObject({ status: "done" });
  const local = await chat([], { minIntervalMs: 60_000 });
  expect((await local.run("/loop 30s hi")).error).toContain("needs 1m or more");
});

test("a trailing --count stays among a command's arguments, with a hint", async () => {
  const t = await chat();
  await t.run("/loop 1s --count 1 /run echo --count 3");
  expect([t.texts("output"), t.notices()]).toEqual([["--count 3\n"], expect.stringContaining("options go first")]);
});

test("`last` sends the previous good answer at a constant size; `fresh` nothing; neither touches the conversation", async () => {
  const t = await chat([reply("typed"), reply("answer"), bad, reply("answer")]);
  await t.run("mine");
  await t.run("/loop 1ms --count 100 --context last check");
  const sizes = t.server.requests.slice(2).map((request) => JSON.stringify(request).length);
  expect(new Set(sizes).size).toBe(1);
  expect(t.server.requests[3].messages[1].content).toMatch(/previous answer, given at \d{4}-.*\nanswer\n.*check$/s);
  await t.run("/loop 1ms --count 2 --context fresh check");
  expect(t.server.requests.at(-1).messages.slice(1)).toEqual([{ role: "user", content: "check" }]);
  await t.run("after");
  expect(t.server.requests.at(-1).messages).toHaveLength(4);
});

test("the estimate comes once, and allows for growth under `chat`", async () => {
  const t = await chat([reply("ok", { ...USAGE, cost: 0.01 })]);
  await t.run("/loop 1ms --context fresh hi");
  expect(t.notices()).toBe("Estimate: 110 tokens ($0.01) per iteration, about 1,100 tokens ($0.10) for 10 iterations");
  await t.run("/loop 1ms hi");
  expect(Number(/about ([\d,]+)/.exec(t.texts("notice")[1])[1].replace(",", ""))).toBeGreaterThan(1100);
});

test.each([
  ["1000", 9],
  ["$0.05", 5],
  ["0.055usd", 5],
  ["10", 0],
])("--budget %s stops after %i requests", async (budget, requests) => {
  const t = await chat([reply("ok", { ...USAGE, cost: 0.01 })]);
  await t.run(`/loop 1ms --count 50 --context fresh --budget ${budget} hi`);
  expect(t.server.requests).toHaveLength(requests);
  expect(t.of("loop_end")[0]).toMatchObject({ reason: "budget", text: expect.stringContaining("budget") });
});

test("the budget also holds between the tool rounds of one iteration", async () => {
  const t = await chat([callTool("run_command", { command: "true" })], { approval: "auto" });
  await t.run("/loop 1h --budget 700 hi");
  expect(t.of("loop_end")[0].reason).toBe("budget");
  expect(t.of("loop_end")[0].info.usage.requests * 110).toBeLessThanOrEqual(700);
});

test("a dollar budget stops the loop as soon as it is known that it cannot be priced", async () => {
  const t = await chat();
  expect(await t.run("/loop 1h --budget $1 hi")).toMatchObject({
    cause: "budget",
    error: expect.stringContaining("no known price"),
  });
  expect(t.server.requests).toHaveLength(1);
});

test("--for ends after 100 model calls, unless there is a budget", async () => {
  const t = await chat();
  await t.run("/loop 1ms --for 1h hi");
  expect(t.texts("loop_start")[0]).toContain("Looping every 1ms, at most 100 model calls: hi");
  expect(t.of("loop_end")[0]).toMatchObject({ reason: "model_cap", info: { ran: 100 } });
  await t.run("/loop 1ms --for 1h --budget 13200 hi");
  expect(t.of("loop_end")[1].info.ran).toBeGreaterThan(100);
});

test("a dollar budget goes by list prices before the first request", async () => {
  const t = await chat([], { minIntervalMs: 0 });
  // Only a model on another machine has a list price.
  t.ctx.session.endpoint.server.isLoopback = false;
  await t.run("/loop 1ms --budget $0.50 hi");
  expect([t.of("loop_end")[0].reason, t.server.requests.length]).toEqual(["budget", 0]);
});

test("whatever a caller aborts with, the loop is cancelled", async () => {
  const t = await chat();
  const cancel = new AbortController();
  t.on("loop_wait", () => cancel.abort({ reason: "x", kind: "count" }));
  expect(await t.run("/loop 1h /status", cancel)).toEqual({ status: "cancelled" });
  expect(t.of("loop_end")[0].reason).toBe("cancelled");
});

test.each([
  ["git status", true],
  ["ls -l /tmp", true],
  ["find the bug", false],
  ["who broke main?", false],
  ["summarize commits", false],
])("the prompt %j stays a prompt; hinting at /run is %s", async (prompt, isHinted) => {
  const t = await chat();
  await t.run(`/loop 1ms --count 2 ${prompt}`);
  expect([t.server.lastPrompt(), t.notices().split(`/run ${prompt}`).length - 1]).toEqual([prompt, Number(isHinted)]);
});

test("--notify-if notifies when the model says so, once a tick, and at the end", async () => {
  const ring = callTool("loop_notify", { text: "the disk is full" });
  const t = await chat([reply("fine"), reply("loop_notify: still fine"), ring, ring, reply("bad")]);
  await t.run("/loop 1ms --count 4 --notify-if 'it is serious' check");
  expect(t.notified()).toEqual(["the disk is full", expect.stringContaining("finished")]);
  expect(t.server.lastPrompt()).toContain("it is serious");
  await t.run("/loop 1ms --count 1 check");
  expect(JSON.stringify(t.server.requests.at(-1).tools)).not.toContain("loop_notify");
});

test("--notify-if needs tools", async () => {
  const without = await chat([], { tools: false });
  expect((await without.run("/loop 1s --notify-if bad check")).error).toContain("needs tools");
  const t = await chat([refuse(400, { error: "mock does not support tools" }), reply("ok")]);
  expect(await t.run("/loop 1ms --notify-if bad check")).toMatchObject({ cause: "tools" });
});

test.each([
  ["--timeout 10m --until-ok", true],
  ["--timeout 10m --fail-on bad", true],
  ["--timeout 10m --for 1h --until-ok", false],
  ["--timeout 10m --count 3 --until-ok", false],
  ["--timeout 10m", false],
  ["--until-ok", false],
])("/loop 1h %s hints at --for: %s", async (options, isHinted) => {
  const t = await chat();
  await t.run(`/loop --bg 1h ${options} /run true`);
  expect(t.notices().includes("use --for 10m")).toBe(isHinted);
});
