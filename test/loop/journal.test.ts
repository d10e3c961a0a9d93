import { expect, test, vi } from "vitest";
import { Journal } from "../../src/loop/journal/journal.ts";
import { advance, fakeShell, MINUTE, onFakeClock, SECOND, standingStill } from "../support/clock.ts";
import { program } from "../support/program.ts";
import { callTool, chunk, hang, heldReply, refuse, reply } from "../support/server.ts";
import { chat, withoutHeads } from "../support/session.ts";

const SLOW = { idleTimeoutMs: 4 * MINUTE };

/** A watch that has had its first answer, and then waits behind a typed prompt until `finishTyped` is called. */
async function behindAnotherTurn(options) {
  const held = heldReply();
  const t = await onFakeClock({ handlers: [reply("fine"), held, reply("It is up.")], options: SLOW });
  const site = { output: "up\n" };
  fakeShell(t, () => site);
  await t.run(`/loop --bg 5s ${options} --watch site what changed?`);
  await advance(1);
  await standingStill(t.seen("iteration_end"));
  t.run("typed");
  await standingStill(t.seen("reply", 2));
  const show = async (output, seconds) => {
    site.output = output;
    await advance(seconds * SECOND);
  };
  const finishTyped = async () => {
    held.finish();
    await standingStill(t.seen("iteration_end", t.of("iteration_end").length + 1));
  };
  return { ...t, site, show, finishTyped };
}

test.each(["", "--ignore-noise", "--ignore-drift"])(
  "a change that passes while a watch %s waits its turn reaches the model and the user",
  async (option) => {
    const t = await behindAnotherTurn(`--notify ${option}`);
    await t.show("DOWN\n", 40);
    await t.show("up\n", 5);
    await t.finishTyped();
    expect(t.server.lastPrompt()).toMatch(/08:00:05\]\n.*\n-up\n\+DOWN\n.*-DOWN\n\+up\n/s);
    expect(t.notified()).toEqual(["up → DOWN", "DOWN → up. It is up."]);
    expect(t.server.requests).toHaveLength(3);
  },
);

test("under --notify-if, the model judges a change that has passed too", async () => {
  const t = await behindAnotherTurn("--notify-if serious");
  await t.show("DOWN\n", 10);
  await t.show("up\n", 5);
  await t.finishTyped();
  expect([t.server.lastPrompt(), t.notified()]).toEqual([expect.stringContaining("+DOWN"), []]);
});

test("news waits a minute behind another request, and later news is shown at once", async () => {
  const t = await behindAnotherTurn("--notify");
  await t.show("DOWN\n", 64);
  expect(t.notified()).toEqual([]);
  await advance(2 * SECOND);
  expect(t.notified()).toEqual(["up → DOWN"]);
  await t.show("up\n", 5);
  expect(t.texts("message")).toEqual([expect.stringContaining("+DOWN"), expect.stringContaining("+up")]);
  await t.finishTyped();
  expect(t.notified()).toEqual(["up → DOWN", "DOWN → up", "DOWN → up. It is up."]);
  expect(t.server.lastPrompt()).toMatch(/\+DOWN.*\+up/s);
});

test("news is shown within a minute even while the next look hangs", async () => {
  const t = await behindAnotherTurn("--notify");
  await t.show("DOWN\n", 6);
  t.site.ms = 9 * MINUTE;
  await advance(MINUTE);
  expect(t.notified()).toEqual(["up → DOWN", "FAILING: not answering"]);
});

test("news is shown within a minute even when the clock is set back", async () => {
  const t = await behindAnotherTurn("--notify");
  await t.show("DOWN\n", 6);
  vi.setSystemTime(Date.now() - 60 * MINUTE);
  await advance(MINUTE);
  expect(t.notified()).toEqual(["up → DOWN"]);
});

