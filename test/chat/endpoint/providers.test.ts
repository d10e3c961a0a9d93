import * as prices from "@pydantic/genai-prices";
import { expect, test } from "vitest";
import { isExempt } from "../../../src/chat/endpoint/client.ts";
import { diagnose } from "../../../src/chat/endpoint/faults/diagnose.ts";
import { Refusal } from "../../../src/chat/endpoint/faults/faults.ts";
import { listPrice } from "../../../src/chat/endpoint/price.ts";
import { callTool, chunk, refuse, reply, stream, USAGE } from "../../support/server.ts";
import { chat, serve } from "../../support/session.ts";

const error = (status, message, more = {}) => refuse(status, { error: { message, ...more } });
const deepSeek = (response, { messages }) =>
  (messages.some((message) => message.role === "assistant" && message.reasoning_content === undefined)
    ? error(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
    : stream(chunk({ reasoning_content: "hm" }), chunk({ content: "ok" }, "stop")))(response);

test("DeepSeek gets reasoning back on every answer, also on one that another model gave", async () => {
  const t = await chat([deepSeek]);
  for (const line of ["one", "two"]) await t.run(line);
  expect(t.server.requests).toMatchObject([{}, { messages: [{}, {}, { reasoning_content: "hm" }, {}] }]);
  await t.run("/model other");
  expect(await t.run("three")).toMatchObject({ text: "ok" });
});

test("Ollama gets `reasoning` back, and a server that refuses it gets none", async () => {
  const thinking = stream(chunk({ reasoning: "hm" }), chunk({ content: "ok" }, "stop"));
  const t = await chat([thinking, error(400, "'messages.2' : property 'reasoning' is unsupported"), thinking]);
  for (const line of ["one", "two"]) await t.run(line);
  expect(t.server.requests.slice(1).map(({ messages }) => messages[2].reasoning)).toEqual(["hm", undefined]);
});

test("Mistral's thinking parts are reasoning", async () => {
  const content = [
    { type: "thinking", thinking: [{ type: "text", text: "hm" }] },
    { type: "text", text: "ok" },
  ];
  const t = await chat([stream(chunk({ content }, "stop"))]);
  expect([(await t.run("hi")).text, t.texts("reasoning")]).toEqual(["ok", ["hm"]]);
});

test.each([chunk({}, "stop"), "[DONE]"])("an empty reply after a tool keeps the turn (%#)", async (empty) => {
  const t = await chat([callTool("run_command", { command: "echo ran" }), stream(empty), reply("ok")], {
    approval: "auto",
  });
  expect([await t.run("go"), await t.run("and?")]).toMatchObject([{ status: "done", text: "" }, { text: "ok" }]);
  expect([t.server.lastToolResult(), t.notices()]).toEqual([
    expect.stringContaining("ran"),
    expect.stringContaining("nothing to say"),
  ]);
});

test.each([
  ["model_length", true],
  ["RECITATION", true],
  ["eos", false],
  ["STOP", false],
])("a reply that ends with %s is cut: %s", async (reason, isCut) => {
  const t = await chat([stream(chunk({ content: "ok" }, reason))]);
  await t.run("hi");
  expect(t.notices()).toBe(isCut ? `the reply was cut short by the server (${reason})` : "");
});

test.each([
  stream({ error: { code: "tool_use_failed", message: "Failed to call a function." } }),
  stream(chunk({}, "function_call_filter: MALFORMED_FUNCTION_CALL")),
  stream(chunk({ reasoning: "hm" }), { error: { code: "tool_use_failed", failed_generation: "insufficient_funds" } }),
  stream(chunk({ reasoning: "hm" }), chunk({}, "MALFORMED_FUNCTION_CALL")),
  stream({ error: { code: "server_error", message: "Provider disconnected" }, ...chunk({}, "error") }),
])("a malformed call, or a server error in a stream, is tried again (%#)", async (fault) => {
  expect(await (await chat([fault, reply("ok")])).run("hi")).toMatchObject({ text: "ok" });
});

test.each([
  [400, "The number of tokens to keep is greater than the context length (n_keep: 5000>= n_ctx: 4096)", "context"],
  [400, "Input is too long for requested model.", "context"],
  [400, "This model's maximum prompt length is 131072 but the request contains 140000 tokens.", "context"],
  [400, "Your request exceeded model token limit: 8192", "context"],
  [422, "`inputs` tokens + `max_new_tokens` must be <= 4096", "context"],
  [400, "Input length 9000 exceeds maximum allowed token size 8192", "context"],
  [400, "Prompt exceeds max length", "context"],
  [400, "Range of input length should be [1, 30720]", "context"],
  [400, "max_tokens must be at least 1, got -523.", "context"],
  [400, "max_tokens must be at least 1, got 0.", "endpoint"],
  [400, "'max_tokens' is too large: 1000. This model's maximum context length is 2400 tokens", "context"],
  [400, "max_tokens is too large: 50000. This model supports at most 16384 completion tokens", "endpoint"],
  [429, "billing_not_active", "quota"],
  [403, "Key limit exceeded (total limit)", "quota"],
  [403, "Your team doesn't have any credits yet", "quota"],
  [400, "You have reached your specified API usage limits", "quota"],
  [400, "ExceededBudget: User=x over budget", "quota"],
  [429, "Rate limit exceeded: free-models-per-day. Add 10 credits to unlock more", "endpoint"],
  [429, "You exceeded your current quota, please check your plan and billing details", "endpoint"],
  [503, "No healthy upstream at the load balancer", "endpoint"],
  [429, "API key limit exceeded: 60 requests per minute", "endpoint"],
  [429, "Limit exceeded for the balanced tier", "endpoint"],
  [503, "retry budget exhausted", "endpoint"],
  [503, "Input tokens quota exceeded, slow down", "endpoint"],
  [400, "thinking_budget exceeded the maximum", "endpoint"],
  [429, "Token limit exceeded: 6000 tokens per minute", "endpoint"],
  [500, "context deadline exceeded", "endpoint"],
  [429, "Your team has either used all available credits or reached its monthly spending limit.", "quota"],
  [400, "Budget has been exceeded! Current cost: 10.1", "quota"],
  [429, "Rate limit reached. Please try again in 1s, or raise your spending limit", "endpoint"],
  [400, "'max_tokens' is too large: 9000. This model's maximum context length is 8192 tokens", "endpoint"],
  [429, "Insufficient balance", "quota"],
  [400, "The thinking budget has been exceeded", "endpoint"],
  [403, "mock requires moderation. Your input was flagged for harassment", "endpoint"],
])("%i %s means %s", (status, message, kind) => {
  const fault = diagnose(new Refusal(status, { error: message }, new Headers()), {}, String);
  expect([fault.kind, fault.message]).toEqual([kind, expect.stringContaining(message)]);
});

test("a quota error with a Retry-After is a rate limit, not spent credit", () => {
  const refusal = new Refusal(429, { error: "Request budget reached" }, new Headers({ "retry-after": "1" }));
  expect(diagnose(refusal, {}, String).hints).toMatchObject({ transient: true });
});

test("a malformed call after part of the answer is not tried again", async () => {
  const t = await chat([stream(chunk({ content: "so" }), chunk({}, "MALFORMED_FUNCTION_CALL")), reply("ok")]);
  expect(await t.run("hi")).toMatchObject({ status: "failed" });
});

test("a prompt that is quoted in an error does not affect how the error is classified", async () => {
  const t = await chat([error(403, "flagged", { metadata: { flagged_input: "my prompt is too long" } })]);
  expect((await t.run("hi")).error).toContain("moderation");
});

test.each([
  [400, "This model doesn't support system messages.", { quirks: ["no_system"] }],
  [400, "Conversation roles must alternate user/assistant", { quirks: ["no_system"] }],
  [400, "model x is not accessible via the /chat/completions endpoint", { quirks: ["use_responses"] }],
  [429, "Too many requests to /v1/responses", { quirks: [] }],
])("%i %s calls for %j", (status, message, hints) => {
  expect(diagnose(new Refusal(status, { error: message }, new Headers()), {}, String)).toMatchObject({ hints });
});

test("the reason behind `Provider returned error` is shown", async () => {
  const t = await chat([
    error(400, "Provider returned error", { metadata: { raw: '{"error":{"message":"odd temperature"}}' } }),
  ]);
  expect((await t.run("hi")).error).toMatch(/400: odd temperature$/);
});

test("after a 402 that says how many tokens the credit affords, the request is retried once with that cap", async () => {
  const poor = error(402, "This request requires more credits, or fewer max_tokens. You can only afford 1000.");
  const t = await chat([poor, reply("ok"), poor]);
  expect([await t.run("one"), await t.run("two")]).toMatchObject([{ text: "ok" }, { cause: "quota" }]);
  expect(t.server.requests.map(({ max_tokens }) => max_tokens)).toEqual([undefined, 900, undefined, 900]);
});

test("the user's own cap is the one that is lowered", async () => {
  const t = await chat([error(402, "You can only afford 1000."), reply("ok")], {
    extraBody: { max_completion_tokens: 4000 },
  });
  await t.run("hi");
  expect([t.server.requests[1].max_completion_tokens, t.server.requests[1].max_tokens]).toEqual([900, undefined]);
});

test("without a system role, the system prompt leads the first message", async () => {
  const t = await chat([error(400, "System role not supported"), reply("ok")]);
  await t.run("hi");
  expect(t.server.requests[1].messages).toEqual([
    { role: "user", content: expect.stringMatching(/^You are.*\n\nhi$/s) },
  ]);
});

test("a server that is loading its model is found, and waited for visibly, but not for ever", async () => {
  const loading = error(503, "Loading model");
  const local = await serve(loading, loading, loading, reply("ok"), loading);
  local.pages["/v1/models"] = (response) => {
    delete local.pages["/v1/models"];
    loading(response);
  };
  const t = await chat([], { baseUrl: undefined, model: undefined }, { localServers: [local.url] });
  expect([(await t.run("hi")).text, t.notices()]).toEqual([
    "ok",
    expect.stringMatching(/^[^\n]*Loading model; waiting up to 5m for it$/),
  ]);
  const impatient = await chat([loading], { idleTimeoutMs: 400 });
  expect(await impatient.run("hi")).toMatchObject({ status: "failed" });
});

test("a model that failed to load is not waited for", async () => {
  const t = await chat([error(500, "model runner is not ready: error loading model: out of memory"), reply("ok")]);
  await t.run("hi");
  expect(t.notices()).toContain("retrying");
});

test("a stale socket is retried in silence", async () => {
  const t = await chat([reply("one"), (response) => response.destroy(), reply("two")]);
  await t.run("one");
  expect([(await t.run("two")).text, t.notices()]).toEqual(["two", ""]);
});

test("Anthropic's list is asked for with its own headers", async () => {
  const t = await chat([], { apiKey: "sk-0123456789", model: undefined });
  t.server.pages["/v1/models"] = (response, { headers }) =>
    (headers["x-api-key"] && headers["anthropic-version"]
      ? refuse(200, { data: [{ id: "claude" }] })
      : error(401, "no"))(response);
  await t.run("hi");
  expect(t.server.requests[0].model).toBe("claude");
});

test.each([
  [[{ id: "big:120b-cloud" }, { id: "big:cloud" }, { id: "me/a:1" }, { id: "me/b:1" }], "me/b:1"],
  [
    [
      { id: "a", status: { value: "unloaded" } },
      { id: "b", status: { value: "loaded" } },
    ],
    "b",
  ],
  [[{ id: "orpheus-v1" }, { id: "llama-guard-4" }, { id: "llama" }], "llama"],
  [[{ id: "big:cloud" }], undefined],
])("of %j, the model picked is %s", async (models, picked) => {
  const t = await chat([], { model: undefined });
  Object.assign(t.server, { models, pages: { "/api/ps": { models: [{ name: "big:cloud" }, { name: "me/b:1" }] } } });
  await t.run("hi");
  expect(t.server.requests[0]?.model).toBe(picked);
});

test("a cloud model under another name is neither picked nor local", async () => {
  const t = await chat([], { model: undefined });
  t.server.models = ["mine:latest", "small:1b"].map((id) => ({ id, owned_by: "library" }));
  t.server.pages["/api/tags"] = { models: [{ name: "mine:latest", remote_host: "https://cloud.example" }] };
  for (const line of ["hi", "/loop 1s --count 1 --model mine hi"]) await t.run(line);
  expect([t.server.requests.map(({ model }) => model), t.notices()]).toEqual([
    ["small:1b"],
    expect.stringContaining("needs 10s or more"),
  ]);
});

test("a cloud model is remote, however a loop comes to use it", async () => {
  const t = await chat([error(401, "no")]);
  await t.run("/loop 1s hi");
  for (const line of ["/loop 1s --model big:cloud hi", "/model big:cloud", "/loop 1s hi", "/loop resume"])
    await t.run(line);
  expect(t.notices().match(/needs 10s or more/g)).toHaveLength(3);
});

test("cache writes cost more, and a deployment costs what its real model does", async () => {
  const claude = { name: "claude-sonnet-4-5", server: { label: "https://api.anthropic.com/v1" } };
  expect(listPrice(prices, claude, 1e5, 0, 0, 1e5) / listPrice(prices, claude, 1e5, 0)).toBeCloseTo(1.25);
  const t = await chat([stream({ ...chunk({ content: "ok" }, "stop"), model: "gpt-4o-2024-08-06", usage: USAGE })], {
    model: "prod",
  });
  await t.run("connect");
  Object.assign(t.ctx.session.endpoint.server, { isLoopback: false, label: "https://shop.openai.azure.com/openai/v1" });
  await t.run("hi");
  expect(t.of("turn_end")[1].usage.costUsd).toBeCloseTo(0.00035, 6);
});

test.each([
  ["http://10.1.2.3/v1", "10.0.0.0/8", true],
  ["http://11.1.2.3/v1", "10.0.0.0/8, 11.0.0.0/99", false],
  ["http://[fd00::5]/v1", "10.0.0.0/8,fd00::/8", true],
])("%s under NO_PROXY=%s is exempt: %s", (url, noProxy, expected) => {
  expect(isExempt(new URL(url), noProxy)).toBe(expected);
});

test.each([
  ["System role not supported", 2],
  ["Unknown parameter: 'include' is not supported", 1],
])("a workaround for %j is tried at most once, and only where it applies", async (words, requests) => {
  const t = await chat([error(400, words)]);
  expect([(await t.run("hi")).status, t.server.requests.length]).toEqual(["failed", requests]);
});

test("the key goes in Anthropic's header only after a 401", async () => {
  const t = await chat([], { apiKey: "sk-0123456789", model: undefined });
  t.server.pages["/v1/models"] = error(404, "no");
  await t.run("hi");
  expect(t.server.headers.map((headers) => headers["x-api-key"])).toEqual([undefined]);
});

test("a server that refuses a null argument is sent schemas that allow one, from then on", async () => {
  const parametersIn = ({ tools }, name) => tools.find((tool) => tool.function.name === name).function.parameters;
  const message = "parameters for tool read_file did not match schema: errors: [expected integer, but got null]";
  const groq = (response, body) => {
    const takesNull = parametersIn(body, "read_file").properties.end_line.type.includes("null");
    if (!takesNull) return error(400, message, { code: "tool_use_failed" })(response);
    const hasCalled = body.messages.at(-1).role === "tool";
    return (hasCalled ? reply("ok") : callTool("read_file", { path: "notes", end_line: null }))(response);
  };
  const t = await chat([groq]);
  t.write("notes", "hello\n");
  expect(await t.run("go")).toMatchObject({ text: "ok" });
  expect([t.server.requests.length, t.server.lastToolResult(), t.notices()]).toEqual([3, "hello", ""]);
  const { prompt, ignore, count } = parametersIn(t.server.requests[2], "loop_start").properties;
  expect([prompt.type, ignore.enum.at(-1), count.minimum]).toEqual(["string", null, undefined]);
});

test("what the model wrote in a malformed call changes no later request", async () => {
  const fault = error(400, "Failed to call a function.", {
    code: "tool_use_failed",
    failed_generation: "x",
    param: "stream_options",
  });
  const t = await chat([fault, reply("ok")]);
  await t.run("go");
  expect(t.server.requests[1]).toEqual(t.server.requests[0]);
});

const idsIn = ({ messages }) => messages.flatMap((message) => message.tool_calls?.[0].id ?? message.tool_call_id ?? []);

test("a model gets its own call ids back, and another gets ids that Mistral takes, the same each time", async () => {
  const t = await chat([callTool("read_file", { path: "a" }), callTool("read_file", { path: "b" }), reply("ok")]);
  for (const line of ["one", "two", "/model mistral", "three", "four"]) await t.run(line);
  const [own, other, again] = t.server.requests.slice(-3).map(idsIn);
  expect(own).toEqual(Array(4).fill("call_1"));
  expect(other.join(" ")).toMatch(/^([a-z\d]{9}) \1 (?!\1)([a-z\d]{9}) \2$/);
  expect(again).toEqual(other);
});

test("Kimi gets reasoning that is not empty with a call that came without any", async () => {
  const kimi = (response, { messages }) =>
    (messages.some((message) => message.tool_calls && !message.reasoning_content)
      ? error(400, "thinking is enabled but reasoning_content is missing in assistant tool call message at index 2")
      : reply("ok"))(response);
  const t = await chat([callTool("read_file", { path: "a" }), kimi]);
  expect(await t.run("go")).toMatchObject({ text: "ok" });
});

test.each([
  [undefined, "default", true],
  [undefined, "priority", false],
  ["flex", undefined, false],
  ["priority", "default", true],
])("asked for the tier %s and served %s, a request has a list price: %s", async (asked, served, isPriced) => {
  const answer = stream({ ...chunk({ content: "ok" }, "stop"), model: "gpt-4o", service_tier: served });
  const t = await chat([answer], { api: "chat", extraBody: { service_tier: asked } });
  Object.assign(t.ctx.session.endpoint.server, { isLoopback: false, isOpenAi: true });
  await t.run("/loop 10s --count 1 hi");
  expect(t.of("turn_end")[0].usage.costUsd !== null).toBe(isPriced);
});
