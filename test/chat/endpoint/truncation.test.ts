import { expect, test } from "vitest";
import { sizeOf, TokenEstimator } from "../../../src/chat/endpoint/token-estimator.ts";
import { callTool, reply } from "../../support/server.ts";
import { chat } from "../../support/session.ts";

const WINDOW = 4096;
const lineAt = (n) =>
  `2026-12-25 10:${n % 60}:07,${n} INFO dfs.DataNode: block blk_${n * 7919} from /10.251.${n % 250}.7\n`;
const logOf = (count, fatalAt) =>
  Array.from({ length: count }, (_, n) =>
    n === fatalAt ? "2026-12-25 10:00:00,1 INFO the roof is on fire\n" : lineAt(n),
  ).join("");

/**
 * A server that does as Ollama does: it knows its window only after a first request, drops the oldest messages that do
 * not fit, and cuts the start of the last one. Its model calls its verdict's tool if it reads of the fire.
 */
async function ollama({ bytesPerToken = 2, cutsTo = WINDOW, tellsWindow = true, first = undefined } = {}) {
  const read = [];
  const t = await chat([
    (response, { messages: [system, ...messages], tools }) => {
      if (tellsWindow) t.server.pages["/api/ps"] = { models: [{ name: "mock", context_length: WINDOW }] };
      const textOf = () => [system, ...messages].map(({ content }) => content).join("") + JSON.stringify(tools ?? "");
      const tokensOf = () => Math.ceil(textOf().length / bytesPerToken);
      while (tokensOf() > WINDOW && messages.length > 1) messages.shift();
      const isCut = tokensOf() > WINDOW;
      const text = isCut ? textOf().slice(-cutsTo * bytesPerToken) : textOf();
      const usage = { prompt_tokens: isCut ? cutsTo : tokensOf(), completion_tokens: 5 };
      read.push(text);
      const verdict = tools?.find((tool) => /loop_(done|notify)/.test(tool.function.name))?.function;
      if (first && read.length === 1) return first(response);
      if (!verdict || !text.includes("on fire")) return reply("Nothing to report.", usage)(response);
      callTool(verdict.name, { text: "Fire.", reason: "fire" }, "Fire.", usage)(response);
    },
  ]);
  t.server.models = [{ id: "mock", owned_by: "library" }];
  t.server.pages["/api/ps"] = { models: [] };
  return { ...t, read };
}

test.each([
  ["a usual tokenizer", {}],
  ["a token for each byte", { bytesPerToken: 1 }],
  ["a cut to half the window", { cutsTo: 2050 }],
  ["no window in /api/ps", { tellsWindow: false }],
])("a cold Ollama with %s judges every followed line", async (_, options) => {
  const t = await ollama(options);
  const log = logOf(300, 20);
  t.write("log", log);
  await t.run("/loop 1ms --follow 'cat log' --notify-if 'something burns'");
  expect(t.notified().join()).toContain("Fire.");
  expect(t.notices()).toContain("That reply does not count");
  expect(log.split("\n").filter((line) => !t.read.some((text) => text.includes(line)))).toEqual([]);
  expect(t.of("loop_end")[0].info.failed).toBe(0);
});

test.each(["--notify-if 'something burns'", "--notify --until-true 'something burns'"])(
  "under %s, a watch's first look and its changes are judged whole, in parts",
  async (judge) => {
    for (const [before, count] of [
      [logOf(400, 200), 1],
      ["calm\n", 2],
    ]) {
      const t = await ollama();
      t.write("log", before);
      t.on("iteration_end", () => t.write("log", logOf(400, 200)));
      await t.run(`/loop 1ms --count ${count} --watch 'cat log' ${judge}`);
      expect(t.notified().join()).toContain("Fire.");
      expect(t.server.lastPrompt().includes("output of `cat log`")).toBe(judge.includes("until-true"));
    }
  },
);

test("a short change of a long output takes one request, and so does a prompt with no question", async () => {
  const t = await ollama();
  t.write("log", logOf(400));
  await t.run("/loop 1ms --count 1 --watch 'cat log' what is new?");
  t.server.requests.length = 0;
  await t.run("/loop 1ms --count 1 --watch 'cat log' what is new?");
  expect(t.server.requests).toHaveLength(1);
  t.on("iteration_end", () => t.write("log", logOf(401)));
  await t.run("/loop 1ms --count 2 --watch 'cat log' --notify-if 'something burns'");
  const [first, second] = t.session.loops.history(3).map(({ usage }) => usage.requests);
  expect([first > 5, second]).toEqual([true, 1]);
});

test("news that would take too many parts fails the run at once, and is told without an answer", async () => {
  const t = await chat([], { contextWindow: 1400 });
  t.write("log", logOf(800));
  await t.run("/loop 1ms --count 1 --watch 'cat log' --notify-if 'something burns'");
  expect([t.of("iteration_end")[0].result, t.server.requests.length]).toEqual(["failed", 2]);
  expect(t.notified().join()).toContain("far too long");
});

