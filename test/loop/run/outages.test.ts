import { expect, test, vi } from "vitest";
import { StateFiles } from "../../../src/loop/state/state-files.ts";
import { advance, fakeShell, HOUR, MINUTE, onFakeClock, SECOND, standingStill } from "../../support/clock.ts";
import { callTool, refuse, reply } from "../../support/server.ts";
import { chat, lookOnlyAtTicks } from "../../support/session.ts";

// What a loop outlasts when it is given no option for that.

const BAD_KEY = refuse(401, { error: { message: "Incorrect API key provided" } });
const NO_SUCH_MODEL = refuse(404, { error: { message: 'model "mock" not found' } });
const BUSY = refuse(503, {}, { "retry-after": "61" });
const GROWING = "--watch 'echo x >> n; wc -l < n'";

test.each([
  ["a refused key", BAD_KEY],
  ["an unknown model", NO_SUCH_MODEL],
  ["a bad request", refuse(400, {})],
])("a watch that has had an answer outlasts %s, and tells each change", async (_, refusal) => {
  lookOnlyAtTicks();
  const t = await chat([reply("ok"), refusal]);
  await t.run(`/loop 1ms --count 6 --notify ${GROWING} what changed?`);
  const changes = t.notified().filter((text) => /^\d → \d$/.test(text));
  expect([changes.length, t.of("loop_pause")]).toEqual([5, []]);
});

test.each([
  ["a refused key", "--watch true how?", BAD_KEY, 1],
  ["an unknown model", "--watch true how?", NO_SUCH_MODEL, 3],
  ["a missing program", "--watch no-such-program", reply("ok"), 3],
  ["a refused key, for a follow", "--follow 'echo a; sleep 60' how?", BAD_KEY, 1],
])("a line that is wrong from the start, with %s, pauses", async (_, args, answer, failed) => {
  const t = await chat([answer]);
  await t.run(`/loop 1ms ${args}`);
  expect(t.of("loop_pause")).toMatchObject([{ info: { failed } }]);
  await t.run("/loop resume");
  expect(t.of("loop_pause")[1]).toMatchObject({ info: { failed: 2 * failed } });
});

test.each([
  ["--watch true how?", BAD_KEY],
  ["--watch no-such-program", reply("ok")],
])("with --keep-going or a restored state, %s goes on although it is wrong", async (args, answer) => {
  const t = await chat([answer], { stateDir: "state" });
  await t.run(`/loop 1ms --count 4 --keep-going ${args}`);
  await t.run(`/loop 1ms --count 4 ${args}`);
  expect(t.of("loop_end")).toMatchObject([{ info: { failed: 4 } }, { info: { failed: 4 } }]);
});

test("an outage at the first request is no wrong line, and nor is a refused key after it", async () => {
  const t = await onFakeClock({ handlers: [BUSY, BAD_KEY] });
  fakeShell(t, () => ({}));
  await t.run("/loop --bg 2m --watch site how?");
  await standingStill(t.seen("iteration_end"));
  await advance(2 * MINUTE);
  await standingStill(t.seen("iteration_end", 2));
  expect(t.session.loops.list()).toMatchObject([{ state: "waiting", failed: 2 }]);
});

test("a key that is refused at a first request hours after the start does not pause a watch", async () => {
  const t = await onFakeClock({ handlers: [BAD_KEY] });
  fakeShell(t, () => ({}));
  await t.run("/loop --bg 1m --at 'in 3 hours' --watch site how?");
  await advance(3 * HOUR + SECOND);
  await standingStill(t.seen("iteration_end"));
  expect(t.session.loops.list()).toMatchObject([{ state: "waiting", failed: 1 }]);
});

test("a missing program pauses a watch whose third look comes minutes after its start", async () => {
  const t = await onFakeClock();
  fakeShell(t, () => ({ exitCode: 127 }));
  await t.run("/loop --bg 5m --watch missing");
  await advance(11 * MINUTE);
  expect(t.of("loop_pause")).toHaveLength(1);
});

test("trouble is told when an outage follows what looked like a wrong line", async () => {
  const t = await chat([NO_SUCH_MODEL, refuse(400, {})]);
  await t.run("/loop 1ms --count 4 --notify --watch true how?");
  expect(t.notified()[0]).toMatch(/^the model gave no answer.*still watching$/);
});

test("a plain loop that is started again has no failures behind it", async () => {
  const t = await chat([refuse(400, {}), refuse(400, {}), reply("ok")], { stateDir: "state" });
  await t.run("/loop 1ms --count 2 hello");
  t.server.handlers = [refuse(400, {}), reply("ok")];
  const started = t.seen("loop_start", 2);
  await t.run("/loop 1ms --count 2 hello");
  expect([(await started).info.facts.isFailing, t.of("loop_pause")]).toEqual([false, []]);
});

test("timeouts do not end a wait for a command, but pause a plain loop", async () => {
  const t = await onFakeClock();
  fakeShell(t, () => ({ ms: performance.now() < 45 * SECOND ? HOUR : 0 }));
  for (const options of ["--for 1m --until-ok", ""]) await t.run(`/loop --bg 10s --timeout 1s ${options} /run check`);
  await advance(MINUTE);
  expect(t.of("loop_end")).toMatchObject([{ loop: 1, reason: "condition", info: { failed: 5 } }]);
  expect(t.of("loop_pause")).toMatchObject([{ loop: 2, info: { failed: 3 } }]);
});

