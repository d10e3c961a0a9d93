import { expect, test } from "vitest";
import { advance, MINUTE, SECOND, standingStill } from "../../support/clock.ts";
import { batchOf, chatter, following } from "../../support/follow.ts";
import { heldReply, refuse, reply } from "../../support/server.ts";

const DOWN = { handlers: [refuse(400, {})] };
const ERROR = "ERROR payment failed\n";

test("with the model down, an error behind much chatter is shown and notified at once, and all lines wait", async () => {
  const t = await following("30s --notify-if serious", DOWN);
  await t.print(chatter(430) + ERROR + chatter(430), 120);
  await standingStill(t.seen("iteration_end"));
  expect(t.notified()[0]).toMatch(/^ERROR payment failed/);
  expect([t.shown()[0].includes(ERROR), t.shown()[0].length < 5000]).toEqual([true, true]);
  await standingStill(t.run("/loop stop"));
  expect(t.summary()).toContain("21,501 line(s) were not judged");
});

/** Lets the model answer one batch in each 30 seconds. */
async function answerBatches(t, count) {
  for (let batch = 1; batch <= count; batch++) {
    await standingStill(t.seen("iteration_end", batch));
    await advance(30 * SECOND);
  }
}

test("while the model works through chatter, an error behind it waits a minute at most", async () => {
  const t = await following("30s --notify-if serious");
  await t.print(chatter(430) + ERROR, 120);
  await answerBatches(t, 1);
  expect(t.notified()).toEqual([]);
  await answerBatches(t, 2);
  expect(t.notified()).toEqual(["ERROR payment failed"]);
});

test("chatter that outruns the model is not notified", async () => {
  const t = await following("30s --notify-if serious");
  await t.print(chatter(430), 120);
  await answerBatches(t, 5);
  expect([t.notified(), t.shown()]).toEqual([[], []]);
});

test("a new line that comes during a run waits for its interval", async () => {
  const held = heldReply();
  const t = await following("5m --notify-if serious", { handlers: [held] });
  await t.print("one\n", 120);
  await standingStill(t.seen("reply"));
  await t.print(ERROR);
  held.finish();
  await standingStill(t.seen("iteration_end"));
  await advance(3 * MINUTE);
  expect(t.notified()).toEqual([]);
});

test("an answer is notified if the notification that overtook it had to leave its lines out", async () => {
  const held = heldReply();
  const t = await following("5s --notify what?", { handlers: [held] });
  await t.print(chatter(10), 120);
  await standingStill(t.seen("reply"));
  await t.print(ERROR, 70 * SECOND);
  held.finish();
  await standingStill(t.seen("iteration_end"));
  expect(t.notified()).toEqual([expect.stringMatching(/^ERROR/), "slow"]);
});

test("at the end, what stands out in the unread lines is shown and notified, and they are counted", async () => {
  const t = await following("1m --for 2s --notify-if serious", { options: { minIntervalMs: 10 * SECOND } });
  await t.print("starting\n", 120);
  await standingStill(t.seen("iteration_end"));
  await t.print(chatter(20) + ERROR + chatter(20), 3 * SECOND);
  expect(t.shown()).toEqual([expect.stringContaining(ERROR)]);
  expect(t.notified()).toEqual([
    expect.stringMatching(/^ERROR payment failed/),
    expect.stringContaining("1,001 line(s) were not judged"),
  ]);
});

test.each([
  [ERROR, ["ERROR payment failed"]],
  ["step 2\n", []],
])("a loop with no model that ends before %j notifies of %j", async (line, told) => {
  const t = await following("1s --count 1 --notify /status", { durations: [3 * SECOND] });
  await t.print("step 1\n");
  await t.print(line, 5 * SECOND);
  expect([t.notified().filter((text) => line.startsWith(text)), t.summary()]).toEqual([
    told,
    expect.stringContaining("1 line(s) were still"),
  ]);
});

test("an error before the line that ends the loop is notified, although the model is down", async () => {
  const t = await following("1ms --notify --until DONE what?", DOWN);
  await t.print(`${chatter(20)}${ERROR}${chatter(20)}DONE\n`, 120);
  for (let tries = 1; t.of("loop_end").length === 0; tries++) {
    await standingStill(t.seen("iteration_end", tries));
    await advance(10);
  }
  expect(t.notified().join("\n")).toContain("DONE ↵ ERROR payment failed");
});

test("with no prompt, the last notification has the line that matched, and then the errors", async () => {
  const t = await following("1s --notify --until DONE");
  await t.print(`starting\n${ERROR}cleaning up\nDONE\n`);
  expect(t.notified()).toEqual([expect.stringMatching(/^DONE ↵ ERROR payment failed · /)]);
});

test.each([
  ["an error", "", ERROR],
  ["a line of a new kind", "", "the deploy was rolled back\n"],
  ["an error that is common", ERROR.repeat(30), ERROR],
  ["a 5xx", "", "GET /pay 502 9ms\n"],
])("with no prompt, %s amid chatter is what is notified and listed", async (_, before, line) => {
  const t = await following("1s --notify");
  await t.print(chatter(50) + before, 2 * SECOND);
  await t.print(chatter(50) + line + chatter(50));
  await standingStill(t.seen("iteration_end", 2));
  const row = t.session.loops.history(1).at(-1);
  expect([t.notified()[1], row.text, row.change.includes(line)]).toEqual([line.trim(), line.trim(), true]);
});

test("a new error comes before a flood of a common one, and before other new lines", async () => {
  const t = await following("1s --notify");
  await t.print(ERROR.repeat(30), 2 * SECOND);
  await t.print(`${ERROR.repeat(200)}retrying\nFATAL no disk\n${ERROR.repeat(200)}`);
  expect(t.notified()[1]).toMatch(/^FATAL no disk ↵ retrying ↵ ERROR payment failed/);
});

test.each([
  ["no prompt", "", [reply("ok")]],
  ["an answer", "what?", [reply("ok")]],
  ["no answer", "what?", [reply("ok"), refuse(400, {})]],
])("with %s, a notification has the time at which its line came", async (_, prompt, handlers) => {
  const t = await following(`10m --notify ${prompt}`, { handlers });
  await t.print("tick 1\n", 120);
  await standingStill(t.seen("iteration_end"));
  await t.print("tick 2\n", 3 * MINUTE);
  await t.print(ERROR, 7 * MINUTE);
  await standingStill(t.seen("iteration_end", 2));
  expect(t.of("notification")[1].text).toContain(", 08:03: ");
});

test("showing lines takes none of them from the model", async () => {
  const t = await following("1s what?", { handlers: [refuse(400, {}), reply("ok")] });
  const lines = chatter(40) + ERROR + chatter(40);
  await t.print(lines, 120);
  for (let tick = 1; tick <= 4; tick++) {
    await standingStill(t.seen("iteration_end", tick));
    await advance(SECOND);
  }
  expect(`${t.server.requests.slice(1).map(batchOf).join("\n")}\n` === lines).toBe(true);
});