test("a full journal is shown before any of it is merged", async () => {
  const t = await behindAnotherTurn("--notify --ignore-drift");
  const words = [..."abcdefghij"].map((letter) => `${letter}z`.repeat(3));
  for (const word of words) await t.show(`${word}\n`.repeat(5000), 5);
  expect(t.texts("message").length).toBeGreaterThan(7);
});

test("a watch whose time runs out while it waits its turn shows what it saw, and notifies", async () => {
  const t = await behindAnotherTurn("--notify --for 30s");
  await t.show("DOWN\n", 10);
  await t.show("up\n", 30);
  expect(t.texts("message")).toHaveLength(2);
  expect(t.notified()).toEqual(["up → DOWN | 08:00: DOWN → up", expect.stringContaining("time (30s) is up")]);
});

test("a watch that the user stops sends no notification", async () => {
  const t = await behindAnotherTurn("--notify");
  await t.show("DOWN\n", 10);
  await standingStill(t.run("/loop stop"));
  expect(t.notified()).toEqual([]);
});

test("a watch that pauses on a refused key keeps its first look for the resume, and does not show it", async () => {
  const t = await chat([refuse(401, {}), reply("fine")]);
  await t.run("/loop 1ms --count 2 --watch 'echo up' what changed?");
  expect([t.of("loop_pause").length, t.texts("output")]).toEqual([1, []]);
  await t.run("/loop resume");
  expect(t.server.lastPrompt()).toContain("This is the first look");
});

test("a look that meets a condition and gets no answer is shown, with one notification for it and the ending", async () => {
  const t = await behindAnotherTurn("--notify --fail-on FATAL");
  t.server.handlers = [refuse(400, {})];
  await t.show("FATAL\n", 5);
  await standingStill(t.seen("loop_end"));
  expect(t.texts("message")).toEqual([expect.stringContaining("+FATAL")]);
  expect(t.notified()).toEqual([expect.stringMatching(/^FATAL · /)]);
});

test("a watch keeps looking while its request hangs, and a short-lived condition ends it", async () => {
  const held = heldReply();
  const t = await onFakeClock({ handlers: [held], options: SLOW });
  const site = { output: "up\n" };
  fakeShell(t, () => site);
  await t.run("/loop --bg 5s --count 1 --notify --fail-on FATAL --watch site what changed?");
  await advance(1);
  await standingStill(t.seen("reply"));
  for (const output of ["slow\n", "FATAL\n", "up\n"]) {
    site.output = output;
    await advance(62 * SECOND);
  }
  expect(await standingStill(t.seen("loop_end"))).toMatchObject({ reason: "fail_on" });
  expect(t.notified().slice(0, 2)).toEqual(["up → slow", "slow → FATAL"]);
});

test("a line that comes during a hung request is notified within a minute, and sent once", async () => {
  const held = heldReply();
  const t = await onFakeClock({ handlers: [held, reply("ok")], options: SLOW });
  let print;
  t.ctx.session.children.run = (_, { onOutput }) => {
    print = onOutput;
    return new Promise(() => {});
  };
  await t.run("/loop --bg 5s --notify --follow log what happened?");
  print("one\n");
  await advance(SECOND);
  await standingStill(t.seen("reply"));
  print("two\n");
  await advance(MINUTE);
  expect(t.notified()).toEqual(["one ↵ two"]);
  held.finish();
  await standingStill(t.seen("iteration_end"));
  await advance(5 * SECOND);
  await standingStill(t.seen("iteration_end", 2));
  expect(t.server.requests.map(({ messages }) => messages.at(-1).content.match(/^(one|two)$/gm))).toEqual([
    ["one"],
    ["two"],
  ]);
});

test.each([
  ["many short changes", 1000, 10],
  ["long changes", 50, 60_000],
])("a journal of %s stays bounded, and keeps its start and its end", (_, count, length) => {
  const journal = new Journal();
  for (let number = 1; number <= count; number++) {
    journal.record({ data: [], change: `+change ${number}.${"x".repeat(length)}\n`, isDiff: true });
  }
  const { entries } = journal.save();
  expect(entries.length).toBeLessThanOrEqual(100);
  expect(JSON.stringify(entries).length).toBeLessThan(330_000);
  expect(journal.news().change).toMatch(new RegExp(`change 1\\..*left out.*change ${count}\\.`, "s"));
});

