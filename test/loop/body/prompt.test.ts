import { expect, test, vi } from "vitest";
import { advance, HOUR, onFakeClock, standingStill } from "../../support/clock.ts";
import { callTool, chunk, reply, stream } from "../../support/server.ts";
import { chat, lookOnlyAtTicks } from "../../support/session.ts";

const GROWING = "--watch 'echo x >> n; wc -l < n'";
const prompts = (t) => t.server.requests.map(({ messages }) => messages.at(-1).content);
const systemOf = (request) => request.messages[0].content;

test("an empty reply to a watch's news is no failure, and --notify then rings the change", async () => {
  lookOnlyAtTicks();
  const t = await chat([reply("")]);
  expect(await t.run(`/loop 1ms --count 5 ${GROWING} --notify say nothing`)).toMatchObject({ status: "done" });
  expect(t.notified().slice(0, 3)).toEqual(["1 → 2", "2 → 3", "3 → 4"]);
  expect(t.session.loops.history(1).map(({ text }) => text.replaceAll(" ", ""))).toEqual([
    "1",
    "1→2",
    "2→3",
    "3→4",
    "4→5",
  ]);
  expect(t.notices()).toContain("the model had nothing to say");
  await t.run("and?");
  expect(prompts(t).join()).not.toContain("answer");
});

test("a follow outlasts a silent model, which can then notify of a later line", async () => {
  const fatal = callTool("loop_notify", { text: "it is fatal" }, "Fatal.");
  const t = await chat([reply(""), reply(" \n"), reply(""), fatal]);
  t.on("iteration_end", ({ iteration }) => t.write(`${iteration}`, ""));
  const lines = "for n in 1 2 3 4; do echo line $n; until [ -e $n ]; do sleep 0.02; done; done";
  await t.run(`/loop 1ms --follow '${lines}' --notify-if 'it is serious' say nothing unless it is`);
  expect([t.notified()[0], t.of("loop_end")[0].info.failed]).toEqual(["it is fatal", 0]);
});

test.each([
  ["to a plain loop", "", reply("")],
  ["with no chunk at all", GROWING, stream("[DONE]")],
  ["with only its usage", GROWING, stream({ choices: [], usage: { prompt_tokens: 9 } }, "[DONE]")],
  ["that the length limit has cut", GROWING, stream(chunk({ reasoning: "hm" }), chunk({}, "length"))],
])("an empty reply %s is a failure", async (_, options, handler) => {
  const t = await chat([handler]);
  expect(await t.run(`/loop 1ms --count 1 ${options} how?`)).toMatchObject({ error: expect.stringMatching(/empty/) });
});

const DONE = ["loop_done", { reason: "up" }];
const NOTIFY = ["loop_notify", { text: "up" }];

test.each([
  ["--until-true up", callTool(...DONE, "Up."), "Up."],
  ["--notify-if up", callTool(...NOTIFY, "Up."), "Up."],
  ["--until-true up --notify-if up", callTool(...DONE, "Up."), "Up."],
  ["--until-true up", callTool(...DONE), "second"],
  ["--notify-if up", callTool("loop_notify", {}, "Up."), expect.stringContaining("not valid")],
  ["--notify-if up", callTool("read_file", { path: "none" }, "Up."), "second"],
  ["--until-true up --notify-if up", callTool(...NOTIFY, "Up."), "second"],
])("under %s, a call takes another request only if the model is not finished (%#)", async (options, call, answer) => {
  const t = await chat([call, reply("second")]);
  await t.run(`/loop 1ms --count 1 --watch 'echo up' ${options} how?`);
  expect([t.session.loops.history(1)[0].answer, t.server.requests.length]).toEqual([answer, answer === "Up." ? 1 : 2]);
});

test("a turn that ends with a call leaves a conversation that can go on", async () => {
  const t = await chat([callTool(...DONE, "Up."), reply("ok")]);
  await t.run("/loop 1ms --until-true up how?");
  await t.run("and now?");
  const roles = t.server.requests[1].messages.map(({ role }) => role);
  expect(roles).toEqual(["system", "user", "assistant", "tool", "assistant", "user"]);
});

