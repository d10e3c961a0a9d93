import { expect, test } from "vitest";
import { advance, fakeShell, MINUTE, onFakeClock, SECOND, standingStill } from "../../support/clock.ts";
import { chunk, hang, refuse, reply, stream } from "../../support/server.ts";
import { chat, lookOnlyAtTicks } from "../../support/session.ts";

/** The file `status` holds `first`, and after one tick `then`. */
function changes(t, first, then) {
  lookOnlyAtTicks();
  t.write("status", first);
  t.on("iteration_end", () => t.write("status", then));
}

test.each([
  [
    "--watch 'cat status' --until FAIL how is it?",
    [/output of `cat status`.*\nFAIL tax/, /-running\n\+FAIL tax/, /answer of loop 1.*\nHello\./],
  ],
  ["--bg --until FAIL /run cat status", [/exit status 0.*\nFAIL tax/]],
  ["--bg --changes --until FAIL /run cat status", [/-running\n\+FAIL tax/]],
  ["--follow 'echo FAIL tax'", [/new lines.*\nFAIL tax/]],
])("after /loop %s, the news goes with the next prompt, once", async (args, parts) => {
  const t = await chat();
  changes(t, "running", "FAIL tax");
  await t.run(`/loop 1ms ${args}`);
  await t.seen("loop_end");
  await t.run("why?");
  for (const part of parts) expect(t.server.lastPrompt()).toMatch(part);
  await t.run("and?");
  expect([t.server.lastPrompt(), t.notices().match(/of loop 1 goes with this prompt/g).length]).toEqual(["and?", 1]);
});

test.each(["fresh", "chat"])("under --context %s, no news goes with the next prompt", async (context) => {
  const t = await chat();
  await t.run(`/loop 1s --count 1 --context ${context} --watch 'echo seen' how is it?`);
  await t.run("why?");
  expect(t.server.lastPrompt()).toBe("why?");
});

test("news that the model failed on goes with the next prompt too, and all loops' news fits the output cap", async () => {
  const t = await chat([refuse(400, {}), refuse(400, {}), reply("ok")]);
  for (const last of [50_000, 60_000]) await t.run(`/loop 1s --count 1 --watch 'seq ${last}' how is it?`);
  await t.run("why?");
  expect(t.server.lastPrompt()).toMatch(/\n50000\n.*\n60000\n/s);
  expect(t.server.lastPrompt().length).toBeLessThan(66_000);
});

test.each([
  [
    "--watch 'cat status' --until done how?",
    reply("The tests failed."),
    /^busy → .*\. The tests failed\. · Loop finished/,
  ],
  ["--watch 'cat status' --until done how?", refuse(400, {}), /^run done: failure · /],
  ["--until done /run cat status", undefined, /^run done: failure · /],
  ["--follow 'echo building; echo boom; exit 3'", undefined, /^building ↵ boom · /],
  ["--count 2 /run cat status; exit 3", undefined, /^exit status 3: a line ↵ run done: failure ↵ the end · /],
  ["how?", refuse(401, { error: "bad key" }), /^the model gave no answer \(401: bad key\) · Loop paused/],
])("the last notification of %s starts with the verdict", async (args, answer, verdict) => {
  const t = await chat([answer]);
  changes(t, "busy", "a line\nrun done: failure\nthe end");
  await t.run(`/loop 1ms --notify ${args}`);
  expect(t.notified().at(-1)).toMatch(verdict);
});