test("a condition that a stream meets between two looks is saved at once", () => {
  const journal = new Journal();
  const saved = [];
  journal.onUnsaved = () => saved.push(journal.save().condition);
  journal.meet({ kind: "exited_ok" });
  expect(saved).toEqual([{ kind: "exited_ok" }]);
});

test("past its budget, a watch keeps nothing for the model", async () => {
  const t = await chat();
  await t.run("/loop --bg 1ms --count 9 --budget 1 --notify --watch 'echo x >> log; cat log' what changed?");
  const kept = [];
  t.on("iteration_end", () => kept.push(t.ctx.loops.find(1).plan.observer.journal.all[0]));
  await t.seen("loop_end");
  expect(kept).toEqual(Array(9).fill(undefined));
});

test("each of many long changes reaches the model and the user", async () => {
  const t = await behindAnotherTurn("--notify");
  const versions = [..."abcdefghijklmnop"].map((letter) => `v-${letter}`);
  for (const version of versions) await t.show(`${version}\n`.repeat(2000), 5);
  await t.finishTyped();
  expect(versions.filter((version) => t.server.lastPrompt().includes(`+${version}`))).toEqual(versions);
  expect(versions.filter((version) => new RegExp(`(→|new:) ${version}`).test(t.notified()))).toEqual(versions);
});

test("past a hundred changes, the notification says how many are left out", async () => {
  const t = await behindAnotherTurn("--notify --ignore-drift");
  const { journal } = t.ctx.loops.find(1).plan.observer;
  for (let number = 0; number < 110; number++) journal.record({ data: [], change: `+${number}\n`, isDiff: true });
  await t.show("up\n", 5);
  await t.finishTyped();
  expect(t.notified()[0]).toContain("after 10 more change(s)");
});

/** A loop whose first request is under way until `held.finish` is called. */
async function inSlowRequest(options) {
  const held = heldReply();
  const t = await onFakeClock({ handlers: [held], options: SLOW });
  const site = { output: "DOWN\n" };
  t.ctx.session.children.run = async ({ script }, { onOutput }) => {
    site.print = onOutput;
    onOutput(site.output);
    return script === "log" ? new Promise(() => {}) : 0;
  };
  await t.run(`/loop --bg 5s --notify ${options} what happened?`);
  await advance(SECOND);
  await standingStill(t.seen("reply"));
  return { ...t, site, held };
}

test("an answer that later news has overtaken is not notified, and does not start the ending's notification", async () => {
  const t = await inSlowRequest("--follow log --count 1");
  t.site.print("up\n");
  await advance(70 * SECOND);
  t.held.finish();
  await standingStill(t.seen("loop_end"));
  expect(t.notified()).toEqual(["DOWN ↵ up", expect.stringMatching(/^Loop finished.*last news, 08:00: DOWN ↵ up$/)]);
});

test("an overtaken answer is not notified by a loop that goes on, either", async () => {
  const t = await inSlowRequest("--follow log");
  t.site.print("up\n");
  await advance(70 * SECOND);
  t.held.finish();
  await standingStill(t.seen("iteration_end"));
  expect(t.notified()).toEqual(["DOWN ↵ up"]);
});

test("under --notify-if, the model's notification is dropped if later news has overtaken it", async () => {
  let answer;
  const late = (response) => {
    answer = () => callTool("loop_notify", { text: "it is down" })(response);
  };
  const t = await onFakeClock({ handlers: [late, reply("ok")], options: SLOW });
  const site = { output: "DOWN\n" };
  fakeShell(t, () => site);
  await t.run("/loop --bg 5s --notify-if serious --watch site");
  await advance(1);
  await standingStill(t.server.received(1));
  site.output = "up\n";
  await advance(70 * SECOND);
  answer();
  await standingStill(t.seen("iteration_end"));
  expect(t.notified()).toEqual(["DOWN | 08:00: DOWN → up"]);
});

