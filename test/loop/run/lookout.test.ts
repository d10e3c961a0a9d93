import { expect, test } from "vitest";
import { advance, fakeShell, HOUR, MINUTE, onFakeClock, SECOND, standingStill } from "../../support/clock.ts";
import { callTool, heldReply, refuse, reply } from "../../support/server.ts";

const SLOW = { idleTimeoutMs: 4 * MINUTE, approval: "auto" };

/** A watch of `site` on a fake clock. Any other command is the loop's own, which `own` plays. */
async function watching(args, handlers, own = () => ({})) {
  const t = await onFakeClock({ handlers, options: SLOW });
  const site = { output: "up\n" };
  const lookedAt = [];
  fakeShell(t, (command) => {
    if (command !== "site") return own(command, site);
    lookedAt.push(Math.round(performance.now() / 100) / 10);
    return site;
  });
  await t.run(`/loop --bg ${args}`);
  const show = async (output, seconds) => {
    site.output = output;
    await advance(seconds * SECOND);
  };
  /** Lets `seconds` pass, and the next tick end. */
  const nextTick = async (seconds = 0) => {
    const ended = t.seen("iteration_end", t.of("iteration_end").length + 1);
    await advance(seconds * SECOND);
    return standingStill(ended);
  };
  return { ...t, site, lookedAt, show, nextTick };
}

/** The same, during the answer to its first look. */
async function answering(args, ...later) {
  const held = heldReply();
  const t = await watching(args, [held, ...later, reply("ok")]);
  await standingStill(t.seen("reply"));
  const finish = () => {
    held.finish();
    return t.nextTick();
  };
  return { ...t, finish };
}

test("an outage that comes and goes during an answer is seen on time, and reaches the model and the user", async () => {
  const t = await answering("2s --notify --watch site what changed?");
  await t.show("up\n", 3);
  await t.show("DOWN\n", 3.5);
  await t.show("up\n", 2);
  await t.finish();
  await t.nextTick(2);
  expect(t.lookedAt).toEqual([0, 2, 4, 6, 8, 10]);
  expect(t.notified()).toEqual(["up → DOWN", "DOWN → up. ok"]);
  expect(t.server.lastPrompt()).toMatch(/\+DOWN.*\+up/s);
  expect(t.session.loops.list()[0]).toMatchObject({ ran: 2, merged: 0 });
});

test("a blip during an answer is not confirmed by the end of that answer", async () => {
  const t = await answering("10s --confirm 2 --until DOWN --watch site what changed?");
  await t.show("DOWN\n", 10.5);
  await t.finish();
  await t.show("DOWN\n", 1);
  await t.show("up\n", 30);
  expect([t.of("loop_end"), t.server.requests.length]).toEqual([[], 1]);
});

test("a blip while the model judges the look before it breaks the row of that judgement", async () => {
  let judge;
  const late = (response) => {
    judge = () => callTool("loop_done", { reason: "up" }, "Up.")(response);
  };
  const t = await watching("10s --confirm 2 --until-true up --watch site", [late]);
  await standingStill(t.server.received(1));
  await t.show("CRASHED\n", 10.5);
  judge();
  await t.nextTick();
  await t.show("up\n", 10);
  expect(t.of("loop_end")).toEqual([]);
  await t.show("up\n", 10);
  expect(t.of("loop_end")).toMatchObject([{ reason: "condition" }]);
});

test("under --notify-if, the model is told that its condition covers a change that has passed", async () => {
  const t = await answering("1s --notify-if 'it is down' --watch site");
  expect(t.server.lastPrompt()).not.toContain("even if it is over");
  await t.show("DOWN\n", 1.5);
  await t.show("up\n", 1);
  await t.finish();
  await t.nextTick(1);
  expect(t.server.lastPrompt()).toMatch(/earlier news.*\+DOWN.*it is down\n.*even if it is over/s);
});

test("a condition that is confirmed during an answer is not called unconfirmed", async () => {
  const t = await answering("1s --confirm 2 --until up --watch site what changed?");
  await advance(1.5 * SECOND);
  await t.finish();
  await standingStill(t.seen("loop_end"));
  expect(t.notices()).not.toContain("not confirmed");
});

test("a watch that slows down looks at its fastest while its news waits", async () => {
  const t = await watching("1s..1m --watch site what changed?", [reply("ok"), heldReply()]);
  await t.nextTick();
  await t.show("up\n", 100);
  await t.show("DOWN\n", 25);
  await standingStill(t.seen("reply", 2));
  const looks = t.lookedAt.length;
  await advance(10 * SECOND);
  expect(t.lookedAt.length - looks).toBe(10);
});

test("a condition that passes during an answer ends the loop at once after it, with an answer of its own", async () => {
  const t = await answering("1s --until READY --watch site what changed?");
  await t.show("READY\n", 1.5);
  await t.show("up\n", 3);
  await t.finish();
  expect(await standingStill(t.seen("loop_end"))).toMatchObject({ reason: "condition" });
  expect(t.server.lastPrompt()).toContain("+READY");
});