test.each(["--changes /run health", "/run health"])("under %s, an outage is on record long after", async (args) => {
  const t = await onFakeClock();
  const isDown = () => performance.now() > 15 * SECOND && performance.now() < 35 * SECOND;
  fakeShell(t, () => (isDown() ? { output: "refused", exitCode: 7 } : { output: "ok" }));
  await t.run(`/loop --bg 10s --for 1h ${args}`);
  await advance(50 * MINUTE);
  const rows = (await t.run("/loop status 1")).text.split("\n");
  expect(rows[1]).toBe(`   /loop --bg 10s --for 1h ${args}`);
  expect(rows.slice(2, -1)).toEqual(
    [
      /1 +08:00:00 +ran +ok/,
      /2 /,
      /3 +08:00:20 +ran +(exit status 7|FAILING): refused/,
      /4 /,
      /5 .*(exit status 0|OK again after 20s): ok/,
      /6-30\d .*×29\d, until 08:/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect((await t.run("/loop status 1 3")).text).toContain("refused");
  expect((await t.run("/loop status 1 999")).error).toContain("no iteration 999");
  expect((await t.run("/loops")).text).toMatch(/\/run health → 08:00:40 .* ok$/);
});

test("an iteration is shown in full, with its change, answer and cost, also once its loop has ended", async () => {
  const t = await chat([reply("fine"), reply("It **broke**.\nBadly.")]);
  changes(t, "up", "down");
  await t.run("/loop 1ms --watch 'cat status' --until down how?");
  expect((await t.run("/loop status 1 2")).text).toMatch(/-up\n\+down\nIt \*\*broke\*\*\.\nBadly\.\n110 tokens/);
  expect((await t.run("/loops")).text).toMatch(
    /#1 ended · --until matched "down".*\n +\[cat status\] how\? → \S+ up → down\. It broke\. Badly/,
  );
  expect(t.notices()).not.toContain("Estimate");
});

test("the history keeps 100 iterations with news, in bounded memory", async () => {
  const t = await onFakeClock();
  fakeShell(t, () => ({ output: `${Math.round(performance.now() / 2000 - 0.25)}`.padEnd(60_000, ".") }));
  await t.run("/loop --bg 1s --for 5m /run big");
  await advance(5 * MINUTE);
  const news = t.session.loops.history(1).filter(({ quiet }) => !quiet);
  expect([news.length, news.at(-1).iteration, news.at(-1).answer.length]).toEqual([100, 299, 60_000]);
  expect(JSON.stringify(news).length).toBeLessThan(2_500_000);
});

test("/loop run adds a tick now, and leaves the later ones where they were", async () => {
  const t = await onFakeClock();
  await t.run("/loop --bg 1m --count 4 /status");
  await advance(50 * SECOND);
  expect((await t.run("/loop run")).text).toBe("Loop 1 runs at 08:00:50.");
  await advance(2 * MINUTE);
  expect([t.starts, t.of("loop_end")[0].info.merged]).toEqual([[0, 50_000, 60_000, 120_000], 0]);
});

test.each([
  [60, [0, 10_000, 60_000]],
  [15, [0, 10_000, 30_000]],
])("an extra run of a %is loop keeps the minimum interval, before and after", async (seconds, starts) => {
  const t = await onFakeClock({ options: { minIntervalMs: 10 * SECOND } });
  await t.run(`/loop --bg ${seconds}s --count 3 check`);
  await standingStill(t.seen("iteration_end"));
  await t.session.loops.run(1);
  await advance(10 * SECOND);
  await standingStill(t.seen("iteration_end", 2));
  await advance(MINUTE);
  expect(t.starts).toEqual(starts);
});

test("--model applies to one loop, also after a resume, and a URL is refused as a model", async () => {
  const t = await chat();
  t.on("iteration_end", () => t.run("/loop pause"));
  await t.run("/loop 1ms --count 2 --model cheap check");
  await t.run("typed");
  await t.run("/loop resume");
  expect(t.server.requests.map(({ model }) => model)).toEqual(["cheap", "mock", "cheap"]);
  expect((await t.run("/model http://localhost:1/v1")).error).toContain("--base-url");
});

test("a specific error is not followed by the general usage", async () => {
  const t = await chat();
  expect((await t.run("/loop 1s --count 0 hi")).error.split("\n")).toHaveLength(2);
});

test("the library starts, pauses and resumes; a blocking loop goes on in the background, with `last`", async () => {
  const t = await chat();
  const { loops } = t.session;
  await expect(loops.start("1s /exit")).rejects.toThrow("would exit");
  await expect(loops.run(9)).rejects.toThrow('no loop "9"');
  expect(await loops.start("1h /status")).toMatchObject({ id: 1, background: true, line: "/loop 1h /status" });
  t.on("iteration_end", ({ loop, iteration }) => loop === 2 && iteration === 1 && loops.pause());
  await t.run("/loop 1ms --count 2 check");
  expect(loops.list().map(({ state }) => state)).toEqual(["paused", "paused"]);
  await loops.resume(2);
  expect(await t.seen("loop_end")).toMatchObject({ loop: 2, background: true });
  expect(t.server.requests[1].messages.slice(1)).toEqual([
    { role: "user", content: expect.stringContaining("previous answer") },
  ]);
  expect(loops.list({ ended: true }).map(({ id }) => id)).toEqual([1, 2]);
});

test("/loops tells apart loops with one prompt, and shows a reply's words without its marks", async () => {
  const t = await chat([reply("See [the run](https://ci.example/1).\n\n| job |\n|-|\n| lint |")]);
  await t.run("/loop 1s --count 1 --watch 'echo pods' how?");
  await t.run("/loop 1s --follow 'echo log' how?");
  expect((await t.run("/loops")).text).toMatch(/\[echo pods\] how\? → \S+ See the run\.\n.*\n +\[echo log\] how\?/);
});

test("what was written before a tool call, the call, and an answer that was stopped are all in the history", async () => {
  lookOnlyAtTicks();
  const call = { index: 0, id: "call_1", function: { name: "run_command", arguments: '{"command":"ls"}' } };
  const first = stream(chunk({ content: "Let me look." }), chunk({ tool_calls: [call] }, "tool_calls"));
  const t = await chat([first, reply("All well."), first, hang(chunk({ content: "So far" }))]);
  await t.run("/loop --bg 1ms --watch 'echo x >> n; cat n' check");
  await t.seen("reply", 4);
  await t.run("/loop stop");

  const before = [
    { kind: "reply", text: "Let me look." },
    { kind: "call", text: "run_command ls", status: "denied" },
  ];
  expect(t.session.loops.history(1)).toMatchObject([
    { result: "ran", steps: before, answer: "All well." },
    { result: "cancelled", steps: [...before, { kind: "reply", text: "So far" }], answer: "" },
  ]);
  expect((await t.run("/loop status 1 2")).text).toContain(
    "Let me look.\n● run_command ls → denied: nobody can be asked\nSo far",
  );
});

test("the output of a command that was stopped is in the history, within the limit", async () => {
  const t = await chat();
  const looping = t.run("/loop 1s /run seq 100000; sleep 20");
  await expect.poll(() => t.texts("output").join("")).toContain("100000");
  await t.session.loops.stop();
  await looping;
  const [{ steps }] = t.session.loops.history(1);
  expect(steps).toEqual([{ kind: "output", text: expect.stringMatching(/^1\n.*left out.*100000\n$/s) }]);
});

test("an answer's summary line drops Markdown marks, and keeps characters that only look like them", async () => {
  const t = await chat([reply("**Slow**: x**2 + y**2 in [the guide](docs/a.md)")]);
  await t.run("/loop 1s --count 1 check");
  expect(t.session.loops.history(1)[0].text).toBe("Slow: x**2 + y**2 in the guide");
});
