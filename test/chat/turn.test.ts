import { expect, test } from "vitest";
import { localServerUrls } from "../../src/chat/endpoint/discovery.ts";
import { Endpoint } from "../../src/chat/endpoint/endpoint.ts";
import { resolveSettings } from "../../src/chat/settings.ts";
import { chunk, hang, refuse, reply, sse, stream, USAGE } from "../support/server.ts";
import { chat, serve } from "../support/session.ts";

const contents = (request) => request.messages.slice(1).map(({ content }) => content);

test("the conversation is remembered, and a failed or cancelled turn leaves it as it was", async () => {
  const t = await chat([reply("one"), refuse(400, {}), hang(chunk({ content: "par" })), reply("two")], {
    system: "Be brief.",
  });
  expect(await t.run("first")).toEqual({ status: "done", text: "one" });
  expect(await t.run("refused")).toMatchObject({ status: "failed" });
  const cancel = new AbortController();
  t.on("reply", () => cancel.abort());
  expect(await t.run("cancelled", cancel)).toEqual({ status: "cancelled" });
  expect(t.of("turn_end")[2].usage).toMatchObject({ requests: 1, estimated: true });

  await t.run("second");
  expect(contents(t.server.requests[3])).toEqual(["first", "one", "second"]);
  expect(t.server.requests[3].messages[0].content).toContain("Be brief.");
  await t.run("/clear");
  await t.run("third");
  expect(contents(t.server.requests[4])).toEqual(["third"]);
});

test("a first request is under 4 KB, and its prefix does not change", async () => {
  const t = await chat();
  await t.run("hi");
  await t.run("again");
  const [first, second] = t.server.requests;
  expect(JSON.stringify(first).length).toBeLessThan(4000);
  expect([second.tools, second.messages[0]]).toEqual([first.tools, first.messages[0]]);
});

test("turns on one conversation run one at a time", async () => {
  const t = await chat([reply("one"), reply("two")]);
  await Promise.all([t.run("a"), t.run("b")]);
  expect(contents(t.server.requests[1])).toEqual(["a", "one", "b"]);
});

test("discovery takes the first server with a chat model, and sends it no account headers", async () => {
  const [empty, local] = [await serve(), await serve(reply("found"))];
  empty.models = null;
  local.models = [{ id: "nomic-embed-text" }, { id: "llama" }];
  const options = { baseUrl: undefined, model: undefined, env: { OPENAI_ORG_ID: "org-private" } };
  const t = await chat([], options, { localServers: [empty.url, local.url] });
  expect(await t.run("hi")).toMatchObject({ text: "found" });
  expect(local.requests[0].model).toBe("llama");
  expect(JSON.stringify(local.headers)).not.toMatch(/org-private|authorization/);
});

test("with no model anywhere, commands work and a prompt says how to connect one", async () => {
  const t = await chat([], { baseUrl: undefined, model: undefined });
  expect(await t.run("/loop 1ms --count 2 /run echo ok")).toMatchObject({ status: "done" });
  expect(await t.run("hi")).toMatchObject({
    cause: "no_model",
    error: expect.stringMatching(/Ollama.*OPENAI_API_KEY.*--base-url/s),
  });
  await t.run("/loop 1h hi");
  expect(t.summary()).toContain("Loop paused because no model is connected");
});

test.each([
  [undefined, "http://127.0.0.1:11434/v1"],
  ["0.0.0.0", "http://127.0.0.1:11434/v1"],
  [":9000", "http://127.0.0.1:9000/v1"],
  ["https://models.example/", "https://models.example/v1"],
])("OLLAMA_HOST=%s means %s", (OLLAMA_HOST, url) => {
  expect(localServerUrls({ OLLAMA_HOST })[0]).toBe(url);
});

test.each([
  [{ apiKey: "sk-anything" }, false],
  [{ baseUrl: "http://localhost.example/v1" }, false],
  [{ baseUrl: "http://127.0.0.1.example/v1" }, false],
  [{ env: { OLLAMA_HOST: "models.example" } }, false],
  [{ baseUrl: "http://[::1]:1/v1" }, true],
  [{}, true],
])("with %j, loopback is %s", (options, isLoopback) => {
  expect(new Endpoint(resolveSettings({ env: {}, ...options })).isLoopback).toBe(isLoopback);
});

test("/model lists and switches", async () => {
  const t = await chat();
  t.server.models = [{ id: "mock" }, { id: "other" }];
  await t.run("/model");
  expect(t.texts("message")).toContain("Available: mock, other");
  await t.run("/model other");
  await t.run("hi");
  expect(t.server.requests[0].model).toBe("other");
});

test("the server's own cost wins, missing usage is estimated, and unknown cost is never $0", async () => {
  const byok = { ...USAGE, cost: 0.001, is_byok: true, cost_details: { upstream_inference_cost: 0.02 } };
  const notByok = { ...byok, is_byok: false };
  const t = await chat([stream(chunk({ content: "a" }, "stop")), reply("b", notByok), reply("c", byok)], {
    model: "gpt-4o",
  });
  for (const line of ["a", "/status", "b", "c", "/status"]) await t.run(line);
  const [unknown, charged, upstream] = t.texts("turn_end");
  expect(unknown).toMatch(/^~[\d,]+ tokens \(estimated\)[^$]*$/);
  expect(charged).toContain("110 tokens: 100 in, 10 out · $0.001 ·");
  expect(upstream).toContain("$0.021");
  expect(t.texts("message")[0]).toContain("cost unknown");
  expect(t.texts("message")[1]).toContain("at least $0.022");
});

test("list prices go by provider, and count cached tokens", async () => {
  const { listPrice } = await import("../../src/chat/endpoint/price.ts");
  const prices = await import("@pydantic/genai-prices");
  const at = (label) => ({ name: "gpt-4o-mini", server: { label } });
  expect(listPrice(prices, at("https://api.openai.com/v1"), 1e6, 1e6)).toBeCloseTo(0.75);
  expect(listPrice(prices, at("https://api.openai.com/v1"), 1e6, 0, 2e6)).toBeCloseTo(0.075);
  expect(listPrice(prices, at("https://models.example/v1"), 1e6, 0)).toBeUndefined();
});

test("/model typed while the list of models is being fetched stays, and the turn keeps its own model", async () => {
  const t = await chat([refuse(404, { error: "model not found" }), reply("ok")], { model: undefined });
  const turn = t.run("hi");
  await t.run("/model other");
  expect((await turn).error).toContain('Unknown model "mock"');
  await t.run("again");
  expect(t.server.requests.map(({ model }) => model)).toEqual(["mock", "other"]);
});

const WHOLE = sse(chunk({ content: "Whole." }), chunk({}, "stop"), { choices: [], usage: USAGE }, "[DONE]");

test.each([
  ["a stream that stays open", (response) => response.write(WHOLE)],
  ["a stream that has closed", (response) => response.writeHead(200, { "content-length": WHOLE.length }).end(WHOLE)],
  ["one JSON body", refuse(200, { choices: [{ message: { content: "Whole." } }], usage: USAGE })],
])(
  "a cancel while the text is showing still cancels and is billed, even if all the text has arrived in %s",
  async (_, handler) => {
    const t = await chat([handler, reply("next")]);
    const cancel = new AbortController();
    t.on("reply", () => cancel.abort());
    expect(await t.run("first", cancel)).toEqual({ status: "cancelled" });
    expect(t.of("turn_end")[0].usage).toMatchObject({ outputTokens: 10, estimated: false });
    await t.run("second");
    expect(contents(t.server.requests[1])).toEqual(["second"]);
  },
);
