import { expect, test } from "vitest";
import { BudgetMeter } from "../../../src/loop/body/budget.ts";
import { program } from "../../support/program.ts";
import { callTool, chunk, hang, refuse, reply, stream } from "../../support/server.ts";
import { chat } from "../../support/session.ts";

const capsOf = (t) => t.server.requests.map(({ max_tokens }) => max_tokens);
const CUT = stream(chunk({ content: "It is" }, "length"));

test("a reply that ignores its cap is stopped at the budget, and marked as cut", async () => {
  const t = await chat([hang(...Array(20_000).fill(chunk({ content: "word" })))]);
  expect(await t.run("/loop 1ms --budget 2k write on")).toMatchObject({ status: "done", isCut: true });
  const [{ reason, info }] = t.of("loop_end");
  expect([reason, t.server.requests.length]).toEqual(["budget", 1]);
  expect(info.usage.inputTokens + info.usage.outputTokens).toBeCloseTo(2000, -1);
  expect([t.notices(), info.last.text]).toEqual([
    expect.stringContaining("cut short by the budget"),
    expect.stringContaining("reply cut short"),
  ]);
});

test("the server is asked to stop at what is left, as it may reason in silence", async () => {
  const toTheCap = (response, { max_tokens }) => {
    const usage = { prompt_tokens: 100, completion_tokens: max_tokens };
    stream(chunk({ content: "It is" }, "length"), { choices: [], usage })(response);
  };
  const t = await chat([reply("ok"), toTheCap]);
  await t.run("/loop 1ms --context fresh --budget 2k think");
  expect([capsOf(t)[1], t.notices()]).toEqual([2000 - 110 - 100, expect.stringContaining("cut short by the budget")]);
});

test.each([
  ["no budget", "", {}, undefined],
  ["a budget that no reply can reach", "--budget 9m", {}, undefined],
  ["a smaller window", "--budget 50k", { contextWindow: 8000 }, undefined],
  ["a lower cap of the user's", "--budget 50k", { extraBody: { max_tokens: 70 } }, 70],
])("with %s, the budget adds no cap", async (_, budget, options, cap) => {
  const t = await chat([], options);
  await t.run(`/loop 1ms --count 1 ${budget} hi`);
  expect(capsOf(t)).toEqual([cap]);
});

test.each([
  "max_tokens is too large: 49000. This model supports at most 16384 completion tokens",
  "Unsupported parameter: 'max_tokens' is not supported with this model.",
  "This model's maximum context length is 8192 tokens. However, you requested 50000 tokens",
])("a cap that is refused with %j is left out", async (message) => {
  const t = await chat([refuse(400, { error: { message } }), reply("ok")]);
  expect(await t.run("/loop 1ms --count 2 --budget 50k hi")).toMatchObject({ text: "ok" });
  expect(capsOf(t)).toEqual([expect.any(Number), undefined, undefined]);
});

test("after a refusal, the cap is sent again once it is under half as large", async () => {
  const usage = { prompt_tokens: 100, completion_tokens: 20_000 };
  const long = stream(chunk({ content: "ok" }, "stop"), { choices: [], usage });
  const t = await chat([refuse(400, { error: { message: "max_tokens is too large" } }), long, long, reply("ok")]);
  await t.run("/loop 1ms --count 3 --context fresh --budget 61k hi");
  expect(capsOf(t)).toEqual([expect.any(Number), undefined, undefined, 61_000 - 2 * 20_100 - 100]);
});

test("a budget in dollars limits a reply by the price of output", () => {
  const meter = new BudgetMeter({ usd: 1 });
  meter.checkRequest({ bytes: 1024, tokens: 256 }, (input, output) => input / 1024 + output / 128);
  expect(meter.replyLimit).toBe(96);
  meter.checkRequest({ bytes: 1024, tokens: 256 }, () => undefined);
  expect(meter.replyLimit).toBe(Infinity);
});

test("the cap of 100 calls counts requests, and lets a turn finish", async () => {
  const twoRounds = (response, { messages }) => {
    const results = messages.filter(({ role }) => role === "tool").length;
    (results < 2 ? callTool("read_file", { path: "notes" }) : reply("ok"))(response);
  };
  const t = await chat([twoRounds]);
  t.write("notes", "fine");
  await t.run("/loop 1ms --for 1h check");
  expect([t.server.requests.length, t.summary()]).toEqual([102, expect.stringContaining("cap of 100")]);
  expect(t.notices()).toContain("for 34 iterations");
});

test.each([
  [["hello"], [CUT], 1],
  [["/loop 1ms --count 2 hello"], [reply("ok"), CUT], 1],
  [["/loop 1ms --count 2 hello"], [CUT, reply("ok")], 0],
])("a script %j whose last reply is cut short fails (%#)", async (args, handlers, status) => {
  const p = await program(handlers);
  expect(await p.run(args)).toMatchObject({ status });
});

test.each([
  ["--until", "unmet"],
  ["--fail-on", "fail_on"],
])("with %s, a reply that was cut short after the match ends the loop as %s", async (option, cause) => {
  const t = await chat([CUT]);
  expect(await t.run(`/loop 1ms --count 1 ${option} 'It is' is it ready`)).toMatchObject({ cause });
});