test("the answer to a condition may take longer than a minute", async () => {
  const t = await answering("1s --until up --watch site what changed?");
  await advance(2 * MINUTE);
  expect(await t.finish()).toMatchObject({ result: "ran" });
});

test("a run that a failure has overtaken is given up only after its command", async () => {
  let callWork;
  const late = (response) => {
    callWork = () => WORK(response);
  };
  const t = await watching("1s --fail-on FATAL --watch site mend it", [late, heldReply()], () => ({ ms: 2 * MINUTE }));
  await standingStill(t.server.received(1));
  await t.show("FATAL\n", 1.5);
  callWork();
  await standingStill(t.seen("tool_start"));
  await t.nextTick(121);
  expect([t.of("tool_end")[0].status, t.of("loop_end")[0].reason]).toEqual(["done", "fail_on"]);
});

test("nothing is looked at once the time is up", async () => {
  const t = await answering("1s --for 3s --until READY --watch site what changed?");
  await t.show("up\n", 2.5);
  await t.show("READY\n", 5);
  await t.finish();
  expect(t.of("loop_end")).toMatchObject([{ reason: "time" }]);
});

test("a change during the last answer is notified after that answer, and before the ending", async () => {
  const held = heldReply();
  const t = await watching("1s --count 2 --notify --watch site what changed?", [reply("ok"), held]);
  await t.nextTick();
  await t.show("DOWN\n", 1);
  await standingStill(t.seen("reply", 2));
  await t.show("up\n", 2);
  held.finish();
  await t.nextTick();
  expect(t.notified()).toEqual(["up → DOWN. slow", "DOWN → up", expect.stringMatching(/^Loop finished/)]);
});

test("a check that hangs holds up neither the answer nor a stop, and is never run twice at once", async () => {
  const t = await answering("1s --watch site what changed?");
  t.site.ms = HOUR;
  await advance(2 * SECOND);
  expect(await t.finish()).toMatchObject({ result: "ran" });
  await advance(5 * SECOND);
  await standingStill(t.run("/loop stop"));
  expect(t.lookedAt).toEqual([0, 1]);
});

test("a check that fails and recovers while a request waits is told of both times", async () => {
  const t = await watching("10s --timeout 2s --notify --watch site what changed?", [
    refuse(429, {}, { "retry-after": "3600" }),
  ]);
  await t.nextTick();
  await advance(15 * SECOND);
  t.site.ms = HOUR;
  await advance(30 * SECOND);
  t.site.ms = 0;
  await advance(10 * SECOND);
  expect(t.notified().slice(1)).toEqual(["FAILING: timed out after 2s", "OK again after 30s: up"]);
});

test("what a check prints before it hangs meets --fail-on, also while a request waits", async () => {
  const t = await watching("10s --timeout 2s --fail-on FATAL --watch site what changed?", [
    refuse(429, {}, { "retry-after": "3600" }),
  ]);
  await t.nextTick();
  await advance(15 * SECOND);
  t.ctx.session.children.run = (_, { onOutput, signal }) => {
    onOutput("FATAL\n");
    return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  };
  await advance(8 * SECOND);
  expect(t.of("loop_end")).toMatchObject([{ reason: "fail_on" }]);
});

/** A command of three seconds, during which the site shows half-done work. */
function halfDone(_, site) {
  site.output = "READY\n";
  setTimeout(() => Object.assign(site, { output: "up\n" }), 2900);
  return { ms: 3 * SECOND };
}
const WORK = callTool("run_command", { command: "work" });

test.each([
  ["a looped command", "/run work", "command_start"],
  ["a command of the model", "mend it", "tool_start"],
])("there is no look during %s", async (_, body, startEvent) => {
  const t = await watching(`1s --until READY --watch site ${body}`, [WORK, reply("ok")], halfDone);
  await (body.startsWith("/") ? advance(1) : standingStill(t.seen(startEvent)));
  await t.nextTick(3.1);
  await advance(5 * SECOND);
  expect([t.of("loop_end"), t.of("iteration_start").length]).toEqual([[], 1]);
});

test("a look that is under way when the model's command is due ends first, or is given up", async () => {
  let callWork;
  const late = (response) => {
    callWork = () => WORK(response);
  };
  const startedAt = [];
  const t = await watching("1s --watch site mend it", [late, reply("ok")], (_, site) => {
    startedAt.push(Math.round(performance.now() / SECOND));
    site.ms = 0;
    return {};
  });
  await standingStill(t.server.received(1));
  Object.assign(t.site, { output: "half done\n", ms: 20 * SECOND });
  await advance(1.1 * SECOND);
  callWork();
  await standingStill(t.seen("tool_start"));
  t.site.output = "up\n";
  await t.nextTick(5.1);
  await advance(30 * SECOND);
  expect([startedAt, t.of("iteration_start").length]).toEqual([[6], 1]);
});

