import fc from "fast-check";
import { expect, test } from "vitest";
import { ReasoningSplitter, withoutReasoning } from "../../../../src/chat/endpoint/reply/reasoning.ts";
import { chunk, reply, stream, USAGE } from "../../../support/server.ts";
import { chat } from "../../../support/session.ts";

const TAGS = [
  ["<think>", "</think>"],
  ["<thought>", "</thought>"],
  ["<seed:think>", "</seed:think>"],
  ["[THINK]", "[/THINK]"],
  ["◁think▷", "◁/think▷"],
  ["<|START_THINKING|>", "<|END_THINKING|>"],
  ["<|channel>thought", "<channel|>"],
  ["<|channel|>analysis<|message|>", "<|channel|>final<|message|>"],
];

test.each(TAGS)("a block in %s is reasoning, wherever it is split", (opening, closing) => {
  const text = `\n${opening}a < b[0]${closing}use ${opening} tags`;
  const property = fc.property(fc.integer({ min: 1, max: 30 }), (size) => {
    const seen = { reply: "", reasoning: "" };
    const splitter = new ReasoningSplitter((type, piece) => {
      seen[type] += piece;
    });
    for (let from = 0; from < text.length; from += size) splitter.push(text.slice(from, from + size));
    splitter.flush();
    expect(seen).toEqual({ reasoning: "a < b[0]", reply: `use ${opening} tags` });
  });
  fc.assert(property, { seed: 1 });
});

test.each(TAGS)(
  "reasoning that lacks its %s meets no condition, and is in no notification or later prompt",
  async (_, closing) => {
    const t = await chat([reply(`I should say DONE only at the end.${closing}\n\nStill running.`)]);
    await t.run("/loop 1ms --count 2 --context chat --notify --until DONE how?");
    expect(t.of("loop_end")[0].reason).not.toBe("condition");
    expect(t.server.requests[1].messages[2].content).toBe("Still running.");
    expect(t.notified().join()).toMatch(/^Still running\./);
  },
);

test.each([
  ["Let me see. <think>DONE?</think>Not yet.", "Let me see. Not yet."],
  ["Not yet.<think>DONE?</think>", "Not yet."],
  ["Say `DONE at the end.</think>Not `yet`.", "Not `yet`."],
  ['I say "DONE"</think>"Not yet."', '"Not yet."'],
  ["one</think>two</think>Not yet.", "Not yet."],
  ["It's `odd\nDONE?</think>Not `yet`.", "Not `yet`."],
])("the answer in %j is %j", (text, answer) => expect(withoutReasoning(text).answer).toBe(answer));

test.each([
  "It ends in `</think>`.",
  "It ends in '</think>'.",
  'It ends in "</think>".',
  "So:\n```\na</think>b\n```",
  "<reason>a</reason>",
  "[1] <b>",
])("%j is all answer", async (text) => {
  const t = await chat([reply(text)]);
  expect(await t.run("hi")).toEqual({ status: "done", text });
});

test("a model that never opens its reasoning, and is cut short in it, has not answered", async () => {
  const cut = stream(chunk({ content: "Is it FAILED? Well" }, "length"));
  const t = await chat([reply("Hm.</think>Fine."), cut]);
  await t.run("/loop 1ms --count 2 --fail-on FAILED how?");
  expect(t.of("iteration_end").map(({ result }) => result)).toEqual(["ran", "failed"]);
  expect(t.of("loop_end")[0].reason).not.toBe("fail_on");
});

test.each(["<think>secret plan</think>ok", "secret plan</think>ok"])("Responses does not get %j back", async (text) => {
  const output = [{ type: "message", id: "m", role: "assistant", content: [{ type: "output_text", text }] }];
  const t = await chat([stream({ type: "response.completed", response: { output } })], { api: "responses" });
  t.server.paths.push("/v1/responses");
  for (const line of ["one", "two"]) await t.run(line);
  expect(t.server.requests[1].input[2]).toEqual({ role: "assistant", content: "ok" });
});

test.each([
  ["nothing", []],
  ["its usage and [DONE]", [{ choices: [], usage: USAGE }, "[DONE]"]],
])("reasoning that ends in an empty chunk and %s is retried as a malformed call", async (_, end) => {
  const t = await chat([stream(chunk({ reasoning: "hm" }), chunk({ content: "" }), ...end), reply("ok")]);
  expect(await t.run("hi")).toEqual({ status: "done", text: "ok" });
  expect(t.notices()).toContain("a tool call that could not be read");
});

test("a stream that is cut in the middle of its reasoning is no malformed call", async () => {
  const t = await chat([stream(chunk({ reasoning: "hm" })), reply("ok")]);
  expect((await t.run("hi")).error).toContain("cut the stream");
});

test("once a model has left its reasoning unopened, that is shown as reasoning, until a reply has none", async () => {
  const t = await chat(["Hm.</think>One.", "Well.</think>Two.", "Three.", "Four."].map((text) => reply(text)));
  const answers = [];
  for (const line of ["a", "b", "c", "d"]) answers.push((await t.run(line)).text);
  expect(answers).toEqual(["One.", "Two.", "Three.", "Four."]);
  expect([t.texts("reply").slice(1), t.texts("reasoning")]).toEqual([
    ["Two.", "Three.", "Four."],
    ["Well.", "Three."],
  ]);
});

test("reasoning that never ends is no answer to a watch's news", async () => {
  const t = await chat([reply("<think>this is serious and I")]);
  await t.run("/loop 1ms --count 1 --watch 'echo FATAL' --notify-if serious");
  expect(t.of("iteration_end")[0].result).toBe("failed");
});
