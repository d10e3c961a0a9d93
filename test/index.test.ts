import { resolve } from "node:path";
import { expect, test, vi } from "vitest";
import * as library from "../src/index.ts";
import { advance, onFakeClock, SECOND, standingStill } from "./support/clock.ts";
import { program } from "./support/program.ts";
import { chunk, hang, heldReply, refuse, reply } from "./support/server.ts";
import { chat, serve, workspace } from "./support/session.ts";

const launcher = (launch, id = "demo") => ({ id, source: "test", label: "a demo", launch });

test("the package exports two functions, also when built", async () => {
  expect(Object.keys(library).sort()).toEqual(["createSession", "runChatTurn"]);
  const built = await import("../dist/index.cjs");
  expect([typeof built.createSession, typeof built.runChatTurn]).toEqual(["function", "function"]);
});

test("two sessions share nothing, and runChatTurn never dispatches", async () => {
  const server = await serve(reply("ok"));
  const { cwd, env } = workspace();
  const [one, two] = [1, 2].map(() => library.createSession({ baseUrl: server.url, model: "mock", cwd, env }));
  const heard = vi.fn();
  two.subscribe(heard);
  expect(await library.runChatTurn(one.context(), "/exit")).toEqual({ status: "done", text: "ok" });
  await one.run("/loop --bg /status");
  expect([heard.mock.calls, two.loops.list()]).toEqual([[], []]);
  await one.dispose();
  expect(await one.run("hi")).toEqual({ status: "cancelled" });
  await two.run("mine");
  expect(server.requests[1].messages).toHaveLength(2);
  await two.dispose();
});

test("disposing cancels a turn in flight", async () => {
  const t = await chat([hang(chunk({ content: "slow" }))]);
  const turn = library.runChatTurn(t.session.context({ signal: new AbortController().signal }), "hi");
  await t.seen("reply");
  await t.session.dispose();
  expect(await turn).toEqual({ status: "cancelled" });
});

test("a listener that throws is removed and harms nothing", async () => {
  const t = await chat();
  t.session.subscribe(() => JSON.parse("{"));
  expect(await t.run("hi")).toMatchObject({ status: "done" });
  expect(t.of("notice")).toHaveLength(1);
});

test("an instance is listed, prompts and stops like any loop", async () => {
  const t = await chat();
  const stop = vi.fn();
  let request;
  t.session.launchers.register(
    launcher((given) => {
      request = given;
      return { instanceId: given.instanceId, stop };
    }),
  );
  expect((await t.run("/loops launch")).text).toMatch(/^loop: .*\ndemo: a demo \(test\)/);
  await t.run("/loops launch demo some args");
  expect(request).toMatchObject({ instanceId: "1", args: "some args" });
  expect((await t.run("/loops")).text).toContain("#1 waiting");
  request.prompt("stale");
  request.prompt("/run touch made");
  expect(await t.seen("iteration_end")).toMatchObject({ merged: 1, background: true });
  expect(t.server.lastPrompt()).toBe("/run touch made");
  await t.run("/loop stop 1");
  await t.session.dispose();
  expect([stop.mock.calls.length, request.signal.aborted]).toEqual([1, true]);
});

test("the built-in loop is the default launcher", async () => {
  const t = await chat();
  await t.run("/loops launch loop 5m /status");
  expect(t.session.loops.list()).toMatchObject([{ background: true, schedule: "every 5m" }]);
});

test("disposing of a registration stops each instance once, aborts pending launches and frees the id", async () => {
  const t = await chat();
  const stop = vi.fn();
  const launch = vi.fn(({ instanceId, signal, args }) =>
    args
      ? new Promise((done) => signal.addEventListener("abort", () => done({ instanceId, stop })))
      : { instanceId, stop },
  );
  const registration = t.session.launchers.register(launcher(launch));
  expect(() => t.session.launchers.register(launcher(launch))).toThrow('"demo" is already registered');
  await t.run("/loops launch demo");
  const pending = t.run("/loops launch demo slowly");
  await expect.poll(() => launch.mock.calls.length).toBe(2);
  await Promise.all([registration.dispose("reload"), registration.dispose("again")]);
  expect(await pending).toMatchObject({ status: "failed" });
  await expect.poll(() => stop.mock.calls).toEqual([["reload"], ["reload"]]);
  expect(t.session.loops.list()).toEqual([]);

  t.session.launchers.register(launcher(launch));
  await registration.dispose();
  expect(await t.run("/loops launch demo")).toMatchObject({ status: "done" });
});

