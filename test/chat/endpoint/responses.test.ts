import { expect, test } from "vitest";
import { Endpoint } from "../../../src/chat/endpoint/endpoint.ts";
import { resolveSettings } from "../../../src/chat/settings.ts";
import { resumeFrom } from "../../../src/commands/built-in/record.ts";
import { callTool, hang, refuse, reply, stream } from "../../support/server.ts";
import { chat } from "../../support/session.ts";

const THOUGHT = { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "sealed" };
const CALL = {
  type: "function_call",
  id: "fc_1",
  call_id: "call_1",
  name: "run_command",
  arguments: '{"command":"echo ran"}',
};
const said = (text) => ({ type: "message", id: "msg_1", role: "assistant", content: [{ type: "output_text", text }] });
const usage = { input_tokens: 100, output_tokens: 10 };
const events = (output, more = {}) => [
  { type: "response.created", response: { error: null } },
  { type: "response.reasoning_summary_text.delta", delta: "hm" },
  ...output.flatMap(({ content = [] }) =>
    content.map(({ text }) => ({ type: "response.output_text.delta", delta: text })),
  ),
  ...output.map((item) => ({ type: "response.output_item.done", item })),
  { type: `response.${more.status ?? "completed"}`, response: { status: "completed", output, usage, ...more } },
];
const respond = (...output) => stream(...events(output));
const USE_RESPONSES = refuse(400, {
  error: {
    param: "reasoning_effort",
    message:
      "Function tools with reasoning_effort are not supported for mock in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
  },
});

async function both(handlers, options = {}) {
  const t = await chat(handlers, { approval: "auto", ...options });
  t.server.paths.push("/v1/responses");
  return { ...t, formats: () => t.server.requests.map(({ input }) => (input ? "responses" : "chat")) };
}

test("a tool round streams, stores nothing on the server, and returns every item in order", async () => {
  const t = await both([respond(THOUGHT, said("Looking."), CALL), respond(said("ok"))], {
    api: "responses",
    reasoningEffort: "low",
  });
  expect(await t.run("go")).toEqual({ status: "done", text: "ok" });
  expect(t.server.requests[1]).toMatchObject({
    store: false,
    stream: true,
    include: ["reasoning.encrypted_content"],
    reasoning: { effort: "low" },
  });
  expect(t.server.requests[1].tools[0]).toMatchObject({ type: "function", name: "run_command", strict: false });
  expect(t.server.requests[1].input.slice(2)).toEqual([
    THOUGHT,
    said("Looking."),
    CALL,
    { type: "function_call_output", call_id: "call_1", output: "exit status 0\nran\n" },
  ]);
  expect([t.texts("reasoning")[0], t.texts("reply")]).toEqual(["hm", ["Looking.", "ok"]]);
  expect(t.of("turn_end")[0].usage).toMatchObject({ inputTokens: 200, outputTokens: 20, estimated: false });
});

test.each([
  [
    "a whole JSON response",
    refuse(200, { object: "response", status: "completed", error: null, output: [said("ok")], usage }),
  ],
  ["a socket left open", hang(...events([said("ok")]))],
  ["an end without its output", stream(...events([said("ok")], { output: [] }))],
])("%s is a reply", async (_, handler) => {
  expect(await (await both([handler], { api: "responses" })).run("hi")).toEqual({ status: "done", text: "ok" });
});

test.each([
  [events([said("half")]).slice(0, -1), "endpoint", "cut the stream"],
  [
    events([CALL], { status: "incomplete", incomplete_details: { reason: "max_output_tokens" } }),
    "endpoint",
    "not run",
  ],
  [
    [{ type: "response.failed", response: { error: { code: "insufficient_quota", message: "no money" } } }],
    "quota",
    "no money",
  ],
  [[{ type: "error", code: "invalid_prompt", message: "not that" }], "endpoint", "not that"],
])("the Responses format fails on the same faults as chat completions (%#)", async (sent, cause, words) => {
  const t = await both([stream(...sent)], { api: "responses" });
  expect([await t.run("hi"), t.of("tool_end")]).toMatchObject([{ cause, error: expect.stringContaining(words) }, []]);
});

test.each([
  ["https://api.openai.com/v1", undefined, "responses"],
  ["https://api.openai.com/v1", "chat", "chat"],
  ["https://api.openai.com.example/v1", undefined, "chat"],
])("%s with --api %s speaks %s", async (baseUrl, api, expected) => {
  const endpoint = new Endpoint(resolveSettings({ env: {}, baseUrl, api }));
  expect((await endpoint.connect({ name: "any" }, new AbortController().signal)).api).toBe(expected);
});

test.each([
  USE_RESPONSES,
  refuse(404, { error: { message: "This model is only supported in v1/responses and not in v1/chat/completions." } }),
])("a refusal that points to Responses moves there, in silence and with reasoning on (%#)", async (refusal) => {
  const t = await both([refusal, respond(said("ok"))]);
  for (const line of ["one", "two"]) await t.run(line);
  expect([t.formats(), t.notices(), t.server.requests[2].reasoning]).toEqual([
    ["chat", "responses", "responses"],
    "",
    undefined,
  ]);
});

const toolsOnlyWithoutReasoning = (response, body) =>
  (body.tools && !body.reasoning_effort ? USE_RESPONSES : reply("ok"))(response);

