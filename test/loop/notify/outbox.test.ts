import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { advance, MINUTE, onFakeClock, SECOND, standingStill } from "../../support/clock.ts";
import { program } from "../../support/program.ts";
import { withoutHeads } from "../../support/session.ts";

const LOOP = "/loop --bg 1h /status";

/** A loop under --state, and a listener that delivers its notifications unless `channel.isDown`. */
async function withChannel(line = LOOP, options = { stateDir: "state" }) {
  const t = await onFakeClock({ options });
  const channel = { isDown: false, delayMs: 0, delivered: [] };
  t.session.subscribe(async ({ type, text }) => {
    if (type !== "notification") return;
    const { isDown, delayMs } = channel;
    if (delayMs) await new Promise((resolve) => setTimeout(resolve, delayMs));
    if (isDown) throw new Error("no route");
    channel.delivered.push(text);
  });
  await t.run(line);
  const notify = async (...texts) => {
    for (const text of texts) t.ctx.emit({ type: "notification", text, loop: 1 });
    await advance(1);
  };
  const files = () => readdirSync(join(t.cwd, "state"));
  const saved = () => JSON.parse(t.read(`state/${files().find((name) => name.endsWith(".json"))}`));
  return { ...t, channel, notify, files, saved };
}

test("a notification that a listener rejected goes again before the next, and only to that listener", async () => {
  const t = await withChannel();
  t.channel.isDown = true;
  await t.notify("down");
  expect(t.saved().undeliveredToListeners).toEqual(["down"]);
  t.channel.isDown = false;
  await t.notify("up");
  expect(t.channel.delivered).toEqual(["down", "up"]);
  expect([t.texts("notification"), t.saved().undeliveredToListeners]).toEqual([["down", "up"], []]);
});

test.each([
  ["runs", async () => {}],
  ["has been stopped", (t) => standingStill(t.run("/loop stop"))],
])("with no --state, a notification waits for its channel while its loop %s", async (_, act) => {
  const t = await withChannel("/loop --bg 1h --notify /status", {});
  t.channel.isDown = true;
  await t.notify("down");
  await act(t);
  await advance(10 * MINUTE);
  t.channel.isDown = false;
  await advance(5 * MINUTE);
  expect(t.channel.delivered).toEqual(["down"]);
});

test("a backlog gets one more try when the session closes", async () => {
  const t = await withChannel("/loop --bg 1h --notify /status", {});
  t.channel.isDown = true;
  await t.notify("down");
  t.channel.isDown = false;
  await standingStill(t.session.dispose());
  expect([t.channel.delivered, [...t.ctx.session.leftUndone]]).toEqual([["down"], []]);
});

test("a backlog is tried again soon at first, and then every five minutes", async () => {
  const t = await withChannel();
  for (const [outageMs, waitMs] of [
    [SECOND, 15 * SECOND],
    [60 * MINUTE, 5 * MINUTE],
  ]) {
    Object.assign(t.channel, { isDown: true, delivered: [] });
    await t.notify("down");
    await advance(outageMs);
    t.channel.isDown = false;
    await advance(waitMs);
    expect(t.channel.delivered).toEqual(["down"]);
  }
  expect(t.texts("notice").length).toBeLessThan(20);
});

test("a notification that comes during a failing delivery waits for it, and then both are retried at once", async () => {
  const t = await withChannel();
  Object.assign(t.channel, { isDown: true, delayMs: SECOND });
  await t.notify("down");
  t.channel.isDown = false;
  await t.notify("up");
  await advance(2 * SECOND);
  expect(t.channel.delivered).toEqual(["down | up"]);
});

test("a healthy listener gets notifications one by one, however slow it is", async () => {
  const t = await withChannel();
  t.channel.delayMs = 7 * SECOND;
  await t.notify("one", "two", "three");
  await advance(MINUTE);
  expect(t.channel.delivered).toEqual(["one", "two", "three"]);
});

const numbered = (count, length) => Array.from({ length: count }, (_, at) => `change ${at}`.padEnd(length, "."));

test("a backlog goes in order, in as few lines of under 1,900 characters as hold it", async () => {
  const t = await withChannel();
  t.channel.isDown = true;
  for (const text of numbered(15, 160)) await t.notify(text);
  t.channel.isDown = false;
  await advance(5 * MINUTE);
  expect(t.channel.delivered).toEqual([expect.stringMatching(/^.{1700,1899}$/), expect.stringMatching(/^.{1,1899}$/)]);
  expect(t.channel.delivered.join(" | ")).toBe(numbered(15, 160).join(" | "));
});

test("past a hundred lines, the backlog names what it drops, and keeps the latest", async () => {
  const t = await withChannel();
  t.channel.isDown = true;
  await t.notify(...numbered(102, 1800));
  expect(t.notices().match(/(?<=dropped: change )\d+/g)).toEqual(["1", "2"]);
  expect(t.saved().undeliveredToListeners).toEqual(numbered(102, 1800).toSpliced(1, 2));
  expect(t.ctx.session.leftUndone.size).toBe(1);
});