test("a launcher that throws, in launch or in stop, harms nothing else", async () => {
  const t = await chat();
  const fail = () => {
    throw new Error("broken");
  };
  t.session.launchers.register(launcher(fail, "early"));
  t.session.launchers.register(launcher(({ instanceId }) => ({ instanceId, stop: fail }), "late"));
  expect((await t.run("/loops launch early")).error).toBe('launcher "early" failed: broken');
  await t.run("/loops launch late");
  expect(await t.run("/loop stop")).toMatchObject({ status: "done" });
  expect([t.notices(), t.session.loops.list()]).toEqual([expect.stringContaining("failed to stop: broken"), []]);
});

test("the example plugin prompts when a file changes", async () => {
  const p = await program([reply("it changed")]);
  p.write("notes.txt", "one");
  const { child, seen, ended } = p.start([
    "--plugin",
    resolve("examples/on-change.mjs"),
    "/loops launch on-change notes.txt is it tidy?",
  ]);
  await expect.poll(() => seen.stdout).toContain("loop 1");
  await expect
    .poll(
      () => {
        p.write("notes.txt", `${Math.random()}`);
        return seen.stdout;
      },
      { interval: 500 },
    )
    .toContain("it changed");
  expect(p.server.lastPrompt()).toMatch(/notes\.txt.*is it tidy\?/s);
  child.kill("SIGTERM");
  expect((await ended).status).toBe(143);
});

/** Registers a launcher and launches it. Returns the function with which it asks for an iteration. */
async function launched(t) {
  const launch = vi.fn(({ instanceId }) => ({ instanceId, stop() {} }));
  t.session.launchers.register(launcher(launch));
  await t.run("/loops launch demo");
  return launch.mock.calls[0][0].prompt;
}

test("a launcher's instance obeys the minimum interval", async () => {
  const t = await onFakeClock({ options: { minIntervalMs: 10 * SECOND } });
  const prompt = await launched(t);
  prompt("one");
  await standingStill(t.seen("iteration_end"));
  prompt("two");
  await advance(10 * SECOND);
  expect(t.starts).toEqual([0, 10_000]);
});

test("a launch has 30s, and a stop 2s", async () => {
  const t = await onFakeClock();
  const never = () => new Promise(() => {});
  t.session.launchers.register(launcher(never, "stuck"));
  t.session.launchers.register(launcher(({ instanceId }) => ({ instanceId, stop: never }), "clinging"));
  const settled = vi.fn();
  for (const [line, seconds] of [
    ["/loops launch stuck", 30],
    ["/loop stop", 2],
  ]) {
    await t.run("/loops launch clinging");
    t.run(line).then(settled);
    await advance(seconds * SECOND - 100);
    expect(settled).not.toHaveBeenCalled();
    await advance(200);
    expect([settled.mock.calls.length, t.notices()]).toEqual([
      1,
      expect.stringContaining(`no answer within ${seconds}s`),
    ]);
    settled.mockClear();
  }
});

test("pausing an instance that waits for the model keeps its prompt", async () => {
  const held = heldReply();
  const t = await chat([held, reply("ok")]);
  const typed = t.run("typed");
  await t.seen("reply");
  (await launched(t))("look at this");
  await t.seen("loop_state", 2);
  await t.run("/loop pause");
  held.finish();
  await typed;
  await t.run("/loop resume");
  await t.server.received(2);
  expect(t.server.lastPrompt()).toBe("look at this");
});

test("a script waits for a launcher's stop, and for a loop that a listener resumes a moment later", async () => {
  const p = await program([refuse(401, {}), reply("resumed"), refuse(400, {})]);
  p.write(
    "plugin.mjs",
    `export default (session) => {
      session.subscribe(async ({ type }) => type === "loop_pause" && (await 0, await 0, await 0, session.loops.resume()));
      const stop = async () => session.notice(\`stopped: \${(await session.run("/run sleep 0.1")).status}\`);
      const launch = ({ instanceId }) => (setTimeout(() => session.loops.stop(1), 10), { instanceId, stop });
      session.launchers.register({ id: "x", source: "test", label: "x", launch });
    };`,
  );
  expect((await p.run(["--plugin", "plugin.mjs", "/loop --bg 1ms --count 2 hi"])).stdout).toContain("resumed");
  expect((await p.run(["--plugin", "plugin.mjs", "/loops launch x"])).stderr).toContain("stopped: done");
});
