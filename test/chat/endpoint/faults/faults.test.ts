import { createServer } from "node:http";
import { connect } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { chunk, hang, refuse, reply, sse, stream, USAGE } from "../../../support/server.ts";
import { chat, serve } from "../../../support/session.ts";

// Back-off is not what these tests are about: sleeps of its lengths end at once.
vi.mock("../../../../src/system/time/sleep.ts", async (original) => {
  const real = await original();
  return {
    ...real,
    sleepInterruptible: (ms, ...signals) => real.sleepInterruptible(ms === 500 || ms === 1500 ? 0 : ms, ...signals),
  };
});

const error = (status, message, more = {}) => refuse(status, { error: { message, ...more } });
const page = (status) => refuse(status, `<html><title>Bad Gateway</title>${"<p>x</p>".repeat(9000)}`);

test.each([
  ["408", error(408, "slow")],
  ["429", error(429, "You exceeded your current quota, check your plan and billing details")],
  ["502", page(502)],
  ["a reset", (response) => response.destroy()],
  ["an error inside a 200", stream({ error: { code: 503, message: "busy" } })],
])("%s is retried twice, visibly", async (_, fault) => {
  const t = await chat([fault, fault, reply("ok"), fault]);
  expect(await t.run("hi")).toMatchObject({ text: "ok" });
  expect(t.notices()).toMatch(/retrying.*\(1\/2\)\n.*retrying.*\(2\/2\)/);
  expect(await t.run("hi")).toMatchObject({ status: "failed", cause: "endpoint" });
  expect(t.server.requests).toHaveLength(6);
  expect(t.notices()).not.toContain("<p>");
});

test.each([
  ["an empty reply", stream(chunk({ content: "" }, "stop"), "[DONE]"), "endpoint", "empty reply"],
  ["only reasoning", stream(chunk({ content: "<think>hm" }, "length")), "endpoint", "empty reply"],
  ["an empty body", refuse(200, ""), "endpoint", "empty reply"],
  ["a clean cut", stream(chunk({ content: "half" })), "endpoint", "cut the stream"],
  ["[DONE] with no finish", hang(chunk({ content: "half" }), "[DONE]"), "endpoint", "cut the stream"],
  ["a web page", page(200), "endpoint", "/v1"],
  ["other JSON", refuse(200, { hello: 1 }), "endpoint", "not answer with a chat completion"],
  ["other events", stream("hello"), "endpoint", "not a chat chunk"],
  [
    "LM Studio's lost path",
    refuse(200, { error: "Unexpected endpoint or method." }),
    "endpoint",
    "Unexpected endpoint",
  ],
  ["an endless reply", stream(chunk({ content: "x".repeat(9 << 20) }, "stop")), "endpoint", "8 MiB"],
  ["a bad key", error(401, "no"), "auth", "OPENAI_API_KEY"],
  ["Gemini's bad key", refuse(400, [{ error: { message: "API key not valid" } }]), "auth", "API key not valid"],
  ["a spent quota", error(429, "no", { type: "insufficient_quota" }), "quota", "spent"],
  ["no credit", error(400, "Your credit balance is too low"), "quota", "spent"],
  ["an unknown model", error(404, "model 'mock' not found"), "endpoint", 'Unknown model "mock"'],
  ["a `detail` body", refuse(400, { detail: "odd request" }), "endpoint", "odd request"],
  ["a long Retry-After", refuse(429, {}, { "retry-after": "3600" }), "endpoint", "wait of 1h"],
])("%s fails the turn at once, in two lines that name the endpoint", async (_, fault, cause, words) => {
  const t = await chat([fault]);
  const outcome = await t.run("hi");
  expect(outcome).toMatchObject({ status: "failed", cause, error: expect.stringContaining(words) });
  expect(outcome.error).toContain(t.server.url);
  expect(outcome.error).toMatch(/^.{1,300}(\n.{1,100})?$/);
  expect(t.server.requests).toHaveLength(1);
});

