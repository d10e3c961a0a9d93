import * as prices from "@pydantic/genai-prices";
import { expect, test } from "vitest";
import { listPrice } from "../../../../src/chat/endpoint/price.ts";
import { Server } from "../../../../src/chat/endpoint/server.ts";
import { chunk, hang, refuse, reply, sse, stream, USAGE } from "../../../support/server.ts";
import { chat } from "../../../support/session.ts";

// The shapes are those that pydantic-ai, ruby_llm, vercel/ai and openai/codex recorded.

const CREATED = { type: "response.created", response: { error: null, usage: null } };
const failed = (error, usage = null) => ({ type: "response.failed", response: { status: "failed", error, usage } });
const RATE_LIMIT = { code: "rate_limit_exceeded", message: "Rate limit reached. Please try again in 11.054s." };
const BUSY = { type: "too_many_requests", message: "Your requests have exceeded rate limit." };
const NO_QUOTA = { code: "insufficient_quota", message: "You exceeded your current quota." };
const message = (text) => ({ type: "message", role: "assistant", content: [{ type: "output_text", text }] });
const delta = (text, where = {}) => ({ type: "response.output_text.delta", delta: text, ...where });
const itemDone = (text) => ({ type: "response.output_item.done", item: message(text) });
const completed = (...texts) => ({ type: "response.completed", response: { output: texts.map(message) } });
const withRetryAfter =
  (...events) =>
  (response) =>
    response.writeHead(200, { "retry-after": "20" }).end(sse(...events));

async function viaResponses(...handlers) {
  const t = await chat(handlers, { api: "responses" });
  t.server.paths.push("/v1/responses");
  return t;
}

test.each([
  ["in its words", stream(CREATED, failed(RATE_LIMIT)), "retrying in 12s"],
  ["in a header of the 200", withRetryAfter(CREATED, failed(BUSY)), "retrying in 20s"],
  ["and nothing else", withRetryAfter(CREATED, failed(null)), "retrying in 20s"],
  [
    "after a failure with no reason",
    withRetryAfter(CREATED, failed(null), { type: "error", error: BUSY }),
    "exceeded rate limit.; retrying in 20s",
  ],
])("a stream that names a wait %s is waited out, for free", async (_, handler, words) => {
  const t = await viaResponses(handler);
  const cancel = new AbortController();
  t.on("notice", () => cancel.abort());
  await t.run("hi", cancel);
  expect(t.notices()).toContain(words);
  expect(t.of("turn_end")[0].usage.requests).toBe(0);
});

test("a wait that arrives after some text fails the turn, and still delays later requests", async () => {
  const t = await viaResponses(stream(CREATED, delta("half"), failed(RATE_LIMIT)));
  expect(await t.run("hi")).toMatchObject({ status: "failed", error: expect.stringContaining("wait of 12s") });
  expect(t.ctx.session.endpoint.retryAfterLeftMs()).toBeGreaterThan(0);
  expect(t.of("turn_end")[0].usage).toMatchObject({ requests: 1, estimated: true });
});

test.each([
  ["a spent quota", stream(CREATED, failed(NO_QUOTA)), { requests: 0, inputTokens: 0 }],
  ["an error event", stream(CREATED, { type: "error", ...NO_QUOTA }), { requests: 0 }],
  ["an error with the socket left open", hang(CREATED, { type: "error", ...NO_QUOTA }), { requests: 0 }],
  ["a failure with no reason", stream(CREATED, failed(null)), { requests: 0 }],
  ["the same with the socket left open", hang(CREATED, failed(null)), { requests: 0 }],
  [
    "a failure that reports usage",
    stream(CREATED, failed({ code: "invalid_prompt" }, { input_tokens: 70, output_tokens: 7 })),
    { requests: 1, inputTokens: 70, outputTokens: 7, estimated: false },
  ],
  [
    "an error whose usage follows",
    stream(CREATED, { type: "error", code: "invalid_prompt" }, failed(null, { input_tokens: 70, output_tokens: 7 })),
    { inputTokens: 70, outputTokens: 7 },
  ],
  ["a stream that just stops", stream(CREATED), { requests: 1, estimated: true }],
])("the cost of %s", async (_, handler, usage) => {
  const t = await viaResponses(handler);
  expect(await t.run("hi")).toMatchObject({ status: "failed" });
  expect(t.of("turn_end")[0].usage).toMatchObject(usage);
});

test("refusals inside a 200 take nothing from a loop's budget", async () => {
  const refusal = stream(CREATED, failed({ code: "invalid_prompt" }));
  const t = await viaResponses(refusal, refusal, stream(completed("ok")));
  await t.run("/loop 1ms --count 3 --budget 1k hi");
  expect(t.of("loop_end")).toMatchObject([{ info: { failed: 2, ran: 1 } }]);
});

