import { writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { advance, fakeShell, HOUR, MINUTE, onFakeClock, SECOND, standingStill } from "../../support/clock.ts";
import { newScanner } from "../../support/recordings.ts";
import { callTool, refuse, reply } from "../../support/server.ts";
import { chat, lookOnlyAtTicks } from "../../support/session.ts";

/** Makes the file `status` hold each of `versions` in turn, one a tick. */
function changing(t, versions) {
  lookOnlyAtTicks();
  t.write("status", versions[0]);
  t.on("iteration_end", ({ iteration }) => t.write("status", versions[iteration] ?? versions.at(-1)));
}
const results = (t) => t.of("iteration_end").map(({ result }) => result);

test("the model is called on the first tick and on changes, with the output and a diff", async () => {
  const t = await chat();
  changing(t, ["a\nb\n", "a\nb\n", "\x1b[32ma\x1b[0m\r\nb", "a\nc\n"]);
  await t.run("/loop 1ms --count 5 --notify --watch 'cat status' what changed?");
  expect(results(t)).toEqual(["ran", "skipped", "skipped", "ran", "skipped"]);
  expect(t.of("iteration_start")).toHaveLength(2);
  expect(t.server.lastPrompt()).toMatch(
    /previous answer.*output of `cat status`.*\na\nc\n.*diff of.*\n a\n-b\n\+c\n<\/data>\n\nwhat changed\?\n\nIt is /s,
  );
  expect(t.summary()).toContain("3 model call(s) saved");
  expect(t.notified()).toEqual([
    "b → c. Hello.",
    expect.stringMatching(/^Loop finished after 5\/5 iteration\(s\) · last news, [\d: -]+b → c. Hello.$/),
  ]);
  expect((await t.run("/loop status 1")).text).toMatch(/skipped +no change/);
});

test("a change in exit status, or in any of several commands, counts", async () => {
  const t = await chat();
  changing(t, ["0", "0", "1"]);
  await t.run("/loop 1ms --count 3 --watch 'echo same' --watch 'exit $(cat status)' go");
  expect(results(t)).toEqual(["ran", "skipped", "ran"]);
  expect(t.server.lastPrompt()).toContain("-exit status 0\n+exit status 1");
});

test("a change that the model failed on is tried again, also when the output has changed back", async () => {
  const t = await chat([reply("ok"), refuse(400, {})]);
  changing(t, ["a", "b", "b", "a"]);
  await t.run("/loop 1ms --count 4 --watch 'cat status' go");
  expect(results(t)).toEqual(["ran", "failed", "failed", "failed"]);
  expect(t.server.lastPrompt()).toMatch(/-a\n\+b\n.*-b\n\+a\n/s);
});

test("--ignore drops clocks, and lines that come and go", async () => {
  const t = await chat();
  changing(t, ["up 9s\n", "up 10s\nDEBUG x\n", "down 11s\n"]);
  await t.run(String.raw`/loop 1ms --count 3 --watch 'cat status' --ignore '\d+s' --ignore '^DEBUG.*' go`);
  expect(results(t)).toEqual(["ran", "skipped", "ran"]);
  expect(t.server.lastPrompt()).toContain("-up 9s\n+down 11s");
});

const filler = (megabytes) => `${"x".repeat(99)}\n`.repeat(megabytes * 10_000);

test.each([
  ["in the middle of 8 MB", (mark) => `${filler(4)}${mark}\n${filler(4)}`, "-before\n+after"],
  ["in the middle of one long line", (mark) => `${"x".repeat(300_000)}${mark}${"x".repeat(300_000)}`, "xafterx"],
  ["past what is diffed", (mark) => `${filler(10)}${mark}\n${filler(1)}`, "only its first 8 MiB"],
  ["in every line", (mark) => Array.from({ length: 100_000 }, (_, n) => `${mark}${n}`).join("\n"), "+after99999"],
])("a change %s is noticed, within the output cap", async (_, output, shown) => {
  const t = await chat();
  changing(t, [output("before"), output("before"), output("after")]);
  await t.run("/loop 1ms --count 3 --watch 'cat status' go");
  expect(results(t)).toEqual(["ran", "skipped", "ran"]);
  expect(t.server.lastPrompt()).toContain(shown);
  expect(t.server.lastPrompt().length).toBeLessThan(66_500);
});

test("--changes prints in full once, then diffs, with no model", async () => {
  const t = await chat();
  changing(t, ["a\nb\n", "a\nb\n", "a\nc\n"]);
  await t.run("/loop 1ms --count 3 --changes /run cat status");
  expect([t.texts("output"), t.texts("message")]).toEqual([["a\nb\n"], ["@@ line 1 @@\n a\n-b\n+c\n"]]);
  expect(t.server.requests).toEqual([]);
});

test("--watch can guard a command too", async () => {
  const t = await chat();
  changing(t, ["a", "a", "b"]);
  await t.run("/loop 1ms --count 3 --watch 'cat status' /run echo built");
  expect(t.texts("output")).toEqual(["built\n", "built\n"]);
});

test.each([
  ["--watch 'cat status' --until ^done$ go", '--until matched "done"', 2],
  ["--watch 'grep done status' --until-ok go", "--until-ok held", 2],
  ["--until done /run cat status; false", '--until matched "done"', 0],
  ["--changes --until-ok /run grep done status", "--until-ok held", 0],
])("%s stops when its condition holds", async (args, reason, requests) => {
  const t = await chat([reply("done")]);
  changing(t, ["busy", "busy", "done\n"]);
  const outcome = await t.run(`/loop 1ms ${args}`);
  expect([outcome.status, outcome.exitCode]).toEqual(["done", undefined]);
  expect(t.summary()).toContain(`Loop finished after 3 iteration(s): ${reason}`);
  expect(t.server.requests).toHaveLength(requests);
});

test("--until tests the reply when nothing is watched, and running out is `unmet`", async () => {
  const t = await chat([reply("red"), reply("green"), reply("red")]);
  expect(await t.run("/loop 1ms --until green go")).toMatchObject({ text: "green" });
  expect(await t.run("/loop 1ms --count 2 --until green go")).toMatchObject({ cause: "unmet" });
});

test("a condition ends the loop even when the endpoint is down", async () => {
  const t = await chat([refuse(400, {})]);
  expect(await t.run("/loop 1ms --watch true --until-ok go")).toMatchObject({ status: "done" });
  expect(t.summary()).toContain("(1 failed): --until-ok held");
});

test("--until-true ends only through loop_done, which no other turn is offered", async () => {
  const t = await chat([
    reply("loop_done! it has finished"),
    callTool("loop_done", { reason: "it is live" }),
    reply("ok"),
  ]);
  await t.run("/loop 1ms --until-true 'the deploy has finished' check");
  expect(t.summary()).toContain("2/10 iteration(s): --until-true held (it is live)");
  expect(t.server.lastPrompt()).toContain("the deploy has finished");
  await t.run("/loop 1ms --count 1 check");
  expect(t.server.requests.at(-1).tools.map((tool) => tool.function.name)).toEqual(["run_command", "read_file"]);
});

test("--until-true stops if the model has no tools", async () => {
  const t = await chat([refuse(400, { error: "mock does not support tools" }), reply("ok")]);
  expect(await t.run("/loop 1ms --until-true done check")).toMatchObject({ cause: "tools" });
  expect(t.server.requests).toHaveLength(1);
});

test.each(["--until", "--changes --ignore"])("a runaway %s pattern fails the iteration", async (option) => {
  const t = await chat();
  t.write("status", `${"a".repeat(60)}!`);
  expect((await t.run(`/loop 1s --count 1 ${option} '^(a+)+$' /run cat status`)).status).toBe("failed");
  expect(t.notices()).toContain("took too long");
});

test("a condition ends the loop even when the budget forbids a last answer", async () => {
  const t = await chat([reply("ok", { prompt_tokens: 600, completion_tokens: 10 })]);
  changing(t, ["busy", "done"]);
  expect(await t.run("/loop 1ms --budget 1000 --watch 'cat status' --until done go")).toMatchObject({ status: "done" });
  expect([t.of("loop_end")[0].reason, t.server.requests.length]).toEqual(["condition", 1]);
});

test("loop_done does not count when every check was denied", async () => {
  const t = await chat([
    callTool("run_command", { command: "ls" }),
    callTool("loop_done", { reason: "gave up" }),
    reply("ok"),
  ]);
  expect(await t.run("/loop 1ms --count 1 --until-true done check")).toMatchObject({ cause: "unmet" });
});

test("a diff that cuts through an emoji is still well formed", async () => {
  const t = await chat();
  changing(
    t,
    [1, 2].map((state) => `x${"😀".repeat(700)}\nstate ${state}\n`),
  );
  await t.run("/loop 1ms --count 2 --watch 'cat status' go");
  expect(t.server.lastPrompt().isWellFormed()).toBe(true);
});

test("a watched command that is missing, or never exits, is named", async () => {
  const t = await chat();
  await t.run("/loop 1s --count 1 --watch nosuchcommand go");
  expect(t.notices()).toMatch(/--watch nosuchcommand: .*not found/);
  await t.run("/loop 1s --count 1 --timeout 1s --watch 'echo $((6*7)); sleep 60' go");
  expect(t.notices()).toMatch(/--watch 'echo.*timed out.*last output:\n {2}42/);
});

test("loop_done after denied checks does not count when the turn then fails", async () => {
  const calls = [callTool("run_command", { command: "ls" }), callTool("loop_done", { reason: "gave up" })];
  const t = await chat([...calls, refuse(400, {})]);
  expect(await t.run("/loop 1ms --count 1 --until-true done check")).toMatchObject({ cause: "unmet" });
});

const anHourOff = refuse(429, {}, { "retry-after": "3600" });

test("a Retry-After delays the request but not the looks, and a condition ends the loop at once", async () => {
  const t = await onFakeClock({ handlers: [anHourOff] });
  let output = "busy";
  fakeShell(t, () => ({ output }));
  await standingStill(t.run("hi"));
  await t.run("/loop --bg 10s --for 30m --watch status --until done go");
  await advance(MINUTE);
  expect([t.of("loop_end"), t.notices().match(/next request goes at 09:00/g).length]).toEqual([[], 1]);
  output = "done";
  await advance(10 * SECOND);
  expect(t.of("loop_end")).toMatchObject([{ reason: "condition", outcome: { status: "done" } }]);
  expect(t.server.requests).toHaveLength(1);
});

const halfAMinuteOff = refuse(429, {}, { "retry-after": "30" });

test("a watch also looks during a Retry-After that its own turn waits out", async () => {
  const t = await onFakeClock({ handlers: [halfAMinuteOff] });
  let output = "busy";
  fakeShell(t, () => ({ output }));
  await t.run("/loop --bg 5s --watch status --until done go");
  await standingStill(t.seen("notice"));
  output = "done";
  await advance(5 * SECOND);
  expect(t.of("loop_end")).toMatchObject([{ reason: "condition", outcome: { status: "done" } }]);
  expect([t.server.requests.length, t.session.loops.history(1).at(-1).change]).toEqual([
    1,
    expect.stringMatching(/-busy\n\+done\n$/),
  ]);
});

test.each(["", "--ignore-noise"])("a change during that wait is still news afterwards %s", async (option) => {
  const t = await onFakeClock({ handlers: [halfAMinuteOff, reply("ok")] });
  let output = "first";
  fakeShell(t, () => ({ output }));
  await t.run(`/loop --bg 7s --count 2 --watch status ${option} go`);
  await standingStill(t.seen("notice"));
  output = "second";
  await advance(30 * SECOND);
  await standingStill(t.seen("iteration_end"));
  await advance(7 * SECOND);
  await standingStill(t.seen("loop_end"));
  expect([results(t), t.server.lastPrompt()]).toEqual([["ran", "ran"], expect.stringContaining("-first\n+second")]);
});

test.each([
  ["1", 2],
  ["30", 1],
])("with its condition met, a loop told to wait %ss makes %i request(s)", async (seconds, requests) => {
  const t = await onFakeClock({ handlers: [refuse(429, {}, { "retry-after": seconds }), reply("ok")] });
  fakeShell(t, () => ({ output: "done" }));
  await t.run("/loop --bg 100ms --watch status --until done go");
  await standingStill(t.seen("notice"));
  await advance(SECOND);
  await standingStill(t.seen("loop_end"));
  expect(t.server.requests).toHaveLength(requests);
});

test("a short Retry-After is waited out, so that a condition met during it still gets its answer", async () => {
  const t = await onFakeClock({ handlers: [refuse(429, {}, { "retry-after": "3" }), reply("ok")] });
  let looks = 0;
  fakeShell(t, () => ({ output: looks++ ? "done" : "busy" }));
  await t.run("/loop --bg 1s --watch status --until done go");
  await standingStill(t.seen("notice"));
  await advance(3 * SECOND);
  await standingStill(t.seen("iteration_end"));
  await advance(SECOND);
  await standingStill(t.seen("loop_end"));
  expect(results(t)).toEqual(["ran", "ran"]);
});

test("a look that outlasts the Retry-After does not delay the request", async () => {
  const t = await onFakeClock({ handlers: [halfAMinuteOff, reply("ok")] });
  let looks = 0;
  fakeShell(t, () => ({ ms: looks++ ? HOUR : 0 }));
  await t.run("/loop --bg 10s --count 1 --watch status go");
  await standingStill(t.seen("notice"));
  await advance(31 * SECOND);
  await standingStill(t.seen("loop_end"));
  expect([looks, results(t)]).toEqual([2, ["ran"]]);
});

test("news that waited for a Retry-After is sent when that is over, and uses none of the count", async () => {
  const t = await onFakeClock({ handlers: [anHourOff, reply("ok")] });
  fakeShell(t, () => ({ output: `minute ${30 * Math.floor(performance.now() / (30 * MINUTE))}` }));
  await standingStill(t.run("hi"));
  await t.run("/loop --bg 7m --count 1 --watch status go");
  await advance(HOUR);
  await standingStill(t.seen("loop_end"));
  expect([results(t), t.server.lastPrompt()]).toEqual([["ran"], expect.stringContaining("+minute 30")]);
});

test("a loop whose Retry-After outlasts its time ends when the time is up, not before", async () => {
  const t = await onFakeClock({ handlers: [anHourOff] });
  await standingStill(t.run("hi"));
  await t.run("/loop --bg 1m --for 30m go");
  await advance(30 * MINUTE - SECOND);
  expect(t.of("loop_end")).toEqual([]);
  await advance(SECOND);
  expect(t.of("loop_end")).toMatchObject([{ reason: "time" }]);
});

test("looks that time out never pause a watch", async () => {
  const t = await onFakeClock();
  fakeShell(t, () => ({ ms: HOUR }));
  await t.run("/loop --bg 10s --for 1m --timeout 5s --watch status /status");
  await advance(5 * MINUTE);
  expect(t.of("loop_end")).toMatchObject([{ reason: "time", info: { failed: 6 } }]);
});

test("an answer from the watched output counts, though a command was denied", async () => {
  const t = await chat([callTool("run_command", { command: "ls" }), reply("it runs")]);
  await t.run("/loop --bg 1ms --count 3 --watch 'echo running' what changed?");
  await t.seen("loop_end");
  expect(results(t)).toEqual(["ran", "skipped", "skipped"]);
});

test("an unchanged tick writes nothing to the transcript", async () => {
  const t = await chat();
  changing(t, ["a", "a", "a", "b"]);
  await t.run("/record t.jsonl");
  await t.run("/loop 1ms --count 5 --changes /run cat status");
  const entries = t
    .read("t.jsonl")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(entries.slice(2).map(({ text }) => text)).toEqual(["/run cat status", "a", "/run cat status", "b"]);
});

test.each([
  "--until ready /run is-shop-ready",
  "--until ready /run is-shop-ready | cat",
  "--until ready /run true; is-shop-ready; true",
  "--until-ok /run is-shop-ready | cat",
  "--until-ok /run cd .; ghh run | cat",
  "--until ready /run env is-shop-ready | cat",
  "--until-ok /run false &>/dev/null",
  "--until end /run if true; then echo a",
  "--changes --until ready /run is-shop-ready",
  "--until ready /run sh is-ready.sh",
  "--until ready /run cd ready && ls",
  "--until ready /run cat is_ready.txt",
  "--until ready /run cat ready",
  "--until ready /run node is-ready.js",
  "--until ready --watch 'wc -l < ready.txt' /status",
  `--until-ok /run [ -z "$(ghh pr list)" ]`,
  "--until-ok /run ! ghh run view",
])("no condition holds in %s", async (args) => {
  const t = await chat();
  expect(await t.run(`/loop 1ms --count 1 ${args}`)).toMatchObject({ cause: "unmet" });
});

test.each([
  ["--until FAIL /run sh script", "echo FAIL; no-such-reporter"],
  ["--until FAIL /run cat script; exit 1", "sh: 1: Syntax error: x\nFAIL"],
  ["--until 'not found' /run type ghh 2>&1", ""],
  ["--until ERROR /run grep ERROR script", "ERROR: cannot open database"],
  ["--until script /run cat ./script", "[script] open failed (2: No such file or directory)"],
  ["--until 'not found' /run grep 'not found' script", 'Error from server: pods "web" not found'],
  ["--until 404 /run grep 404 script", "HTTP error: 404 Not Found"],
  ["--until . /run cat script", "ERROR: user 7 not found"],
  ["--until-ok /run v=$(ghh describe); echo built", ""],
  ["--until 'No such file' /run tail -n 3 lock-file 2>&1", ""],
  ["--until FAIL --watch 'sh script' /status", "echo FAIL; no-such-reporter"],
])("a command that did run is tested, however it ended: %s", async (args, script) => {
  const t = await chat();
  t.write("script", script);
  expect(await t.run(`/loop 1ms --count 1 ${args}`)).toMatchObject({ status: "done" });
});

test.each(["sh check.sh", "cd nowhere && ls", "echo a; ghh pr list; echo b", "echo a; echo gh$0 | sh"])(
  "--watch '%s' goes on, but shows the shell's error once",
  async (command) => {
    const t = await chat();
    await t.run(`/loop 1ms --count 3 --watch '${command}' /status`);
    expect([t.texts("notice"), results(t)]).toEqual([[expect.stringMatching(/sh: /)], ["ran", "skipped", "skipped"]]);
  },
);

test("a shell's error message in a log is output like any other", async () => {
  const t = await chat();
  t.write("log", "/bin/sh: 1: webpack: not found\n");
  expect(await t.run("/loop 1ms --watch 'cat log' --until 'not found' /status")).toMatchObject({ status: "done" });
  await t.run("/loop 1ms --count 1 --watch 'cat log' /status");
  expect(t.notices()).toBe("");
});

test.each([
  ["if true; then echo a", /syntax error/i],
  ['echo "n: $(ghh run view)"', /ghh: .*not found/],
  ["ghh 2>/dev/null", /exit status 127/],
  ["ghh run view 1", /ghh: .*not found/],
  ["cd . && ghh run view 1 | wc -l", /ghh: .*not found/],
])("--watch '%s' fails, shows the shell's error and calls no model", async (command, words) => {
  const t = await chat();
  expect(await t.run(`/loop 1ms --watch '${command}' go`)).toMatchObject({ cause: "paused" });
  expect([t.notices(), t.server.requests]).toEqual([expect.stringMatching(words), []]);
});

test("under --until-ok, a missing program is waited for", async () => {
  const t = await chat();
  t.on("iteration_end", ({ iteration }) => iteration === 4 && writeFileSync(`${t.cwd}/tool`, "true", { mode: 0o755 }));
  expect(await t.run("/loop 1ms --watch ./tool --until-ok how?")).toMatchObject({ status: "done" });
  expect([t.notices().match(/not found/g).length, t.server.requests.length]).toEqual([1, 1]);
});

test.each([
  "--watch 'echo completed' --watch 'echo failure' /status",
  "/run echo completed; seq 300000; echo failure",
  "--changes /run echo completed failure",
  "/run echo completed; cat failure",
  "how?",
])("--fail-on outranks --until in %s", async (args) => {
  const t = await chat([reply("completed: failure")]);
  expect(await t.run(`/loop 1ms --until completed --fail-on fail.re ${args}`)).toMatchObject({ cause: "fail_on" });
  expect(t.of("loop_end")).toMatchObject([{ reason: "fail_on", text: expect.stringContaining('matched "failure"') }]);
});

test.each([0, 5 * SECOND])("a laptop that sleeps past --for, in a look of %i ms, takes one last look", async (ms) => {
  const t = await onFakeClock();
  let output = "busy";
  fakeShell(t, () => ({ output, ms }));
  await t.run("/loop --bg 1m --for 1h --watch status --until done /status");
  await advance(SECOND);
  output = "done";
  vi.setSystemTime(Date.now() + 2 * HOUR);
  await advance(10 * SECOND);
  expect(t.of("loop_end")).toMatchObject([{ reason: "condition" }]);
});

test("a loop that slept past --for takes only one last look", async () => {
  const t = await onFakeClock();
  fakeShell(t, () => ({ output: "busy" }));
  await t.run("/loop --bg 1m --for 1h --watch status --until done /status");
  await advance(SECOND);
  vi.setSystemTime(Date.now() + 2 * HOUR);
  await advance(5 * MINUTE);
  expect([results(t), t.of("loop_end")[0].reason]).toEqual([["ran", "skipped"], "time"]);
});

test.each(["--watch 'cat status' go", "--changes /run cat status"])(
  "%s sees only the final text of a redrawn line",
  async (args) => {
    const t = await chat();
    changing(t, ["10%\r50%\rdone\r\nok\n", "30%\rdone\nok\r", "30%\rfailed\nok\n"]);
    await t.run(`/loop 1ms --count 3 ${args}`);
    expect(results(t)).toEqual(["ran", "skipped", "ran"]);
    expect(JSON.stringify([t.server.requests, t.events])).not.toContain("0%");
  },
);

test("columns padded anew around an ignored value are no change, but indentation is", async () => {
  const t = await chat();
  changing(t, ["AGE  NAME\n9s   web\n x\n", "AGE    NAME\n1m10s  web\n x\n", "AGE    NAME\n1m10s  web\n  x\n"]);
  await t.run(String.raw`/loop 1ms --count 3 --changes --ignore '\d+[ms]' /run cat status`);
  expect(results(t)).toEqual(["ran", "skipped", "ran"]);
});

test("patterns see a line of several MiB whole", async () => {
  const t = await chat();
  const line = (middle) => `${"x".repeat((1 << 20) - 3)}${middle}${"y".repeat(1 << 20)}\n`;
  changing(t, [line("<age 9>"), line("<age 100>"), line("finished")]);
  await t.run(String.raw`/loop 1ms --count 4 --changes --ignore '<age \d+>' --until 'finished|^y' /run cat status`);
  expect([results(t), t.summary()]).toEqual([["ran", "skipped", "ran"], expect.stringContaining('"finished"')]);
});

test("a line past the limit for patterns fails the tick", async () => {
  const t = await chat();
  await t.run("/loop 1ms --count 1 --watch 'tr -c x x </dev/zero' --until y go");
  expect(t.notices()).toContain("too long for a pattern (over 64 MiB)");
});

test("a watched command that does not exit gets one hint about --follow", async () => {
  const t = await onFakeClock();
  fakeShell(t, () => ({ ms: HOUR }));
  await t.run("/loop --bg 1s --timeout 10s --watch 'tail -f log' /status");
  await advance(MINUTE);
  expect(t.notices().match(/use --follow/g)).toHaveLength(1);
});

test("the first print of a long output can be cancelled", async () => {
  const t = await chat();
  const cancel = new AbortController();
  t.on("output", () => cancel.abort());
  expect(await t.run("/loop 1s --changes /run seq 1000000", cancel)).toEqual({ status: "cancelled" });
  expect([t.texts("output").join("").length, t.of("command_end").length]).toEqual([65_536, 1]);
});

test("a line that is ignored whole is in no diff, and a quiet tick says so", async () => {
  const t = await chat();
  changing(t, ["a\n", "noise\na\n", "noise\nb\n"]);
  await t.run("/loop 1ms --count 3 --changes --ignore noise /run cat status");
  expect([t.texts("message"), t.texts("iteration_end")[1]]).toEqual([["@@ line 1 @@\n-a\n+b\n"], "no change"]);
});

test("no more of an output is kept than is compared", () => {
  const scanner = newScanner();
  for (let count = 0; count < 12; count++) scanner.push(`${"x".repeat(2 ** 20 - 1)}\n`);
  expect(scanner.finish(0)).toMatchObject({ isWhole: false, lines: { length: 8 } });
});

test("with no prompt, a watch shows its outputs and then their diffs, notifies of them, and calls no model", async () => {
  const t = await chat();
  t.write("a", "same\nup\n");
  t.write("b", "one\n");
  t.on("iteration_end", () => t.write("a", "same\ndown\n"));
  const outcome = await t.run("/loop 1ms --count 3 --watch 'cat a' --watch 'cat b' --notify");
  expect({ status: outcome.status, shown: t.texts("output"), requests: t.server.requests }).toEqual({
    status: "done",
    shown: ["same\nup\n", "one\n"],
    requests: [],
  });
  expect(t.texts("message")).toEqual(["@@ cat a @@\n@@ line 1 @@\n same\n-up\n+down\n"]);
  expect(t.notified()[0]).toBe("cat a: up → down");
  expect(t.of("loop_end")[0].info.prompt).toBe("cat a, cat b");
});

test.each(["--watch 'echo up' --notify-if 'it is down'", "--follow 'echo up' --until-true 'it is down'"])(
  "%s needs no prompt",
  async (options) => {
    const t = await chat();
    await t.run(`/loop 1ms --count 1 ${options}`);
    expect(t.server.lastPrompt()).toMatch(/\nup\n.*what is new.*it is down/s);
  },
);

test.each([
  [`${"a good line of the page\n".repeat(20)}`, "502 Bad Gateway\n", /^a good .*… → 502 Bad Gateway$/],
  [`{"name":"${"x".repeat(300)}","db":"UP"}`, `{"name":"${"x".repeat(300)}","db":"DOWN"}`, /^….*"UP"} → ….*"DOWN"}$/],
])("a notification of a long diff shows the added lines", async (before, after, expected) => {
  const t = await chat();
  t.write("a", before);
  t.on("iteration_end", () => t.write("a", after));
  await t.run("/loop 1ms --count 3 --watch 'cat a' --notify");
  expect(t.notified()[0]).toMatch(expected);
});