test("where Responses is not served, reasoning goes off and the user is told; overlapping turns keep their tools", async () => {
  const t = await chat([toolsOnlyWithoutReasoning]);
  await t.run("/loop --bg --count 1 check");
  await t.seen("turn_start");
  expect(await t.run("typed")).toMatchObject({ text: "ok" });
  await t.seen("loop_end");
  expect(t.server.requests.every(({ tools }) => tools)).toBe(true);
  expect(t.notices().match(/reasoning off/g)).toHaveLength(1);
});

test.each([
  refuse(400, { error: "Azure OpenAI Responses API is enabled only for api-version 2025-03-01-preview and later" }),
  refuse(401, { error: "Missing scopes: api.responses.write" }),
  refuse(404, { error: "model mock not found for endpoint /responses" }),
  refuse(500, { error: "not implemented" }),
  refuse(200, "<html>Welcome</html>"),
])("however Responses is refused, chat completions go on (%#)", async (refusal) => {
  const t = await both([USE_RESPONSES, refusal, toolsOnlyWithoutReasoning]);
  expect([(await t.run("hi")).text, t.formats()]).toEqual(["ok", ["chat", "responses", "chat", "chat"]]);
});

test("a stray 404 does not keep a model from Responses, before or after it has answered there", async () => {
  const [lost, onlyThere] = [refuse(404, "not found"), refuse(404, { error: "Use /responses for this model" })];
  const t = await both([onlyThere, lost, onlyThere, respond(said("ok")), lost, respond(said("ok"))]);
  for (const line of ["one", "two", "three", "four"]) await t.run(line);
  expect(t.formats()).toEqual(["chat", "responses", "chat", "responses", "responses", "responses"]);
});

test("an effort in the extra body is the user's setting, in either format", async () => {
  const extraBody = { reasoning_effort: "low" };
  const t = await both([USE_RESPONSES, respond(said("ok"))], { extraBody });
  await t.run("hi");
  expect([t.server.requests[1].reasoning, t.server.requests[1].reasoning_effort]).toEqual([
    { effort: "low" },
    undefined,
  ]);
  const strict = await both([refuse(400, { error: "Unrecognized argument: reasoning_effort" })], { extraBody });
  await strict.run("hi");
  expect(strict.server.requests).toHaveLength(1);
});

test("--api chat never switches to Responses", async () => {
  const t = await both([toolsOnlyWithoutReasoning], { api: "chat" });
  await t.run("hi");
  expect(t.formats()).toEqual(["chat", "chat"]);
});

test("a model with no encrypted reasoning is asked without it", async () => {
  const refusal = refuse(400, {
    error: { message: "Encrypted content is not supported with this model.", param: "include" },
  });
  const t = await both([refusal, respond(said("ok"))], { api: "responses" });
  expect([(await t.run("hi")).text, t.server.requests[1].include]).toEqual(["ok", undefined]);
});

test("a transcript resumes across both formats", async () => {
  const first = await both([respond(THOUGHT, CALL), respond(said("one"))], { api: "responses" });
  for (const line of ["/record t.jsonl", "go"]) await first.run(line);
  const second = await both([callTool("run_command", { command: "true" }), reply("two")]);
  second.write("t.jsonl", first.read("t.jsonl"));
  await resumeFrom(second.ctx, "t.jsonl");
  expect(await second.run("again")).toMatchObject({ text: "two" });
  const third = await both([respond(said("three"))], { api: "responses" });
  third.write("t.jsonl", second.read("t.jsonl"));
  await resumeFrom(third.ctx, "t.jsonl");
  await third.run("last");
  const turn = ["user", "function_call", "function_call_output", "assistant"];
  expect(third.server.requests[0].input.map(({ role, type }) => role ?? type)).toEqual([
    "system",
    ...turn,
    ...turn,
    "user",
  ]);
});

test("the extra body goes with either format, but cannot replace the messages, tools or streaming", async () => {
  const t = await both([USE_RESPONSES, respond(said("ok"))], {
    reasoningEffort: "high",
    extraBody: { temperature: 0, max_tokens: 50 },
  });
  await t.run("hi");
  expect(t.server.requests).toMatchObject([
    { temperature: 0, max_tokens: 50, reasoning_effort: "high" },
    { temperature: 0, max_output_tokens: 50 },
  ]);
  for (const name of ["messages", "input", "tools", "stream", "store"]) {
    expect(() => resolveSettings({ env: {}, extraBody: { [name]: true } })).toThrow(`cannot set "${name}"`);
  }
});

test("once tools are refused, past calls and their results are left out", async () => {
  const refusal = refuse(400, { error: "mock does not support tools" });
  const t = await both([respond(CALL), respond(said("one")), refusal, respond(said("two"))], { api: "responses" });
  for (const line of ["go", "again"]) await t.run(line);
  expect(t.server.requests[3].input.map(({ role }) => role)).toEqual(["system", "user", "assistant", "user"]);
});

test("the extra body must be an object", () => {
  expect(() => resolveSettings({ env: {}, extraBody: [] })).toThrow("must be a JSON object");
});

test("an answer from another model goes as a plain message, which needs no id", async () => {
  const t = await both([respond(said("one")), respond(said("two"))], { api: "responses" });
  for (const line of ["go", "/model other", "again"]) await t.run(line);
  expect(t.server.requests[1].input[2]).toEqual({ role: "assistant", content: "one" });
});

test("a response's tier is noted, for its price", async () => {
  const t = await both([stream(...events([said("ok")], { service_tier: "flex" }))], { api: "responses" });
  await t.run("go");
  expect(t.ctx.session.endpoint.known().serviceTier).toBe("flex");
});
