import { expect, test, vi } from "vitest";
import { advance, fakeShell, MINUTE, onFakeClock, SECOND, standingStill } from "../../support/clock.ts";
import { callTool, hang, refuse, reply } from "../../support/server.ts";
import { chat } from "../../support/session.ts";

const AT_A_TERMINAL = { ask: async () => "no" };
const DOWN = "echo refused; exit 7";
const isNews = (text) => !text.includes("Loop finished");

test.each([
  [`--watch '${DOWN}'`, "FAILING: refused"],
  [`--watch '${DOWN}' why?`, "FAILING: refused. It is down."],
  [`--watch 'echo fine' --watch '${DOWN}'`, "FAILING: fine ↵ refused"],
  [`--changes /run ${DOWN}`, "FAILING: refused"],
  [`/run ${DOWN}`, "exit status 7: refused"],
])("with %s, a command that fails from the start notifies once", async (args, expected) => {
  const t = await chat([reply("It is down.")]);
  await t.run(`/loop 1ms --count 3 --notify ${args}`);
  expect(t.notified().filter(isNews)).toEqual([expected]);
});

test.each([
  ["prints nothing", "--watch 'exit 1'", {}],
  ["prints nothing in a plain loop", "/run exit 1", {}],
  ["is not the one that prints", "--watch 'exit 1' --watch 'echo fine'", {}],
  ["is waited for", `--until-ok --watch '${DOWN}'`, {}],
  ["is waited for in a plain loop", `--until up /run ${DOWN}`, {}],
  ["was just typed at a terminal", `--watch '${DOWN}'`, AT_A_TERMINAL],
])("a command that fails from the start is no alert if it %s", async (_, args, host) => {
  const t = await chat([], {}, host);
  await t.run(`/loop 1ms --count 3 --notify ${args}`);
  expect(t.notified().filter(isNews)).toEqual([]);
});

test("a bad start is notified of while the model is down, and not again after a restart", async () => {
  const t = await chat([refuse(400, "no")], { stateDir: "state" });
  const line = `/loop 1ms --count 1 --notify --keep-going --watch '${DOWN}' why?`;
  await t.run(line);
  await t.run(line);
  expect(t.notified().filter((text) => text.includes("refused"))).toEqual(["FAILING: refused"]);
});

test("the pause after a refused key names the bad start that was not answered", async () => {
  const t = await chat([refuse(401, "no")]);
  await t.run(`/loop 1ms --notify --watch '${DOWN}' why?`);
  expect(t.notified()).toEqual([expect.stringMatching(/refused · the model gave no answer .* · Loop paused/)]);
});

/** Lets a loop on --cron run once a minute, with one of `results` from its command each time. */
async function onCron(args, results, handlers = []) {
  const t = await onFakeClock({ handlers });
  const command = {};
  fakeShell(t, () => command);
  await t.run(`/loop --bg --cron '* * * * *' --count 9 --name job ${args}`);
  await advance(10);
  for (const [index, result] of results.entries()) {
    Object.assign(command, { output: "", exitCode: 0 }, result);
    await advance(MINUTE);
    await standingStill(t.seen("iteration_end", index + 1));
  }
  return t;
}

test("under --cron, the first run notifies, as does each one that exits non-zero", async () => {
  const [good, bad] = [{ output: "saved\n" }, { exitCode: 1 }];
  const t = await onCron("--notify /run backup", [good, good, bad, bad, good, good]);
  expect(t.notified()).toEqual(["saved", "exit status 1", "exit status 1", "saved"]);
});

test("under --cron, every answer notifies, and a failed run keeps its prompt", async () => {
  const handlers = [reply("Same."), reply("Same."), refuse(400, "no"), refuse(400, "no")];
  const t = await onCron("--notify --keep-going say that the bins go out", [{}, {}, {}, {}], handlers);
  const failed = expect.stringMatching(/^say that the bins go out · the model gave no answer \(.*\); still trying$/);
  expect(t.notified()).toEqual(["Same.", "Same.", failed, failed]);
});

test("under --cron, a watch notifies of its trouble only once", async () => {
  const t = await onCron("--notify --watch site why?", [{}, {}], [refuse(400, "no")]);
  expect(t.notified()).toEqual([expect.stringMatching(/^the model gave no answer/)]);
});

test("under --cron, --notify-if notifies of a failed run, but not of an answer", async () => {
  const t = await onCron("--notify-if bad check", [{}, {}], [reply("Fine."), refuse(400, "no")]);
  expect(t.notified()).toEqual([expect.stringMatching(/^check · the model gave no answer/)]);
});

test.each([
  ["call the bank", 1],
  [`call the bank ${"and then ".repeat(20)}the dentist`, 2],
])("the reminder %j keeps its words when the model is down", async (words, times) => {
  const t = await onFakeClock({ handlers: [refuse(400, "no")] });
  await t.run(`/loop --bg --at 'in 1 minute' --notify ${words}`);
  await advance(MINUTE);
  const { text } = await standingStill(t.seen("notification"));
  expect(text).toContain(words);
  expect(text.match(/call the bank/g)).toHaveLength(times);
});

