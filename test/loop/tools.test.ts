import { expect, test, vi } from "vitest";
import { advance, DAY, HOUR, onFakeClock, standingStill } from "../support/clock.ts";
import { callTool, refuse, reply } from "../support/server.ts";
import { chat } from "../support/session.ts";

test("the model starts a loop with approval, and its prompt never runs as a command", async () => {
  const ask = vi.fn(async () => "yes");
  const prompt = "/run touch made --count 99";
  const t = await chat([callTool("loop_start", { prompt, count: 2 }), reply("ok")], {}, { ask });
  await t.run("check it every five minutes");
  await t.seen("loop_wait");
  expect(ask.mock.calls[0][0]).toContain("/loop 5m --count 2 --bg");
  expect(t.texts("loop_start")[0]).toContain(`#1 Looping every 5m, up to 2 time(s): ${prompt}`);
  expect(t.server.lastPrompt()).toBe(prompt);
  expect(JSON.stringify(t.server.requests.at(-1).tools)).not.toContain("loop_start");

  t.server.handlers = [callTool("loop_list", {}), callTool("loop_stop", { id: 1 }), reply("ok")];
  await t.run("stop it");
  expect(t.server.requests.at(-2).messages.at(-1).content).toContain("#1 waiting");
  expect(t.session.loops.list()).toEqual([]);
});

const WATCH_CI = { prompt: "how did it go?", watch: "cat ci", until: "passed$", fail_on: "failed", notify: true };

test("the model sets up a free watch, whose whole line is in the question, and `a` does not allow its command", async () => {
  const ask = vi.fn(async () => "always");
  const t = await chat([callTool("loop_start", WATCH_CI), reply("ok")], {}, { ask });
  t.write("ci", "running\n");
  await t.run("tell me when CI finishes");
  await t.seen("loop_wait");
  const line =
    "/loop 30s --watch 'cat ci' --ignore-noise --until 'passed$' --fail-on failed --notify --bg how did it go?";
  expect(ask.mock.calls[0][0]).toContain(`\n  ${line}\n`);
  expect(t.texts("loop_start")[0]).toContain("every 30s, for 8h: ");
  expect(t.ctx.session.approvals.rules.map(({ text }) => text)).toEqual(["loop_start"]);
});

test.each([
  [
    { ...WATCH_CI, ignore: "drift", notify: "false", interval_seconds: 60 },
    /^\/loop 1m --watch 'cat ci' --ignore-drift .*failed --bg/,
  ],
  [{ prompt: "x", follow: "sleep 9", ignore: "nothing" }, /^\/loop 30s --follow 'sleep 9' --bg x$/],
  [{ prompt: "x", at: "in 2 hours" }, /^\/loop --at 'in 2 hours' --bg x$/],
  [
    { prompt: "x", at: "in 2 hours", count: 0, confirm: "0", interval_seconds: 0, allow: [""] },
    /^\/loop --at '.*' --bg x$/,
  ],
  [{ prompt: "x", at: "in 2 hours", count: 1, interval_seconds: 60 }, /^\/loop 1m --at 'in 2 hours' --count 1 /],
  [{ prompt: "x", follow: "sleep 9", confirm: 1, notify: true, notify_if: "bad" }, /noise --notify-if bad --bg x$/],
  [{ prompt: "x", watch: "cat a", confirm: 3, until_true: "done", for: "12h" }, /--for 12h .*true done --confirm 3 /],
  [{ prompt: "x", cron: "0 9 * * 1-5", for: "30d", allow: ["cat a"] }, /^\/loop --cron '0 9 . . 1-5' --for 30d --bg/],
])("with a rule for each command, loop_start(%j) needs no question", async (args, line) => {
  const t = await chat([callTool("loop_start", args), reply("ok")], { allow: ["loop_start", "cat", "sleep"] });
  await t.run("go");
  expect(t.session.loops.list()).toMatchObject([{ line: expect.stringMatching(line) }]);
});