test.each([
  ["warm", { "/api/ps": { models: [{ name: "mock", context_length: WINDOW }] } }],
  ["cold", undefined],
])("after read_file, a %s Ollama answers with the question in view", async (_, pages) => {
  const t = await ollama({ first: callTool("read_file", { path: "log" }) });
  Object.assign(t.server.pages, pages);
  t.write("log", logOf(75));
  expect(await t.run("my question")).toMatchObject({ status: "done" });
  expect(t.read.at(-1)).toContain("my question");
});

test("a prompt that was cut, and cannot be shortened, has no answer", async () => {
  const t = await ollama();
  expect(await t.run(logOf(130))).toMatchObject({ cause: "context", error: expect.stringContaining("OLLAMA_CONTEXT") });
  expect([t.server.requests.length, t.ctx.conversation.turns]).toEqual([1, []]);
});

test("a prompt that only may not fit is sent, and half the window is no cut if that was expected", async () => {
  const t = await ollama({ bytesPerToken: 4 });
  await t.run("load");
  await t.run("/clear");
  expect(await t.run(logOf(130))).toMatchObject({ status: "done" });
  t.server.handlers = [reply("ok", { prompt_tokens: WINDOW / 2, completion_tokens: 1 })];
  await t.run("/clear");
  expect(await t.run(logOf(80))).toMatchObject({ status: "done" });
});

test("what a server reports on prose does not lower the estimate for a log, but a report on a log does", () => {
  const estimator = new TokenEstimator(undefined);
  const [prose, log] = ["The build has been green since this morning. ".repeat(100), logOf(100)].map(sizeOf);
  estimator.calibrate(prose, prose.bytes / 5);
  expect(log.bytes / estimator.tokensIn(log)).toBeLessThan(2);
  estimator.calibrate(log, log.bytes / 3);
  expect(log.bytes / estimator.tokensIn(log)).toBeCloseTo(3, 1);
  estimator.calibrate(log, log.bytes);
  expect(estimator.tokensIn(prose)).toBe(prose.bytes);
});

test.each([
  ["its window, which is no power of two", { window: 5000, read: 5000, lines: 100 }],
  ["half its window", { window: 5000, read: 2502, lines: 100 }],
  ["far fewer tokens than any text has", { window: 32_768, read: 1500, lines: 300 }],
  [
    "any count, after an earlier turn that cannot have fitted",
    { window: 4096, read: 3000, lines: 130, isSecond: true },
  ],
])("a reply does not count if a cold Ollama reports %s", async (_, { window, read, lines, isSecond }) => {
  const t = await chat([reply("ok")], { tools: false });
  t.server.models = [{ id: "mock", owned_by: "library" }];
  t.server.pages["/api/ps"] = { models: [] };
  if (isSecond) await t.run("first");
  t.server.handlers = [
    (response) => {
      t.server.pages["/api/ps"] = { models: [{ name: "mock", context_length: window }] };
      reply("ok", { prompt_tokens: read, completion_tokens: 1 })(response);
    },
  ];
  await t.run(logOf(lines));
  expect(t.notices()).toContain(`read only ${read} tokens`);
});

test("a request that a report puts just over the window may still fit, and is sent", () => {
  const estimator = new TokenEstimator(WINDOW);
  const size = sizeOf(logOf(100));
  estimator.calibrate(size, WINDOW + 100);
  expect(estimator.leastTokensIn(size)).toBeLessThan(WINDOW);
});

test("a cut prompt is not taken for a refusal of the budget's cap", async () => {
  const t = await ollama();
  t.write("log", logOf(300));
  await t.run("/loop 1ms --count 1 --budget 50k --watch 'cat log' what is new?");
  const [cut, next] = t.server.requests.map((request) => JSON.stringify(request).length);
  expect(next).toBeLessThan(cut / 2);
  expect(t.notices()).toContain("That reply does not count");
});

test("a follow ends on the model's yes, although more lines wait", async () => {
  const t = await ollama();
  t.write("log", logOf(300, 3));
  await t.run("/loop 1ms --for 10s --follow 'cat log; sleep 60' --until-true 'something burns'");
  expect(t.of("loop_end")[0]).toMatchObject({ reason: "condition", info: { ran: 1 } });
});

test("a no on a tool's result that was cut fails the run", async () => {
  const t = await ollama({ first: callTool("read_file", { path: "log" }) });
  t.write("log", logOf(400, 200));
  await t.run("/loop 1ms --count 1 --notify-if 'something burns' read the log");
  expect(t.notified()).toEqual([expect.stringContaining("did not fit")]);
});

test("each incident in the parts is notified of, and a part is not asked whether trouble is over", async () => {
  const t = await ollama();
  t.write("log", logOf(200, 100) + logOf(200, 100));
  await t.run("/loop 1ms --fail-on DataNode --watch 'cat log' --notify-if 'something burns'");
  const told = t.notified().filter((text) => text.includes("Fire."));
  expect([told.length > 1, told.length]).toEqual([true, t.of("tool_end").length]);
  const last = JSON.stringify(t.server.requests.at(-1));
  expect([last.includes("last notified of"), last.includes("is_over")]).toEqual([true, false]);
  expect(t.notices()).not.toContain("oldest turns");
});
