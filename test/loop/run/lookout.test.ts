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
  expect(t.notified().slice(1)).toEqual([
    "the watched command failed (timed out after 2s); still watching",
    "the watched command works again",
  ]);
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

test("between two commands of the model a change is seen, but meets no condition until the run is over", async () => {
  const held = heldReply();
  const t = await watching("1s --until READY --watch site mend it", [WORK, held, reply("ok")]);
  await standingStill(t.seen("reply"));
  await t.show("READY\n", 2.5);
  t.site.output = "up\n";
  held.finish();
  await t.nextTick();
  await t.nextTick(1);
  expect([t.of("loop_end"), t.server.lastPrompt()]).toEqual([[], expect.stringContaining("+READY")]);
  await t.show("READY\n", 1);
  expect(await standingStill(t.seen("loop_end"))).toMatchObject({ reason: "condition" });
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