test("an error after the finish reason is the one reported, and its usage counts", async () => {
  const last = { error: { code: 400, message: "Token limit reached" }, ...chunk({ content: "" }), usage: USAGE };
  const t = await chat([stream(chunk({ reasoning: "hm" }, "length"), last, "[DONE]")]);
  expect((await t.run("hi")).error).toContain("Token limit reached");
  expect(t.of("turn_end")[0].usage).toMatchObject({ inputTokens: 100, estimated: false });
});

test.each([
  [{ type: "error", error: { type: "authentication_error" } }, { cause: "auth" }],
  [{ type: "error", error: { type: "permission_error" } }, { cause: "auth" }],
  [{ choices: [], error: {} }, { status: "done" }],
])("after the finish, with the socket left open, %j gives %j", async (event, outcome) => {
  const t = await chat([hang(chunk({ content: "ok" }, "stop"), event)]);
  expect(await t.run("hi")).toMatchObject(outcome);
});

test("events that keep coming after the finish do not hold the turn", async () => {
  const endless = (response) => {
    hang(chunk({ content: "ok" }, "stop"))(response);
    const timer = setInterval(() => response.write('data: {"choices":[]}\n\n'), 20);
    response.on("close", () => clearInterval(timer));
  };
  const t = await chat([endless]);
  expect(await t.run("hi")).toMatchObject({ status: "done", text: "ok" });
});

test("an error inside a choice is the one reported", async () => {
  const t = await chat([stream({ choices: [{ delta: {}, finish_reason: "error", error: NO_QUOTA }] })]);
  expect(await t.run("hi")).toMatchObject({ cause: "quota" });
});

test.each([
  ['{"code":400,"message":"the request exceeds the available context size."}', "context", "available context"],
  ['{"error":{"code":401,"message":"no key"}}', "auth", "no key"],
  ["out of memory", "endpoint", "out of memory"],
])("the field `error: %s` is a refusal", async (value, cause, words) => {
  const t = await chat([(response) => response.writeHead(200).end(`error: ${value}\n\ndata: [DONE]\n\n`)]);
  expect(await t.run("hi")).toMatchObject({ cause, error: expect.stringContaining(words) });
});

const both = completed("Checking the run.", "PASS");
test.each([
  ["by index", [delta("Checking the run.", { output_index: 0 }), delta("PASS", { output_index: 1 }), both]],
  ["by id", [delta("Checking the run.", { item_id: "a" }), delta("PASS", { item_id: "b" }), both]],
  ["by their ends", [delta("Checking the run."), itemDone("Checking the run."), delta("PA"), delta("SS"), both]],
  [
    "with a new id on every event",
    ["Checking ", "the run.", "PA", "SS"].map((text, at) => delta(text, { item_id: at, output_index: at >> 1 })),
  ],
  ["with a break of their own", [delta("Checking the run.\n", { item_id: "a" }), delta("PASS", { item_id: "b" })]],
  ["with a break before the second", [delta("Checking the run.", { item_id: "a" }), delta("\nPASS", { item_id: "b" })]],
  ["not streamed", [completed("Checking the run.", "", "PASS")]],
])("each of two messages starts a line: %s", async (_, events) => {
  const t = await viaResponses(stream(...events, both));
  expect((await t.run("hi")).text).toBe("Checking the run.\nPASS");
});

test.each([
  ["usage and [DONE]", [{ choices: [], usage: USAGE }, "[DONE]"], "done"],
  ["usage alone", [{ choices: [], usage: USAGE }], "failed"],
  ["a usage of zeros and [DONE]", [{ choices: [], usage: { prompt_tokens: 0 } }, "[DONE]"], "failed"],
])("text with no finish, then %s, is %s", async (_, ending, status) => {
  const t = await chat([stream(chunk({ content: "4" }, ""), ...ending)]);
  expect(await t.run("hi")).toMatchObject({ status });
});

test.each([
  ["xAI", { cost_in_usd_ticks: 148_500 }, 0.00001485],
  ["Perplexity", { cost: { request_cost: 0.005, total_cost: 0.005084 } }, 0.005084],
])("%s's own cost is taken, in either format", async (_, cost, usd) => {
  const inChat = await chat([reply("ok", { ...USAGE, ...cost })]);
  const usage = { input_tokens: 100, output_tokens: 10, ...cost };
  const inResponses = await viaResponses(refuse(200, { object: "response", output: [message("ok")], usage }));
  for (const t of [inChat, inResponses]) {
    await t.run("hi");
    expect(t.of("turn_end")[0].usage.costUsd).toBe(usd);
  }
});

test("OpenAI's regional hosts get its list prices, and a host with a similar name gets none", () => {
  const priceAt = (url) => listPrice(prices, { name: "gpt-4o", server: new Server(url, {}) }, 1e6, 0);
  expect(priceAt("https://eu.api.openai.com/v1")).toBe(2.5);
  expect(priceAt("https://notapi.openai.example/v1")).toBeUndefined();
});