test.each([
  ["before the headers", () => {}],
  ["in the stream", hang(chunk({ content: "half" }))],
])("a stall %s fails the turn", async (_, stall) => {
  const t = await chat([stall], { idleTimeoutMs: 50 });
  expect((await t.run("hi")).error).toMatch(/stalled.*--idle-timeout/s);
});

test("a refused connection, and a URL without /v1, each get an error that names the cause", async () => {
  const gone = await serve();
  const lost = await chat([], { baseUrl: gone.url.replace("/v1", "") });
  expect((await lost.run("hi")).error).toContain("lack /v1");
  const t = await chat([], { baseUrl: gone.url });
  await gone.close();
  expect((await t.run("hi")).error).toContain(`nothing is listening at ${gone.url}`);
});

test("text that was shown is never shown twice", async () => {
  let socket;
  const t = await chat([
    (response) => {
      socket = response;
      response.writeHead(200).write(sse(chunk({ content: "half" })));
    },
  ]);
  t.on("reply", () => socket.destroy());
  expect(await t.run("hi")).toMatchObject({ status: "failed" });
  expect([t.texts("reply"), t.server.requests.length]).toEqual([["half"], 1]);
});

test("a retry wait is cancelled at once", async () => {
  const t = await chat([refuse(429, {}, { "retry-after": "59" })]);
  const cancel = new AbortController();
  t.on("notice", () => cancel.abort());
  expect(await t.run("hi", cancel)).toEqual({ status: "cancelled" });
  expect(t.notices()).toContain("retrying in 59s");
});

test.each([
  ["a whole JSON completion", refuse(200, { choices: [{ message: { content: "ok" } }], usage: USAGE })],
  ["a socket left open after [DONE]", hang(chunk({ content: "ok" }, "stop"), { usage: USAGE }, "[DONE]")],
  ["a socket left open after the finish", hang({ ...chunk({ content: "ok" }, "stop"), usage: USAGE })],
  [
    "chunks without choices or delta",
    stream({}, { choices: [{}] }, chunk({ content: null }), { ...chunk({ content: "ok" }, "stop"), usage: USAGE }),
  ],
  [
    "usage on every chunk",
    stream(
      { ...chunk({ content: "o" }), usage: { prompt_tokens: 100, completion_tokens: 1 } },
      { ...chunk({ content: "k" }, "stop"), usage: USAGE },
    ),
  ],
  [
    "reasoning",
    stream(
      chunk({ reasoning: "hm" }),
      chunk({ reasoning_content: "hm" }),
      chunk({ content: "o\x1b]0;" }),
      chunk({ content: "x\x07k" }, "stop"),
      { usage: USAGE },
    ),
  ],
])("%s is a reply", async (_, handler) => {
  const t = await chat([handler]);
  expect(await t.run("hi")).toEqual({ status: "done", text: "ok" });
  expect(t.of("turn_end")[0].usage).toMatchObject({ inputTokens: 100, outputTokens: 10, estimated: false });
});

test("a reply cut by length says so", async () => {
  const t = await chat([stream(chunk({ content: "ok" }, "length"))]);
  expect(await t.run("hi")).toMatchObject({ text: "ok" });
  expect(t.notices()).toContain("length limit");
});

test.each([
  [422, "Extra inputs are not permitted: stream_options", "stream_options", undefined],
  [400, "mock does not support tools", "tools", undefined],
  [404, "No endpoints found that support tool use", "tools", undefined],
  [400, '"auto" tool choice requires --enable-auto-tool-choice', "tools", undefined],
  [500, "tools param requires --jinja flag", "tools", undefined],
  [400, "Function tools with reasoning_effort are not supported", "reasoning_effort", "none"],
])("%i %s changes the request, and every later one", async (status, message, field, value) => {
  const t = await chat([error(status, message), reply("ok")]);
  await t.run("one");
  await t.run("two");
  expect(t.server.requests.slice(1).map((request) => request[field])).toEqual([value, value]);
  expect(t.of("notice")).toHaveLength(field === "stream_options" ? 0 : 1);
});

