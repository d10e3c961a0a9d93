import { expect, test } from "vitest";
import { chat } from "../support/session.ts";

const CAP = "Makes at most 100 model calls";

test.each([
  ["30s --watch true what changed?", "every 30s, for 8h: what changed?", CAP],
  ["5m --watch true what changed?", "every 5m, for 8h: what changed?"],
  ["1h --watch true what changed?", "every 1h, up to 10 time(s): what changed?"],
  ["1m..2h --watch true what changed?", "every 1m..2h (now 1m), for 8h, at least 10 times: what changed?", CAP],
  ["--cron '0 9 * * *' --watch true news?", 'on cron "0 9 * * *", for 8h, at least 10 times: news?', CAP],
  ["30s --follow 'sleep 9' what happened?", "on new lines, at most every 30s, for 8h: what happened?", CAP],
  ["30s --watch true", "every 30s, for 8h"],
  ["1m --for 100m hi", "every 1m, for 1h40m: hi"],
  [
    "1m --for 2h hi",
    "every 1m, at most 100 model calls: hi",
    "That cap can end it before its 2h are up; --budget lifts it",
  ],
])("/loop %s opens with the limit that will end it", async (args, first, cap = undefined) => {
  const t = await chat();
  await t.run(`/loop --bg ${args}`);
  const [firstLine, ...details] = t.texts("loop_start")[0].split("\n  ");
  expect(firstLine).toBe(`#1 Looping ${first}`);
  expect(firstLine.length).toBeLessThanOrEqual(80);
  expect(details.find((line) => /model calls|cap/.test(line))).toBe(cap);
});

test.each([
  ["chat", /^Estimate: 110 tokens now, about \d+ tokens for 3 iterations, as the conversation grows$/],
  ["fresh", /^Estimate: 110 tokens per iteration, about 330 tokens for 3 iterations$/],
])("the estimate under --context %s explains its total", async (context, estimate) => {
  const t = await chat();
  await t.run(`/loop 1ms --count 3 --context ${context} hi`);
  expect(t.texts("notice")).toEqual([expect.stringMatching(estimate)]);
});