test.each([
  [{}, { prompt: "x" }, "Denied"],
  [{ allow: ["loop_start"] }, WATCH_CI, "Denied"],
  [{ allow: ["loop_start", "cat"] }, { prompt: "x", follow: "cat a; rm b" }, "Denied"],
  [{ allow: ["cat"] }, WATCH_CI, "Denied"],
  [{ allow: ["loop_start"] }, { prompt: "x", allow: ["git log"] }, "Denied"],
  [{ allow: ["loop_start", "git log"] }, { prompt: "x", allow: ["git log", "git"] }, "Denied"],
  [{ approval: "auto" }, { prompt: "x", allow: [1] }, "a list of strings"],
  [{ approval: "auto" }, { prompt: "x", interval_seconds: 120, count: 1 }, 'give only at, like "in 120 seconds"'],
  [{ approval: "auto" }, { prompt: "x", for: "31d" }, "at most 30d"],
  [{ approval: "auto" }, { prompt: "x", for: "until it is done" }, "invalid for"],
  [{ approval: "auto" }, { prompt: "x", for: "until yesterday" }, "invalid for"],
  [{ approval: "auto" }, { prompt: "x", for: "until 7am or so" }, "invalid for"],
  [{ approval: "auto" }, { prompt: "x", for: "until 2099-01-01" }, "at most 30d"],
  [{ approval: "auto" }, { ...WATCH_CI, until: "(" }, "invalid until regex"],
  [{ approval: "auto" }, { ...WATCH_CI, ignore: "all" }, "must be one of"],
  [{ approval: "auto" }, { prompt: "x", count: 101 }, "from 1 to 100"],
  [{ approval: "auto" }, { prompt: "x", cron: "*/15 * * * * *" }, "30s between runs"],
  [{ approval: "auto", minIntervalMs: 600_000 }, { prompt: "x" }, "needs 10m or more"],
])("with %j, loop_start(%j) starts nothing", async (options, args, words) => {
  const t = await chat([callTool("loop_start", args), reply("ok")], options);
  await t.run("go");
  expect([t.server.lastToolResult(), t.session.loops.list()]).toEqual([expect.stringContaining(words), []]);
});

/** Has the model start a loop, on a fake clock that stands at 08:00 on a Monday. */
async function started(args, { answer = "yes", options = {} } = {}) {
  const ask = vi.fn(async () => answer);
  const t = await onFakeClock({ handlers: [callTool("loop_start", args), reply("ok")], options, host: { ask } });
  await standingStill(t.run("go"));
  return { ...t, ask, result: t.server.requests[1].messages.at(-1).content };
}