test("a run is told that it is one, and whether this is the first look or a change", async () => {
  lookOnlyAtTicks();
  const t = await chat();
  await t.run(`/loop 1ms --count 2 ${GROWING} tell the user it is back up`);
  await t.run("/loop 1ms --follow 'echo a' how?");
  await t.run("hi");
  const [first, second, followed] = prompts(t);
  expect(first).toMatch(/back up\n\nIt is [\d-]+ [\d:]+\. This is the first look/);
  expect([second, followed]).toEqual([expect.stringContaining("has changed."), expect.stringContaining("New lines")]);
  const [run, nextRun, , typed] = t.server.requests.map(systemOf);
  expect([run, typed]).toEqual([expect.stringContaining("one run of a"), expect.stringContaining("/help loop")]);
  expect(nextRun).toBe(run);
});

test("a scheduled run is told the time, and the zone", async () => {
  vi.stubEnv("TZ", "America/St_Johns");
  const t = await onFakeClock();
  await t.run("/loop --bg --at 9am remind me to push");
  await advance(HOUR);
  await standingStill(t.seen("loop_end"));
  expect(prompts(t)).toEqual(["remind me to push\n\nIt is 2030-01-07 09:00:00. The time for this prompt has come."]);
  expect(systemOf(t.server.requests[0])).toContain("Time zone: UTC-03:30.");
});

test.each([
  [{}, [false, true]],
  [{ approval: "deny" }, [true, true]],
  [{ approval: "auto" }, [false, false]],
  [{ allow: ["ls"] }, [false, false]],
])("with %j, a background loop's runs are told that every command will be denied: %j", async (options, expected) => {
  const t = await chat([], options, { ask: async () => "no" });
  await t.run("/loop --bg 1ms --count 2 how?");
  await t.seen("loop_end");
  await t.run("hi");
  const isTold = t.server.requests.map((request) => systemOf(request).includes("Every command will be denied"));
  expect(isTold).toEqual([...expected, false]);
});

const CUT = stream(chunk({ content: "Let me think about" }, "length"));

test("under --keep-going, news is notified of as it is when a cut reply has not judged it", async () => {
  lookOnlyAtTicks();
  const t = await chat([reply("Fine."), CUT]);
  t.write("disk", "ok");
  t.on("iteration_end", () => t.write("disk", "FULL"));
  await t.run("/loop 1ms --count 2 --keep-going --watch 'cat disk' --notify-if 'it is serious'");
  expect(t.notified()[0]).toBe("ok → FULL");
  expect(t.session.loops.history(1)[1]).toMatchObject({ result: "failed", steps: [{ text: "Let me think about" }] });
});

test.each([
  ["--until-true done", [CUT], "failed"],
  ["--notify-if serious", [CUT], "failed"],
  ["--notify-if serious --until-true done", [callTool("loop_notify", { text: "Bad." }), CUT], "failed"],
  ["--notify", [CUT], "ran"],
])("under %s, a reply that is cut before its judgement gives the run's result", async (args, handlers, result) => {
  const t = await chat(handlers);
  await t.run(`/loop 1ms --count 1 ${args} check`);
  expect(t.of("iteration_end")[0].result).toBe(result);
});

test.each([
  ["--until-true done", "loop_done", { reason: "built" }],
  ["--notify-if serious", "loop_notify", { text: "Bad." }],
])("under %s, a reply that is cut after its judgement counts", async (args, name, values) => {
  const t = await chat([callTool(name, {}), callTool(name, values), CUT]);
  await t.run(`/loop 1ms --count 1 ${args} check`);
  expect([t.server.requests.length, t.of("iteration_end")[0].result]).toEqual([3, "ran"]);
});

test("a watch asks again about a change whose --until-true a cut reply has not judged", async () => {
  const t = await chat([CUT, callTool("loop_done", { reason: "built" })]);
  await t.run("/loop 1ms --count 3 --watch 'echo built' --until-true 'it is built'");
  expect(t.of("loop_end")[0].info.facts.ending).toEqual({ kind: "judged", reason: "built" });
});
