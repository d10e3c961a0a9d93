import { expect, test } from "vitest";
import { callTool, refuse, reply } from "../../support/server.ts";
import { chat } from "../../support/session.ts";

const tokens = (request) => Math.ceil(JSON.stringify(request).length / 4);
const counted = (response, request) => reply("ok", { prompt_tokens: tokens(request), completion_tokens: 1 })(response);
const withWindow = (overflow) => (response, request) =>
  (tokens(request) > 2000 ? refuse(400, { error: overflow(tokens(request)) }) : counted)(response, request);

async function talk(t, turns = 12) {
  for (let turn = 1; turn <= turns; turn++)
    expect(await t.run(`turn ${turn} ${"x".repeat(1000)}`)).toMatchObject({ status: "done" });
}

test.each([
  ["llama.cpp", (n) => ({ type: "exceed_context_size_error", n_ctx: 2000, n_prompt_tokens: n }), 1],
  [
    "OpenAI",
    (n) => ({
      message: `This model's maximum context length is 2000 tokens. However, your messages resulted in ${n} tokens.`,
    }),
    1,
  ],
  ["Anthropic", (n) => ({ message: `prompt is too long: ${n} tokens > 2000 maximum` }), 1],
  ["a server that gives no number", () => ({ message: "Please reduce the length of the messages" }), 3],
])("an overflow from %s drops the oldest turns and says so once", async (_, overflow, mostRefusals) => {
  const t = await chat([withWindow(overflow)]);
  await t.run("/record t.jsonl");
  await talk(t);
  expect(t.server.requests.length - 12).toBeLessThanOrEqual(mostRefusals);
  expect(JSON.stringify(t.server.requests.at(-1))).toMatch(/^(?!.*turn 1 ).*turn 11 /);
  expect(t.notices().match(/oldest turns/g)).toHaveLength(1);
  expect(t.read("t.jsonl")).toContain("turn 1 ");
});

test.each([
  ["the flag", { contextWindow: 2000 }, { id: "mock" }],
  ["llama.cpp's list", {}, { id: "any", meta: { n_ctx: 2000 } }],
  ["vLLM's list", {}, { id: "mock", max_model_len: 2000 }],
  ["Ollama's loaded models", {}, { id: "mock:latest", owned_by: "library" }],
])("a window known from %s is never crossed", async (_, options, listed) => {
  const t = await chat([counted], options);
  t.server.models = [listed];
  t.server.pages["/api/ps"] = { models: [{ name: "mock:latest", context_length: 2000 }] };
  await talk(t);
  expect(Math.max(...t.server.requests.map(tokens))).toBeLessThan(2000);
});

test("a prompt that can never fit is refused, and costs the conversation nothing", async () => {
  const t = await chat([withWindow(() => ({ code: "context_length_exceeded" }))]);
  await t.run("keep me");
  expect(await t.run("x".repeat(20_000))).toMatchObject({
    cause: "context",
    error: expect.stringContaining("does not fit"),
  });
  await t.run("next");
  expect(t.server.requests.at(-1).messages[1].content).toBe("keep me");
});

test("long output and tool results are cut to fit, and do not block later prompts", async () => {
  const t = await chat([callTool("run_command", { command: "seq 9000" }), counted], {
    contextWindow: 2000,
    approval: "auto",
  });
  await t.run("/run seq 20000");
  expect(await t.run("explain")).toMatchObject({ status: "done" });
  expect(t.server.lastPrompt()).toMatch(/\n1\n2\n.*left out.*20000\n/s);
  expect(Math.max(...t.server.requests.map(tokens))).toBeLessThan(2000);
});

test.each([
  ["library", 1000, 4096, true],
  ["other", 5000, 4096, true],
  ["other", 1000, 4096, false],
  ["library", 3000, 3500, false],
  ["library", 500, 1024, false],
])("a model owned by %s, given %i words, reports %i tokens: truncated is %s", async (owner, words, read, expected) => {
  const t = await chat([reply("ok", { prompt_tokens: read, completion_tokens: 1 })]);
  t.server.models = [{ id: "mock", owned_by: owner }];
  await t.run("word ".repeat(words));
  expect(t.notices().includes("truncated")).toBe(expected);
});

test("a single token count that only resembles a window size does not cause a refusal", async () => {
  const t = await chat([reply("ok", { prompt_tokens: 2048, completion_tokens: 1 }), counted]);
  await t.run("word ".repeat(2000));
  expect(await t.run("word ".repeat(4000))).toMatchObject({ status: "done" });
});

test("the user is told when output is cut to fit", async () => {
  const t = await chat([counted], { contextWindow: 2000 });
  for (const line of ["/run seq 5000", "why?"]) await t.run(line);
  expect(t.notices()).toContain("cut further");
});