test.each([
  [{}, /up to 10 time.*It is now 2030-01-07 08:00:00. Its first run is now. It also ends when the user leaves/s],
  [{ for: "until 7am" }, /at most 100 model calls.*before its 23h are up.*time is up at 2030-01-08 07:00:00\./s],
  [{ at: "10pm", interval_seconds: 600, for: "until 9am" }, /for 11h.*Starts at 22:00:00.*up at 2030-01-08 09:00:00/s],
  [{ watch: "true" }, /for 8h.*time is up at 2030-01-07 16:00:00/s],
  [{ watch: "true", interval_seconds: 3600 }, /up to 10 time(?!.*time is up)/s],
  [{ cron: "0 9 * * 1-5", for: "30d" }, /for 30d.*Starts at 09:00:00(?!.*first run is now)/s],
])("the result of loop_start(%j) says when it starts and how long it lasts", async (args, words) => {
  const t = await started({ prompt: "x", ...args }, { options: { lang: "de" } });
  expect(t.result).toMatch(words);
  expect(t.result).toMatch(/^Started: #1 Looping (every|on cron)/);
});

const MORNING = { prompt: "sum up", cron: "0 9 * * *", allow: ["echo merged", "echo \x1b[2Kx\ny"] };

test("a loop's own rules are shown whole in its question, and hold for its runs alone", async () => {
  const t = await started(MORNING, { answer: "always" });
  const rules = "with any arguments:\n  echo merged\n  echo \\x1b[2Kx\\ny\n";
  expect(t.ask.mock.calls[0][0]).toContain(rules);
  expect(t.texts("loop_start")[0]).toContain("\n    echo merged\n");
  t.ask.mockResolvedValue(undefined);
  const tried = ["echo merged today", "echo merged; echo more", "echo other"];
  t.server.handlers = [...tried.map((command) => callTool("run_command", { command })), reply("ok")];
  await advance(HOUR);
  await standingStill(t.seen("iteration_end"));
  expect(t.server.requests.at(-1).messages[0].content).toContain("- echo merged [ARGUMENTS]");

  t.server.handlers = [callTool("run_command", { command: "echo merged" }), reply("ok")];
  await standingStill(t.run("and you?"));
  expect(t.of("tool_end").map(({ status }) => status)).toEqual(["done", "done", "denied", "denied", "denied"]);
});

test("an exact rule of the session does not cover a loop's rule for the same command", async () => {
  const ask = vi.fn(async () => "always");
  const calls = [callTool("run_command", { command: "ls" }), callTool("loop_start", { prompt: "x", allow: "ls" })];
  const t = await chat([...calls, reply("ok")], { allow: ["loop_start"] }, { ask });
  await t.run("go");
  expect(ask.mock.calls[1][0]).toContain("with any arguments:\n  ls\n");
});

test("saving a loop says which of its rules are left out", async () => {
  const t = await started(MORNING);
  await t.run("/loop save loops");
  expect(t.notices()).toContain("before loading it, type: /allow echo merged\n");
  expect(t.read("loops")).not.toContain("merged");
});

test.each([
  ["--bg --at 9am hello", {}, 1],
  ["--bg --cron '0 9 * * *' hello", { approval: "deny" }, 1],
  ["--bg 1h hello", {}, 0],
  ["--bg --at 9am /status", {}, 0],
  ["--bg --at 9am hello", { approval: "auto" }, 0],
  ["--bg --at 9am hello", { tools: false }, 0],
])("/loop %s with %j gets %i hint(s) about /allow", async (args, options, count) => {
  const t = await onFakeClock({ options });
  await t.run(`/loop ${args}`);
  expect(t.notices().split("/allow")).toHaveLength(count + 1);
});

test("the next prompt and loop_list say that a loop has ended, and why", async () => {
  const t = await chat();
  await t.run("/loop --bg 1ms --watch 'echo BUILD OK' --until OK how?");
  await t.seen("loop_end");
  t.server.handlers = [callTool("loop_list", {}), reply("ok")];
  await t.run("still watching?");
  const ending = /#1 ended.*It is not checking any more: Loop finished after 1 iteration\(s\): --until matched "OK"/s;
  expect(t.server.lastPrompt()).toMatch(/BUILD OK.*latest answer of loop 1.*status of loop 1/s);
  expect([t.server.lastPrompt(), t.server.lastToolResult()]).toEqual(Array(2).fill(expect.stringMatching(ending)));
  await t.run("and now?");
  expect(t.server.lastPrompt()).toBe("and now?");
});

test("a loop that ends long after its last news still says so", async () => {
  const t = await started({ prompt: "x", follow: "sleep 60", for: "1d" });
  await advance(DAY);
  await standingStill(t.seen("loop_end"));
  await standingStill(t.run("anything?"));
  expect(t.server.lastPrompt()).toContain("its time (1d) is up");
});

test("a pause goes with the next prompt, unless a resume has replaced it", async () => {
  const t = await chat([refuse(401, {}), reply("ok")]);
  await t.run("/loop --bg --cron '0 0 1 1 *' hello");
  await t.run("/loop run");
  await t.seen("loop_pause");
  await t.run("well?");
  expect(t.server.lastPrompt()).toContain("Loop paused because the API key was refused");
  for (const line of ["/loop resume", "/loop pause", "/loop resume", "well?"]) await t.run(line);
  expect(t.server.lastPrompt().match(/#1 \w+/g)).toEqual(["#1 waiting"]);
});

test.each(["--bg 1ms --count 1 --context fresh hello", "1ms --count 1 /status"])(
  "the end of /loop %s stays out of the next prompt",
  async (args) => {
    const t = await chat();
    await t.run(`/loop ${args}`);
    await t.seen("loop_end");
    await t.run("hi");
    expect(t.server.lastPrompt()).toBe("hi");
  },
);

test("a loop's time counts from its approval", async () => {
  const ask = async () => {
    vi.advanceTimersByTime(HOUR);
    return "yes";
  };
  const handlers = [callTool("loop_start", { prompt: "x", for: "1h", notify: true }), reply("ok")];
  const t = await onFakeClock({ handlers, host: { ask } });
  await standingStill(t.run("go"));
  expect(t.server.requests[1].messages.at(-1).content).toMatch(
    /up at 2030-01-07 10:00:00\. .* It notifies of news and of its end\.$/,
  );
});

test("the estimate of a cron loop with no count is an upper bound", async () => {
  const t = await started({ prompt: "x", cron: "0 9 * * 1-5", for: "30d" });
  expect(t.result).toContain("It sends no notification");
  await advance(HOUR);
  await standingStill(t.seen("iteration_end"));
  expect(t.notices()).toMatch(/up to .* for 100 iterations/);
});

test("an id of 0 does not stop all loops", async () => {
  const t = await chat([callTool("loop_stop", { id: 0 }), reply("ok")]);
  await t.run("/loop --bg 1h /status");
  await t.run("go");
  expect([t.server.lastToolResult(), t.session.loops.list().length]).toEqual([expect.stringContaining("no loop"), 1]);
});

test("the end of a blocking watch goes with its news", async () => {
  const t = await chat();
  await t.run("/loop 1ms --watch 'echo OK' --until OK");
  await t.run("and?");
  expect(t.server.lastPrompt()).toMatch(/\nOK\n.*#1 ended/s);
});

test("loop_list has only the last few loops that ended, and none of their answers", async () => {
  const t = await chat([reply("private")]);
  for (let count = 0; count < 12; count++) await t.run("/loop 1ms --count 1 --context fresh hello");
  t.server.handlers = [callTool("loop_list", {}), reply("ok")];
  await t.run("list them");
  expect(t.server.lastToolResult().match(/#\d+ ended|private/g)).toHaveLength(10);
});

test("the time of `at` counts from the request, however long the approval takes", async () => {
  const ask = async () => {
    vi.advanceTimersByTime(HOUR);
    return "yes";
  };
  const t = await onFakeClock({
    handlers: [callTool("loop_start", { prompt: "x", at: "in 2 hours" }), reply("ok")],
    host: { ask },
  });
  await standingStill(t.run("go"));
  expect(t.server.lastToolResult()).toContain("Starts at 10:00:00");
});

test("a blocking prompt that starts later gets no hint about /allow, as each of its runs can ask", async () => {
  const t = await onFakeClock();
  void t.run("/loop --at 9am hello");
  await standingStill(t.seen("loop_start"));
  expect(t.notices()).toBe("");
});

test("loop_list shows the rules that a loop was started with", async () => {
  const start = callTool("loop_start", { prompt: "x", allow: ["git log", "cat ci"] });
  const t = await chat([start, reply("ok")], { approval: "auto" });
  await t.run("go");
  await t.seen("iteration_end");
  t.server.handlers = [callTool("loop_list", {}), reply("ok")];
  await t.run("which loops are there?");
  expect(t.server.lastToolResult()).toMatch(/without asking.*\n +git log\n +cat ci\n/);
});