test("the key is in no error, event, transcript, request body or child's environment", async () => {
  const apiKey = "sk-test-0123456789";
  const env = { OPENAI_API_KEY: apiKey, COPY: `Bearer ${apiKey}` };
  const t = await chat([error(401, `Incorrect API key: ${apiKey}`)], { env });
  t.write("leak", apiKey);
  await t.run("/record t.jsonl");
  expect((await t.run("/run env")).text).not.toMatch(/OPENAI_API_KEY|COPY/);
  await t.run("/run cat leak");
  const outcome = await t.run("hi");
  expect(t.server.headers[0].authorization).toBe(`Bearer ${apiKey}`);
  expect(JSON.stringify([outcome, t.events, t.server.requests]) + t.read("t.jsonl")).not.toContain(apiKey);

  const broken = await chat([], { apiKey: "sk-abc\ndef" });
  expect(await broken.run("hi")).toMatchObject({ cause: "auth", error: expect.not.stringContaining("abc") });
});

/** A proxy that leads every tunnel to one loopback server, whatever host was asked for. */
async function proxyTo(server) {
  const asked = [];
  const proxy = createServer().on("connect", (request, socket) => {
    asked.push(request.url);
    const onward = connect(new URL(server.url).port, "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
    socket
      .on("error", () => {})
      .pipe(onward)
      .on("error", () => {})
      .pipe(socket);
  });
  await new Promise((resolve) => proxy.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void proxy.close());
  return { asked, url: `http://127.0.0.1:${proxy.address().port}` };
}

test("HTTP_PROXY is used, but never for loopback", async () => {
  const behind = await serve(reply("proxied"));
  const proxy = await proxyTo(behind);
  const remote = await chat([], {
    baseUrl: "http://models.invalid/v1",
    env: { HTTP_PROXY: proxy.url, NO_PROXY: "other.invalid" },
  });
  expect(await remote.run("hi")).toMatchObject({ text: "proxied" });
  const local = await chat([reply("direct")], { env: { HTTP_PROXY: proxy.url }, idleTimeoutMs: 3_600_000 });
  expect(await local.run("hi")).toMatchObject({ text: "direct" });
  expect(proxy.asked).toEqual(["models.invalid:80"]);
});

test("an https endpoint is tunnelled through HTTPS_PROXY rather than HTTP_PROXY, and the proxy sees no key", async () => {
  const tunnels = [];
  const secure = createServer().on("connect", (request, socket) => {
    socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
    socket.once("data", (bytes) => {
      tunnels.push({ to: request.url, isTls: bytes[0] === 0x16, hasKey: "authorization" in request.headers });
      socket.destroy();
    });
  });
  await new Promise((resolve) => secure.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void secure.close());
  const plain = await proxyTo(await serve());
  const env = { HTTPS_PROXY: `127.0.0.1:${secure.address().port}`, HTTP_PROXY: plain.url };
  const t = await chat([], { baseUrl: "https://models.invalid/v1", apiKey: "sk-0123456789", env });
  await t.run("hi");
  expect(tunnels[0]).toEqual({ to: "models.invalid:443", isTls: true, hasKey: false });
  expect(plain.asked).toEqual([]);
});

test.each([
  ["*", true],
  ["example.com", true],
  [".example.com, other", true],
  ["api.example.com:443", true],
  ["api.example.com:80", false],
  ["ample.com", false],
])("NO_PROXY=%s exempts https://api.example.com: %s", async (noProxy, expected) => {
  const { isExempt } = await import("../../../../src/chat/endpoint/client.ts");
  expect(isExempt(new URL("https://api.example.com/v1"), noProxy)).toBe(expected);
});