test("a line that meets --fail-on during a hung request is notified within a minute", async () => {
  const t = await inSlowRequest("--follow log --fail-on FATAL");
  t.site.print("FATAL db gone\n");
  await advance(61 * SECOND);
  expect(await standingStill(t.seen("loop_end"))).toMatchObject({ reason: "fail_on" });
  expect(t.notified()).toContain("DOWN ↵ FATAL db gone");
});

test("a stream's last lines are shown when a loop ends before the model has had them", async () => {
  const t = await inSlowRequest("--follow log --count 1");
  t.site.print("ERROR disk\n");
  await advance(SECOND);
  t.held.finish();
  await standingStill(t.seen("loop_end"));
  expect(t.notified().slice(-2)).toEqual(["ERROR disk", expect.stringContaining("1 line(s) were not judged")]);
});

test.each([
  ["--until", "count"],
  ["--fail-on", "fail_on"],
])("a loop that is stopped as %s matches, and started again on other output, ends by %s", async (option, reason) => {
  const t = await chat([hang(chunk({ content: "It" })), reply("ok")], { stateDir: "state" });
  const line = `/loop --bg 1ms --count 1 --watch 'cat site' ${option} READY how is it?`;
  t.write("site", "READY\n");
  await t.run(line);
  await t.seen("reply");
  await t.run("/loop stop");
  t.write("site", "BROKEN\n");
  await t.run(line);
  expect(await t.seen("loop_end", 2)).toMatchObject({ reason });
});

/** Starts the program, and sends it `signal` during its first request. */
async function cutOff(p, args, signal) {
  const asked = p.server.requests.length;
  p.server.handlers = [hang(chunk({ content: "It" }))];
  const { child, ended } = p.start(args);
  await p.server.received(asked + 1);
  child.kill(signal);
  await ended;
  p.server.handlers = [reply("It is up.")];
}

const withState = (line) => ["--state", "state", "--notify-command", "cat >> told", line];

test.each([
  ["SIGKILL", ""],
  ["SIGTERM", "--ignore-noise"],
])("a change that passes after a %s in its request is told by the next start %s", async (signal, option) => {
  const p = await program();
  const args = withState(`/loop 1m --count 1 ${option} --notify --watch 'cat site' what changed?`);
  p.write("site", "up\n");
  await p.run(args);
  p.write("site", "DOWN\n");
  await cutOff(p, args, signal);
  p.write("site", "up\n");
  await p.run(args);
  expect(p.server.lastPrompt()).toMatch(/\+DOWN.*\+up/s);
  expect(withoutHeads(p.read("told"))).toBe("up → DOWN\nDOWN → up. It is up.\n");
});

test.each([
  ["SIGKILL", "--follow 'cat log; sleep 0.5'"],
  ["SIGTERM", "--follow 'cat log; sleep 0.5'"],
  ["SIGKILL", "--count 1 --watch 'cat log'"],
])("after a %s in its request, a line that met --fail-on still fails %s, once", async (signal, looks) => {
  const p = await program();
  const args = withState(`/loop 1ms ${looks} --fail-on FATAL what happened?`);
  p.write("log", "FATAL no disk\n");
  await cutOff(p, args, signal);
  p.write("log", "");
  expect((await p.run(args)).status).toBe(1);
  expect(p.server.lastPrompt()).toContain("FATAL no disk");
  expect((await p.run(args)).status).toBe(0);
});

test("a condition from before a restart does not count for a loop that now waits for another", async () => {
  const p = await program();
  const until = (pattern) => withState(`/loop 1ms --count 1 --watch 'echo built' --until ${pattern} how is it?`);
  await cutOff(p, until("built"), "SIGKILL");
  expect((await p.run(until("deployed"))).status).toBe(3);
});