test("a watch that the model has started outlasts the model too", async () => {
  const start = callTool("loop_start", { prompt: "how?", watch: "site", notify: true });
  const t = await onFakeClock({ handlers: [start, reply("ok"), reply("ok"), BAD_KEY], options: { approval: "auto" } });
  const site = { output: "up\n" };
  fakeShell(t, () => site);
  await standingStill(Promise.all([t.run("watch it"), t.seen("iteration_end")]));
  for (const [index, output] of ["DOWN\n", "up\n"].entries()) {
    site.output = output;
    await advance(30 * SECOND);
    await standingStill(t.seen("iteration_end", index + 2));
  }
  expect(t.notified()).toEqual(["up → DOWN", expect.stringContaining("still watching"), "DOWN → up"]);
});

test("a change is told although the looped command keeps timing out", async () => {
  const t = await onFakeClock();
  const site = { output: "up\n" };
  fakeShell(t, (command) => (command === "site" ? site : { ms: HOUR }));
  await t.run("/loop --bg 10s --timeout 1s --notify --watch site /run mend");
  await advance(MINUTE);
  site.output = "DOWN\n";
  await advance(12 * SECOND);
  expect(t.notified()).toEqual([expect.stringContaining("the looped command failed"), "up → DOWN"]);
});

test.each([
  ["--fail-on ^5$", "fail_on"],
  ["--until ^5$", "condition"],
  ["--notify", "count"],
  ["--notify-if serious", "count"],
  ["--keep-going", "count"],
  ["--until-true done", "budget"],
  ["", "budget"],
])("past its budget, a watch with %j ends by %s", async (options, reason) => {
  lookOnlyAtTicks();
  const t = await chat([reply("ok", { prompt_tokens: 900, completion_tokens: 10 })]);
  await t.run(`/loop 1ms --count 6 --budget 2500 ${options} ${GROWING} what changed?`);
  expect([t.server.requests.length, t.of("loop_end")[0].reason]).toEqual([2, reason]);
});

test("past its budget, --notify-if notifies of every change, as nobody judges them", async () => {
  lookOnlyAtTicks();
  const t = await chat([reply("ok", { prompt_tokens: 900, completion_tokens: 10 })]);
  await t.run(`/loop 1ms --count 5 --budget 2500 --notify-if serious ${GROWING}`);
  expect(t.notified()).toEqual([
    expect.stringMatching(/^2 → 3 · going on without the model/),
    "3 → 4",
    expect.stringMatching(/^4 → 5 · Loop finished/),
  ]);
});

const linesSentBy = ({ messages }) => messages.at(-1).content.match(/^line \d+$/gm) ?? [];

test("followed lines that are shown during an outage all reach the model afterwards", async () => {
  const t = await chat([reply("ok"), refuse(400, {}), refuse(400, {}), reply("ok")]);
  await t.run(`/loop --bg 1ms --follow 'seq -f "line %g" 30000; sleep 60' what happened?`);
  await expect.poll(() => t.server.requests.length > 3 && t.server.lastPrompt()).toContain("line 30000\n");
  const answered = t.server.requests.toSpliced(1, 2).flatMap(linesSentBy);
  expect(answered).toEqual(Array.from({ length: 30_000 }, (_, index) => `line ${index + 1}`));
  expect(t.notices()).toContain("has no answer to it yet");
});

test("a followed command that exits during a back-off ends its loop at once", async () => {
  const t = await onFakeClock({ handlers: [refuse(400, {})] });
  let exit;
  t.ctx.session.children.run = (_, { onOutput }) => {
    onOutput("a line\n");
    return new Promise((resolve) => {
      exit = resolve;
    });
  };
  await t.run("/loop --bg 1m --follow log what happened?");
  for (const [index, seconds] of [1, 61].entries()) {
    await advance(seconds * SECOND);
    await standingStill(t.seen("iteration_end", index + 1));
  }
  await advance(70 * SECOND);
  exit(0);
  expect(await standingStill(t.seen("loop_end"))).toMatchObject({ reason: "exited", outcome: { status: "failed" } });
});

test("the last lines of a follow that exits in an outage are notified once", async () => {
  const t = await chat([refuse(400, {})]);
  await t.run("/loop 1ms --notify --follow 'echo last-line' what happened?");
  expect(t.notified().filter((text) => /^last-line/.test(text))).toHaveLength(1);
});

test.each(["--watch 'cat site'", "--follow 'tail -n +1 -F site'"])(
  "news of %s that was told in an outage is not told again when the budget runs out",
  async (source) => {
    const t = await chat([refuse(400, {})]);
    t.write("site", "up\n");
    await t.run(`/loop --bg 1ms --budget 5k --notify-if serious ${source}`);
    await t.seen("iteration_end");
    t.ctx.loops.find(1).meter.add({ ...t.ctx.session.usage, inputTokens: 6000 }, 1);
    await expect.poll(() => t.notified().at(-1)).toContain("going on without the model");
    expect([t.notified().filter((text) => /^up/.test(text)), t.texts("output")]).toEqual([["up"], ["up\n"]]);
    expect(t.session.loops.list()[0].facts.isFailing).toBe(false);
  },
);

test("news is saved as shown only together with its notification, so that a kill cannot lose that", async () => {
  lookOnlyAtTicks();
  const t = await chat([reply("ok"), refuse(400, {})], { stateDir: "state" });
  const saved = [];
  const { writeWhole } = StateFiles.prototype;
  vi.spyOn(StateFiles.prototype, "writeWhole").mockImplementation(function (state) {
    if (state.journal.entries.some(({ isShown }) => isShown)) saved.push(state.undeliveredToListeners);
    writeWhole.call(this, state);
  });
  t.on("notification", () => Promise.resolve(false));
  await t.run(`/loop 1ms --count 2 --notify ${GROWING} what changed?`);
  expect(saved[0]).toEqual([expect.stringContaining("1 → 2")]);
});
