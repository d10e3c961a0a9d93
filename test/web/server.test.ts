import { readdirSync, readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { panel } from "../support/session.ts";

test("the routes start, list, steer and stop a loop, and the terminal is told", async () => {
  const t = await panel();
  expect(await t.session.web.open()).toBe(t.address);
  expect(await t.api("POST", "/api/loops", { body: { args: "5m check CI" } })).toMatchObject({
    status: 200,
    body: { id: 1, background: true },
  });
  await t.seen("loop_wait");
  expect((await t.api("GET", "/api/loops")).body).toMatchObject([{ id: 1, prompt: "check CI", ran: 1 }]);
  expect((await t.api("GET", "/api/loops/1")).body.history).toMatchObject([{ answer: "Hello." }]);
  await t.api("POST", "/api/loops/1/run");
  await t.seen("iteration_end", 2);
  const states = [];
  for (const action of ["pause", "resume", "stop"])
    states.push((await t.api("POST", `/api/loops/1/${action}`)).body.state);
  expect(states).toEqual(["paused", "waiting", "ended"]);
  expect(t.notices()).toMatch(/From the panel: \/loop 5m check CI.*From the panel: \/loop stop 1/s);
  expect((await t.api("GET", "/api/view")).body.loops[0].strip.slice(0, 2)).toEqual(["news", "quiet"]);
  const late = await Promise.all(["resume", "stop"].map((action) => t.api("POST", `/api/loops/1/${action}`)));
  expect([late.map(({ status }) => status), t.notices().match(/stop 1/g).length]).toEqual([[409, 200], 1]);
});

test.each([
  ["POST", "/api/loops", { args: "5x hi" }, 400, 'invalid interval "5x"', "interval"],
  ["POST", "/api/loops", { args: "5m --until ( hi" }, 400, "invalid --until", "until"],
  ["POST", "/api/loops", { args: "5m /exit" }, 400, "would exit", "body"],
  ["POST", "/api/loops", "args=5m", 400, "must be JSON"],
  ["POST", "/api/loops", { args: `5m ${"x".repeat(1 << 20)}` }, 413, "1 MiB"],
  ["POST", "/api/loops/7/stop", undefined, 404, 'no loop "7"'],
  ["POST", "/api/loops/undefined/stop", undefined, 404, "no loop"],
  ["POST", "/api/launchers/nope", { args: "" }, 404, "no launcher"],
  ["GET", "/api/loops/7", undefined, 404, 'no loop "7"'],
  ["GET", "/api/loops/1/stop", undefined, 404, "no route"],
  ["GET", "/../cli.cjs", undefined, 404, "not found"],
  ["GET", "/..%2fweb.js", undefined, 404, "not found"],
])("%s %s is refused (%#)", async (method, path, body, status, words, about = undefined) => {
  const t = await panel();
  const response = await t.api(method, path, { body });
  expect([response.status, response.body, t.session.loops.list()]).toEqual([
    status,
    { error: expect.stringContaining(words), about },
    [],
  ]);
});

test("every route needs the token, as a bearer, from our own host and origin", async () => {
  const t = await panel();
  const refusals = [
    [{ authorization: "" }, 401],
    [{ authorization: `Bearer ${"0".repeat(48)}` }, 401],
    [{ authorization: "", cookie: `token=${t.token}` }, 401],
    [{ host: `other.example:${t.port}` }, 403],
    [{ origin: "http://other.example" }, 403],
    [{ origin: "http://127.0.0.1:1" }, 403],
    [{ origin: "null" }, 403],
  ];
  for (const [headers, status] of refusals) {
    for (const route of ["GET loops", "GET events", "GET view", "POST loops", "POST loops/1/stop"]) {
      const [method, path] = route.split(" ");
      const body = method === "POST" ? { args: "1h /status" } : undefined;
      expect((await t.send(method, `/api/${path}?token=${t.token}`, { headers, body })).statusCode).toBe(status);
    }
  }
  const own = { host: `localhost:${t.port}`, origin: `http://localhost:${t.port}` };
  expect(await t.api("GET", "/api/loops", { headers: own })).toMatchObject({ status: 200, body: [] });
});

test("the page comes with a strict policy, without the token, in under 60 KB", async () => {
  const t = await panel();
  const { status, headers, body } = await t.api("GET", "/", { headers: { authorization: "" } });
  expect([status, headers["content-security-policy"], headers["set-cookie"]]).toEqual([
    200,
    expect.stringContaining("default-src 'none'"),
    undefined,
  ]);
  expect(body).not.toContain(t.token);
  // A browser loads one language, of which Russian is the largest.
  const names = readdirSync("dist/page").filter((name) => !/^(de|en|ja|zh)-/.test(name));
  const sizes = names.map((name) => gzipSync(readFileSync(`dist/page/${name}`)).length);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(60_000);
});

test("events stream until the session ends, and no route reveals the key or the token", async () => {
  const apiKey = "sk-0123456789abcdef";
  const t = await panel([], { apiKey });
  const stream = text(await t.send("GET", "/api/events"));
  t.write("secrets", `${apiKey} ${t.token}`);
  for (const line of ["/record t.jsonl", "/loops web", `/loop 1s --count 1 /run cat secrets; env # ${apiKey}`, "why?"])
    await t.run(line);
  const bodies = await Promise.all(["loops/1", "view", "loops?ended"].map((path) => t.api("GET", `/api/${path}`)));
  await t.session.dispose();
  const everything = JSON.stringify([await stream, bodies, t.events, t.read("t.jsonl"), t.server.requests]);
  expect([everything.includes(apiKey), everything.includes(t.token)]).toEqual([false, false]);
  expect(await stream).toMatch(/"type":"loop_start".*\[key\].*"type":"session_end"/s);
  await expect(t.api("GET", "/")).rejects.toThrow("ECONNREFUSED");
});

test("a page that has stalled is dropped", async () => {
  const t = await panel();
  const stalled = await t.send("GET", "/api/events");
  await t.run("/run head -c 40000000 /dev/zero | tr '\\0' x");
  await expect(text(stalled)).rejects.toThrow("aborted");
});

test("a fill's module is served at a path of its own, until it is disposed of", async () => {
  const t = await panel();
  t.write("fill.mjs", "export default () => {}");
  const { web } = t.session;
  const handle = web.fill("loop.items", { id: "mine", module: "fill.mjs" });
  expect(() => web.fill("loop.items", { id: "mine", module: "fill.mjs" })).toThrow("already fills");
  expect(() => web.fill("header", { id: "x", module: "fill.mjs" })).toThrow('no slot "header"');
  expect(() => web.fill("loop.items", { id: "x", module: "missing.mjs" })).toThrow("no such file");
  const [{ path }] = (await t.api("GET", "/api/view")).body.fills;
  expect((await t.api("GET", path)).body).toBe("export default () => {}");
  handle.dispose();
  expect((await t.api("GET", path)).status).toBe(404);
});

test("a fill needs an id and a module", async () => {
  const { session } = await panel();
  for (const fill of [{ id: "a" }, { module: "a.mjs" }])
    expect(() => session.web.fill("loop.items", fill)).toThrow("needs an id and a module");
});