test("under --notify-if, the model is told what it notified of until it says that is over, also after a restart", async () => {
  const notify = (args) => [callTool("loop_notify", args), reply("ok")];
  const handlers = [reply("ok"), ...notify({ text: "Down." }), reply("ok"), ...notify({ text: "Up.", is_over: true })];
  const t = await chat([...handlers, reply("ok")], { stateDir: "state" });
  const prompts = [];
  for (const status of [200, 502, 503, 200, 204]) {
    t.write("site", `${status}\n`);
    await t.run("/loop 1s --count 1 --context fresh --notify-if 'it is down' --watch 'cat site'");
    prompts.push(JSON.stringify(t.server.requests.at(-1).messages.find(({ role }) => role === "user")));
  }
  const wasTold = (prompt) => /last notified of, at .*200 → 502\. Down\..*is_over/.test(prompt);
  expect(prompts.map(wasTold)).toEqual([false, false, true, true, false]);
  expect(prompts.at(-1)).not.toContain("last notified");
  expect(t.notified()).toEqual(["200 → 502. Down.", "503 → 200. Up."]);
});

test("under --notify-if, the model is also told of news that went out without it", async () => {
  const t = await chat([reply("ok"), refuse(400, "no"), reply("ok")], { stateDir: "state" });
  for (const status of [200, 502, 200]) {
    t.write("site", `${status}\n`);
    await t.run("/loop 1s --count 1 --keep-going --notify-if 'it is down' --watch 'cat site'");
  }
  expect(t.server.lastPrompt()).toMatch(/last notified of, at .*\n502 → 200\n/);
});

test.each(["", "--name db"])("with %j, the password of a URL in a reminder is masked", async (name) => {
  const t = await onFakeClock({ handlers: [refuse(400, "no")] });
  await t.run(`/loop --bg --at 'in 1 minute' --notify ${name} is redis://app:hunter@db up?`);
  await advance(MINUTE);
  const { text } = await standingStill(t.seen("notification"));
  expect(text).toContain("is redis://app:[masked]@db up?");
  expect(text).not.toContain("hunter");
});

test("a bad start under --at is notified of even if the loop was typed at a terminal", async () => {
  const t = await onFakeClock({ handlers: [refuse(400, "no")], host: AT_A_TERMINAL });
  fakeShell(t, () => ({ output: "refused\n", exitCode: 7 }));
  await t.run("/loop --bg --at 'in 1 minute' --notify --watch site why?");
  await advance(MINUTE);
  const { text } = await standingStill(t.seen("notification"));
  expect(text).toContain("FAILING: refused");
});

test.each([
  ["answers", reply("It failed.")],
  ["then fails", refuse(400, "no")],
])("a model that notifies in a watch's last run, and %s, rings once, with the ending", async (_, next) => {
  const t = await chat([callTool("loop_notify", { text: "The tests FAILED." }), next]);
  await t.run("/loop 1s --watch 'echo FAILED' --until FAILED --notify-if 'they fail' how?");
  expect(t.notified()).toEqual([expect.stringMatching(/^The tests FAILED\..*--until matched/)]);
});

test("what the model notifies of in a last run is sent even if the user then stops the loop", async () => {
  const t = await chat([callTool("loop_notify", { text: "The tests FAILED." }), reply("It failed.")]);
  t.on("tool_end", () => void t.session.loops.stop());
  await t.run("/loop 1s --watch 'echo FAILED' --until FAILED --notify-if 'they fail' how?");
  expect(t.notified()).toEqual(["The tests FAILED."]);
});

test.each([
  ["a watch's last run after a few seconds", "--watch site", 5 * SECOND],
  ["a follow at once", "--follow site", 0],
])("if the model hangs after it has notified, that is sent in %s", async (_, source, waitMs) => {
  const t = await onFakeClock({ handlers: [callTool("loop_notify", { text: "It is fatal." }), hang()] });
  fakeShell(t, () => ({ output: "FATAL\n" }));
  await t.run(`/loop --bg 1s ${source} --fail-on FATAL --notify-if bad how?`);
  await standingStill(t.server.received(2));
  await advance(waitMs);
  expect(t.notified()).toEqual(["It is fatal."]);
});

test("a notification that went with the ending leaves no timer to keep the process alive", async () => {
  const t = await chat([callTool("loop_notify", { text: "It is fatal." }, "Fatal.")]);
  const set = vi.spyOn(globalThis, "setTimeout");
  const clear = vi.spyOn(globalThis, "clearTimeout");
  t.on("tool_start", () => set.mockClear());
  await t.run("/loop 1s --watch 'echo FATAL' --fail-on FATAL --notify-if bad how?");
  const hold = set.mock.calls.findIndex(([, ms]) => ms === 5 * SECOND);
  expect(clear.mock.calls.flat()).toContain(set.mock.results[hold].value);
});