/** A turn with two commands, between which the model thinks until `goOn` is called. */
async function betweenCommands(args, own) {
  let goOn;
  const second = (response) => {
    goOn = () => WORK(response);
  };
  const t = await watching(args, [WORK, second, reply("ok")], own);
  await standingStill(t.server.received(2));
  return { ...t, goOn };
}

test.each(["", "--ignore-drift"])(
  "half-done work between two commands is no news and no success %s",
  async (option) => {
    const toggle = (_, site) => {
      site.output = site.output === "up\n" ? "READY\n" : "up\n";
      return {};
    };
    const t = await betweenCommands(`1s ${option} --until READY --notify --watch site mend it`, toggle);
    await advance(3.5 * SECOND);
    t.goOn();
    await t.nextTick();
    await advance(5 * SECOND);
    expect([t.of("loop_end"), t.notified(), t.server.requests.length]).toEqual([[], [], 3]);
  },
);

test("after a command that has changed nothing, a watch sees what passes while the model goes on", async () => {
  const t = await betweenCommands("1s --fail-on FAILED --watch site look into it");
  await t.show("up\n", 1.5);
  await t.show("FAILED\n", 1);
  await t.show("up\n", 1);
  t.goOn();
  expect(await standingStill(t.seen("loop_end"))).toMatchObject({ reason: "fail_on" });
});

test("once the job is done, the model's answer to older news runs no more commands", async () => {
  let commands = 0;
  const t = await betweenCommands("1s --until READY --watch site mend it", () => ({ output: `${commands++}` }));
  await t.show("up\n", 1.5);
  await t.show("READY\n", 1);
  t.goOn();
  expect([(await standingStill(t.seen("loop_end"))).reason, commands]).toEqual(["condition", 1]);
});

test("a watch that runs once looks once, however long its answer takes", async () => {
  const t = await watching("--at 'in 1 minute' --watch site what changed?", [heldReply()]);
  await advance(MINUTE);
  await standingStill(t.seen("reply"));
  await advance(10 * SECOND);
  expect(t.lookedAt).toHaveLength(1);
});

/** A watch whose first look waits behind a typed prompt. */
async function queued(args, options = {}) {
  const held = heldReply();
  const t = await onFakeClock({ handlers: [held, reply("ok")], options: { ...SLOW, ...options } });
  const site = { output: "up\n" };
  fakeShell(t, () => site);
  t.run("typed");
  await standingStill(t.seen("reply"));
  await t.run(`/loop --bg ${args} --watch site what changed?`);
  await advance(SECOND);
  return { ...t, site, held };
}

test("/loop run makes a watch look that waits for its turn", async () => {
  const t = await queued("1h --until READY");
  await t.run("/loop run");
  await advance(SECOND);
  t.site.output = "READY\n";
  await advance(SECOND);
  expect(t.of("iteration_start")).toEqual([]);
  await t.run("/loop run");
  expect(await standingStill(t.seen("loop_end"))).toMatchObject({ reason: "condition" });
});

test("leaving the queue is no look for --confirm", async () => {
  const t = await queued("1h --until up --confirm 2");
  t.held.finish();
  await standingStill(t.seen("iteration_end"));
  expect(t.of("loop_end")).toEqual([]);
});

test("after a late request, a watch looks on time, and its next request keeps the minimum interval", async () => {
  const t = await queued("10s", { minIntervalMs: 10 * SECOND });
  await advance(8 * SECOND);
  t.held.finish();
  await standingStill(t.seen("iteration_end"));
  t.site.output = "DOWN\n";
  await advance(2 * SECOND);
  t.site.output = "up\n";
  await advance(6.5 * SECOND);
  expect(t.of("iteration_start")).toHaveLength(1);
  await advance(SECOND);
  await standingStill(t.seen("iteration_end", 2));
  expect(t.server.lastPrompt()).toContain("+DOWN");
});

test("a watch does not wait out a Retry-After that outlasts its time", async () => {
  const t = await watching("1s --for 3s --watch site what changed?", [refuse(429, {}, { "retry-after": "50" })]);
  await t.nextTick();
  await advance(3 * SECOND);
  expect(t.of("loop_end")).toMatchObject([{ reason: "time" }]);
});

test("a check that hangs past the deadline is the last, and the loop has failed", async () => {
  const t = await answering("1s --for 5s --timeout 20s --watch site what changed?");
  t.site.ms = HOUR;
  await advance(1.5 * SECOND);
  await t.finish();
  await advance(21 * SECOND);
  expect([t.lookedAt, t.of("loop_end")[0].outcome.status]).toEqual([[0, 1], "failed"]);
});

test("once the model has answered again, news waits for it again", async () => {
  const next = heldReply();
  const t = await answering("1s --notify --watch site what changed?", next);
  await t.show("DOWN\n", 61.5);
  await t.finish();
  await advance(SECOND);
  await standingStill(t.seen("reply", 2));
  await t.show("up\n", 10);
  expect(t.notified()).toEqual(["up → DOWN"]);
});
