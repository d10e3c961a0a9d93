import { expect, test } from "vitest";
import { advance, fakeShell, onFakeClock, SECOND, standingStill } from "../../support/clock.ts";
import { callTool, reply } from "../../support/server.ts";
import { chat } from "../../support/session.ts";

/** Watches a size that takes each of `sizes` in turn, ten seconds apart, and then keeps the last. */
async function watchSizes(options, sizes, handlers = []) {
  const t = await onFakeClock({ handlers });
  const left = sizes.split(" ");
  fakeShell(t, () => ({ output: `${left.length > 1 ? left.shift() : left[0]}\n` }));
  await t.run(`/loop --bg 10s --count 40 ${options} --watch size`);
  for (let tick = 1; t.of("loop_end").length === 0; tick++) {
    await standingStill(t.seen("iteration_end", tick));
    await advance(10 * SECOND);
  }
  const prompts = t.server.requests.map(({ messages }) => messages.at(-1).content);
  return { ...t, prompts, stillFor: prompts.flatMap((prompt) => /the same for (\w+)/.exec(prompt)?.[1] ?? []) };
}

test("--until-true can hold on output that has stopped growing", async () => {
  const judge = (response, { messages }) => {
    const isStill = messages.at(-1).content.includes("has stopped changing");
    (isStill ? callTool("loop_done", { reason: "still" }, "Done.") : reply("Growing."))(response);
  };
  const t = await watchSizes("--until-true 'it has stopped growing'", "1 2 3 4", [judge]);
  expect([t.of("loop_end")[0].reason, t.stillFor]).toEqual(["condition", ["30s"]]);
  expect(t.prompts.at(-1)).toContain("The watched output is as before");
});

test.each([
  ["--until-true done", "1 2 3", ["30s"]],
  ["--until-true done", "1 2 2 2 3 3 3 4", ["1m30s"]],
  ["--until-true done", "1 2 3 3 3 3 3 4 5 6", ["30s", "30s"]],
  ["--until-true done", "1", []],
  ["--until-true done", "1 1 2", []],
  ["--until-true done --confirm 2", "1 2 3 4 5 5 9 5", ["30s"]],
  ["--until-true done --confirm 2", "1 2 1 2 1", []],
  ["--until-true done --confirm 3", "100 200 300", ["30s"]],
  ["--until-true done --confirm 3", "100 200", []],
  ["--until-true done --ignore-drift", "100 200 300", ["30s"]],
  ["--until-true done --ignore-drift", Array.from({ length: 40 }, (_, at) => 100 + at).join(" "), []],
  ["--notify-if stuck", "1 2 3 4", ["30s"]],
  ["--notify-if stuck", "up down up", []],
  ["--notify", "1 2 3 4", []],
])("with %s, the outputs %s get a run for being still after %j", async (options, sizes, expected) => {
  const t = await watchSizes(options, sizes);
  expect(t.stillFor).toEqual(expected);
});

test("stillness is noticed across runs from cron", async () => {
  const t = await chat([], { stateDir: "state" });
  for (const size of [1, 2, 3, 3, 3, 3, 3, 3]) {
    t.write("size", `${size}`);
    await t.run("/loop 1m --count 1 --until-true 'it has stopped growing' --watch 'cat size'");
  }
  expect([t.server.requests.length, t.server.lastPrompt()]).toEqual([4, expect.stringContaining("stopped changing")]);
});