test("a loop that has ended by itself keeps retrying its notifications, and then releases its lock", async () => {
  const t = await withChannel("/loop --bg 1h --count 1 --fail-on bad --notify /run echo bad");
  t.channel.isDown = true;
  await advance(1);
  await standingStill(t.seen("loop_end"));
  await advance(MINUTE);
  t.channel.isDown = false;
  await advance(5 * MINUTE);
  expect(t.channel.delivered).toEqual([expect.stringMatching(/: bad · /)]);
  expect([t.files().filter((name) => name.endsWith(".lock")), t.saved().undeliveredToListeners]).toEqual([[], []]);
});

test.each([
  ["is delivered once", { delayMs: 2 * SECOND }],
  ["is handed over", { isDown: true }],
])("a stop does not wait for a notification, which %s if the loop starts again at once", async (_, channel) => {
  const t = await withChannel();
  Object.assign(t.channel, channel);
  await t.notify("down");
  await standingStill(t.run("/loop stop"));
  t.channel.isDown = false;
  t.write("loops", LOOP);
  const started = t.run("/loop load loops");
  await standingStill(Promise.race([started, new Promise((resolve) => setImmediate(resolve))]));
  await advance(10 * SECOND);
  expect(await standingStill(started)).toMatchObject({ status: "done" });
  await advance(10 * SECOND);
  expect([t.channel.delivered, t.ctx.session.leftUndone.size]).toEqual([["down"], 0]);
});

test("disposing of a session gives up on a listener that hangs, keeps its notification, and lets go of the lock", async () => {
  const t = await withChannel();
  t.channel.delayMs = 60 * MINUTE;
  await t.notify("down");
  const disposed = t.session.dispose();
  await advance(21 * SECOND);
  await standingStill(disposed);
  expect([t.files().length, t.saved().undeliveredToListeners]).toEqual([1, ["down"]]);
});

const fromCron = (command) => [
  "--state",
  "state",
  "--notify-command",
  command,
  "/loop 1m --count 1 --watch 'cat site' --notify",
];

test("from cron, what could not be delivered goes first in the next run, and then no more", async () => {
  const p = await program();
  for (const [site, command, status] of [
    ["200", "cat >> told", 0],
    ["502", "false", 1],
    ["200", "cat >> told", 0],
    ["200", "cat >> told", 0],
  ]) {
    p.write("site", `${site}\n`);
    expect(await p.run(fromCron(command))).toMatchObject({ status });
  }
  expect(withoutHeads(p.read("told"))).toBe("200 → 502\n502 → 200\n");
});

test("from cron, a notify command that takes seven seconds delivers a change once", async () => {
  const p = await program();
  for (const site of ["200", "502", "502"]) {
    p.write("site", `${site}\n`);
    await p.run(fromCron("sleep 7; cat >> told"));
  }
  expect(withoutHeads(p.read("told"))).toBe("200 → 502\n");
});

test("disposing of a session waits for a listener that takes seven seconds", async () => {
  const t = await withChannel();
  t.channel.delayMs = 7 * SECOND;
  await t.notify("down");
  const disposed = t.session.dispose();
  await advance(8 * SECOND);
  await standingStill(disposed);
  expect(t.saved().undeliveredToListeners).toEqual([]);
});

test("of two listeners that are behind, the backlog of the one further behind is saved", async () => {
  const t = await withChannel();
  t.session.subscribe(({ type }) => (type === "notification" ? new Promise(() => {}) : undefined));
  await t.notify("1");
  t.channel.isDown = true;
  await t.notify("2", "3", "4");
  expect(t.saved().undeliveredToListeners).toEqual(["1", "2", "3", "4"]);
  void t.session.dispose();
  await advance(21 * SECOND);
});

test("from cron, a plugin that fails gets its backlog again, and the notify command does not", async () => {
  const p = await program();
  p.write(
    "hook.mjs",
    `import { appendFileSync, existsSync } from "node:fs";
    export default (session) => session.subscribe(async ({ type, text }) => {
      if (type !== "notification") return;
      if (!existsSync("mended")) throw new Error("down");
      appendFileSync("hooked", text + "\\n");
    });`,
  );
  for (const [file, text] of [
    ["site", "200"],
    ["site", "502"],
    ["mended", ""],
  ]) {
    p.write(file, `${text}\n`);
    await p.run(["--plugin", "hook.mjs", ...fromCron("cat >> told")]);
  }
  expect([withoutHeads(p.read("told")), withoutHeads(p.read("hooked"))]).toEqual(["200 → 502\n", "200 → 502\n"]);
});

test("a loop that the user stops releases its lock, and keeps what it could not deliver", async () => {
  const t = await withChannel();
  t.channel.isDown = true;
  await t.notify("down");
  await standingStill(t.run("/loop stop"));
  await advance(1);
  expect([t.files().filter((name) => name.endsWith(".lock")), t.saved().undeliveredToListeners]).toEqual([
    [],
    ["down"],
  ]);
});
