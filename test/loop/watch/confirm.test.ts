import { cpSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { Failure } from "../../../src/system/failure.ts";
import { advance, fakeShell, onFakeClock, SECOND, standingStill } from "../../support/clock.ts";
import { callTool, refuse, reply } from "../../support/server.ts";
import { chat, lookOnlyAtTicks } from "../../support/session.ts";

const wordsOf = (text) => text.trim().split(/\s+/);
const times = (count, looks) => `${looks} `.repeat(count);

/** Makes each run of a command print the next of `looks`. The word `hang` is a command that times out. */
function serveLooks(t, looks) {
  lookOnlyAtTicks();
  const left = wordsOf(looks);
  fakeShell(t, () => {
    const word = left.shift();
    if (word === "hang") throw new Failure("timeout", "timed out");
    return { output: `${word}\n`, exitCode: word === "refused" ? 7 : 0 };
  });
  return left;
}

async function inOneRun(args, looks, handlers = []) {
  const t = await chat(handlers);
  const left = serveLooks(t, looks);
  t.on("iteration_end", () => left.length === 0 && t.session.loops.stop());
  const outcome = await t.run(`/loop 1ms --for 1h ${args}`);
  return { ...t, outcome, looked: wordsOf(looks).length - left.length };
}

/** Starts the loop anew for each look, as cron does, until it ends on a condition. */
async function fromCron(args, looks, handlers = []) {
  const t = await chat(handlers, { stateDir: "state" });
  const left = serveLooks(t, looks);
  let outcome;
  do outcome = await t.run(`/loop 1ms --count 1 ${args}`);
  while (left.length > 0 && t.of("loop_end").at(-1).info.facts.ending.kind === "count");
  return { ...t, outcome, looked: wordsOf(looks).length - left.length };
}

/** From cron, the first run and a condition that is not met yet are notified of too. */
const newsIn = (t) => t.notified().filter((text) => !text.includes("Loop finished"));

/** A model that finds its condition true if the watched output says healthy. */
const judge = (response, { messages }) => {
  const isHealthy = /source="output of.*\nhealthy/.test(messages.at(-1).content);
  (isHealthy ? callTool("loop_done", { reason: "healthy" }, "Healthy.") : reply("No."))(response);
};

const HANGS = "FAILING: timed out";
const worksAgain = (news) => expect.stringMatching(`^OK again after \\d+s: ${news}$`);
const FLAPS = "keeps flapping back and forth: 200 ⇄ 502";

describe.each([
  ["in one run", inOneRun],
  ["from cron", fromCron],
])("%s", (_, run) => {
  test.each([
    ["a blip", "200 502 502 200 200", []],
    ["two blips", "200 502 200 502 502 200", []],
    ["blips with a calm spell between them", `200 502 200 502 ${times(10, 200)} 502 200`, []],
    ["an outage of unequal looks", "200 502 503 502 502", ["200 → 502"]],
    ["an outage and its end", "200 502 502 502 200 200 200 200", ["200 → 502", "502 → 200"]],
    ["a blip inside an outage", "200 502 502 502 200 200 502 200", ["200 → 502"]],
    ["an outage that changes, and one good look", "200 502 502 502 503 504 200 502", ["200 → 502"]],
    ["an outage that changes, and its end", "200 502 502 502 503 504 200 200 200", ["200 → 502", "502 → 200"]],
    [
      "a second outage, of unequal looks",
      "200 502 502 502 200 200 200 503 504 502",
      ["200 → 502", "502 → 200", "200 → 502"],
    ],
    ["a failing check, and one good look", "200 refused refused refused 503 hang 200", ["FAILING: refused"]],
    [
      "a failing check, and its end",
      "200 refused refused refused 200 201 202",
      ["FAILING: refused", expect.stringMatching(/^OK again after \d+s: 202$/)],
    ],
    [
      "flapping inside an outage",
      `200 refused refused refused ${times(3, "200 refused")}`,
      ["FAILING: refused", expect.stringMatching(/^FAILING since [\d:]+: keeps flapping.* ⇄ 200$/)],
    ],
    ["two blips and then an outage", "200 502 200 502 200 502 502 502", ["200 → 502"]],
    ["a site that fails every other look", `200 ${times(12, "502 200")}`, [FLAPS]],
    ["flapping that stops", `200 ${times(4, "502 200")} ${times(22, 200)}`, [FLAPS, "has stopped flapping: 200"]],
    ["flapping that turns into an outage", `200 ${times(3, "502 200")} ${times(15, 502)}`, [FLAPS, "200 → 502"]],
    ["a command that hangs twice", "200 hang hang 200 200", []],
    ["errors that end in a hang", "200 502 502 hang", [HANGS]],
    ["a hang that ends in errors", "200 hang hang 502", ["200 → 502"]],
    ["a blip inside a hang", "200 hang hang hang 200 200 hang 200", [HANGS]],
    ["a hang and its end", "200 hang hang hang hang 200 200 200 502", [HANGS, worksAgain("200")]],
    ["a hang inside an outage", "200 502 502 502 hang hang hang 502 502 502", ["200 → 502", HANGS, worksAgain("502")]],
    [
      "a command that hangs every other look",
      `200 ${times(4, "hang 200")}`,
      ["keeps flapping back and forth: timed out"],
    ],
    [
      "a hang that ends in a change",
      "200 hang hang hang 502 502 502",
      [HANGS, expect.stringMatching(/^OK again after \d+s: 200 → 502$/)],
    ],
    ["a first look that hangs", "hang 200", [HANGS, expect.stringMatching(/^OK again after \d+s: 200$/)]],
  ])("%s", async (_, looks, expected) => {
    const t = await run("--confirm 3 --keep-going --notify --watch site", looks);
    expect(newsIn(t)).toEqual(expected);
  });

  test.each([
    ["--until 200 --watch site", "502 200 200 502 200 200 200 200", 7, "matched"],
    ["--until 200 --watch site", "200 200 200 200", 3, "matched"],
    ["--until 200 --watch site", "502 503 200 200 200 200", 5, "matched"],
    ["--until 200 --watch site", "502 200 200 hang 200 200 200 200", 7, "matched"],
    ["--until 200 --fail-on 502 --watch site", "404 200 502 200 502 502 502 502", 7, "fail_on"],
    ["--fail-on 502 --watch site", "200 502 hang 502 hang 502 502", 6, "fail_on"],
    ["--fail-on 502 /run site", "200 502 hang 502 hang 502 502", 6, "fail_on"],
    ["--until-ok --watch site", "refused 200 refused 200 200 200 200", 6, "exited_ok"],
    ["--fail-on 50. --changes /run site", "200 502 200 502 503 504 504", 6, "fail_on"],
    ["--until 200 /run site", "502 200 200 502 200 200 200 200", 7, "matched"],
    ["--until 200 /run site", "200 200 hang 200 200 200 200", 6, "matched"],
    ["--until-ok /run site", "200 refused 200 200 200 200", 5, "exited_ok"],
  ])("%s on %s ends after %i looks", async (args, looks, looked, kind) => {
    const t = await run(`--confirm 3 ${args}`, looks);
    expect([t.looked, t.of("loop_end").at(-1).info.facts.ending.kind]).toEqual([looked, kind]);
  });

  test("a blip costs no call, and the model gets the confirmed change and the flapping", async () => {
    const looks = `200 502 200 502 503 504 ${times(3, "200 504")}`;
    const t = await run("--confirm 3 --notify --watch site why?", looks, [reply("Hm.")]);
    expect(t.server.requests).toHaveLength(3);
    expect(t.server.lastPrompt()).toContain("[keeps flapping back and forth: 504 ⇄ 200]");
    expect(newsIn(t)).toEqual(["200 → 504. Hm.", "keeps flapping back and forth: 504 ⇄ 200"]);
  });

  test("a watch's judgement must stand for as many ticks in a row", async () => {
    const judged = [callTool("loop_done", { reason: "up" }), reply("Up.")];
    const handlers = [...judged, reply("Down."), ...judged];
    const t = await run("--confirm 2 --until-true up --watch site", "200 502 502 200 200 404 200 200", handlers);
    expect([t.looked, t.of("loop_end").at(-1).info.facts.ending.kind]).toEqual([8, "judged"]);
    expect(t.server.lastToolResult()).not.toContain("will end");
  });

  test.each([
    ["alternates", 3, times(8, "healthy CRASHED"), undefined],
    [
      "alternates, and is never the same",
      2,
      "healthy1 CRASHED2 healthy3 CRASHED4 healthy5 CRASHED6 healthy7",
      undefined,
    ],
    ["hangs every other time", 2, times(4, "healthy hang"), undefined],
    ["keeps changing, and is well", 3, "healthy1 healthy2 healthy3 healthy4 healthy5 healthy6 healthy7", 6],
  ])("--until-true on output that %s, under --confirm %i", async (_, needed, looks, endsAfter) => {
    const t = await run(`--confirm ${needed} --until-true healthy --watch site`, looks, [judge]);
    const hasHeld = t.of("loop_end").at(-1).reason === "condition";
    expect(hasHeld ? t.looked : undefined).toBe(endsAfter);
  });

  test("without a watch, a blip does not ring, nor does the way back, but flapping does", async () => {
    const t = await run("--confirm 2 --fail-on 502 --notify /run site", `200 ${times(5, "502 200")}`);
    expect(newsIn(t)).toEqual(['keeps flapping back and forth: --fail-on matched "502"']);
    expect(t.notices()).toContain('not confirmed (1 of 2): --fail-on matched "502"');
  });
});

test("a hang confirms the --fail-on that the look before it met", async () => {
  const t = await chat();
  const command = "echo FATAL; test -e seen && sleep 60; touch seen";
  await t.run(`/loop 1ms --count 5 --timeout 1s --confirm 2 --fail-on FATAL --watch '${command}'`);
  expect(t.summary()).toMatch(/after 2\/5 .*--fail-on matched/);
});

test("a prompt's condition must hold on as many answers in a row", async () => {
  const t = await chat(["green", "red", "green", "green", "green"].map((text) => reply(text)));
  expect(await t.run("/loop 1ms --confirm 2 --until green how is CI?")).toMatchObject({ status: "done" });
  expect(t.server.requests).toHaveLength(4);
});

test("a look that really times out is a blip, and leaves older news for the next tick", async () => {
  const t = await onFakeClock();
  const looks = [{ output: "200\n" }, { ms: 5 * SECOND }, { output: "200\n" }];
  fakeShell(t, () => looks.shift());
  await t.run("/loop --bg 10s --count 3 --timeout 1s --confirm 2 --watch site");
  await advance(30 * SECOND);
  expect(t.texts("iteration_end")[1]).toBe("not confirmed (1 of 2): timed out after 1s");
  expect(t.summary()).not.toContain("failed");
});

test("news that the model has not answered waits while the command hangs", async () => {
  const t = await inOneRun("--confirm 2 --watch site why?", "200 hang hang 200 200", [refuse(400, "no"), reply("Up.")]);
  expect(t.of("iteration_end").map(({ result }) => result)).toEqual(["failed", "skipped", "failed", "skipped", "ran"]);
});

test("a late answer is notified of, although its tick saw a blip", async () => {
  const handlers = [reply("Up."), refuse(400, "no"), reply("Down.")];
  const t = await inOneRun("--confirm 2 --notify --watch site why?", "200 502 502 200", handlers);
  expect(t.notified()).toEqual(["200 → 502", expect.stringContaining("no answer"), "the model answers again · Down."]);
});

test("a confirmed condition ends the loop even while its command counts as failing", async () => {
  const t = await inOneRun("--confirm 2 --fail-on 502 --watch site", "200 502 hang 502 502");
  expect([t.looked, t.outcome.cause]).toEqual([4, "fail_on"]);
});

test("a failed tick stays a failure in the history, while --fail-on waits", async () => {
  const t = await inOneRun("--confirm 3 --fail-on 502 /run site", "502 hang");
  expect(t.session.loops.history(1).at(-1).text).toBe("timed out");
});

test("the note about a blip has no password", async () => {
  const t = await chat();
  serveLooks(t, "ok pg://app:hunter@db");
  await t.run("/loop 1ms --count 2 --confirm 2 --notify --fail-on 'pg.*' /run site");
  expect(t.notified()).toEqual([expect.stringContaining('--fail-on matched "pg://app:[masked]@db"')]);
  expect(t.notified().join()).not.toContain("hunter");
});

test.each(["--watch site", "/run site"])("with %s, the count outlasts leaving during a tick", async (args) => {
  const line = `/loop --bg 10s --confirm 3 --until 200 ${args}`;
  const t = await onFakeClock({ options: { stateDir: "state" } });
  const looks = [{ output: "200\n" }, { output: "200\n" }, { ms: 9 * SECOND }];
  fakeShell(t, () => looks.shift());
  await standingStill(t.run(line));
  await advance(25 * SECOND);
  await standingStill(t.session.dispose());
  vi.useRealTimers();
  const next = await chat([], { stateDir: "state", cwd: t.cwd });
  serveLooks(next, "200");
  await next.run(line);
  expect((await next.seen("loop_end")).reason).toBe("condition");
});

test("the count outlasts a crash", async () => {
  const line = "/loop --bg 10s --confirm 3 --notify --watch site";
  const t = await onFakeClock({ options: { stateDir: "state" } });
  serveLooks(t, "200 502 502");
  await standingStill(t.run(line));
  await advance(25 * SECOND);
  cpSync(`${t.cwd}/state`, `${t.cwd}/copy`, { recursive: true, filter: (path) => !path.endsWith(".lock") });
  const next = await chat([], { stateDir: "copy", cwd: t.cwd });
  serveLooks(next, "502");
  await standingStill(next.run(line));
  await advance(SECOND);
  expect(next.notified()).toEqual(["200 → 502"]);
});

test.each([
  ["outages are not flapping", "/run site", times(3, "502 502 200"), times(3, "count fail_on count")],
  ["a hang does not meet the condition", "--watch site", "502 502 hang 502", "count fail_on count fail_on"],
])("from cron, after a confirmed --fail-on, %s", async (_, args, looks, endings) => {
  const t = await chat([], { stateDir: "state" });
  const left = serveLooks(t, looks);
  while (left.length > 0) await t.run(`/loop 1s --count 1 --confirm 2 --fail-on 502 ${args}`);
  expect(t.of("loop_end").map(({ info }) => info.facts.ending.kind)).toEqual(wordsOf(endings));
  expect(t.notices()).not.toContain("flapping");
});

test("stopping a loop during a look is no blip", async () => {
  const t = await onFakeClock();
  const looks = [{ output: "200\n" }, { ms: 5 * SECOND }];
  fakeShell(t, () => looks.shift());
  await t.run("/loop --bg 10s --confirm 2 --watch site");
  await advance(11 * SECOND);
  await t.session.loops.stop();
  expect(t.of("iteration_end").at(-1).result).toBe("cancelled");
});

test("what a hung command printed must meet --fail-on as often as any other output", async () => {
  const t = await chat();
  await t.run("/loop 1ms --count 5 --timeout 300ms --confirm 2 --fail-on FATAL --watch 'echo FATAL; sleep 60'");
  expect(t.summary()).toMatch(/after 2\/5 .*--fail-on matched/);
});

test("the history has each blip in a row of its own, and no password", async () => {
  const t = await inOneRun("--confirm 3 --watch site", "200 200 502 pg://app:hunter@db 200 200");
  expect(t.session.loops.history(1).map(({ ticks, text }) => `${ticks} × ${text}`)).toEqual([
    "1 × 200",
    "1 × no change",
    "1 × not confirmed (1 of 3): 200 → 502",
    "1 × not confirmed (2 of 3): 200 → pg://app:[masked#e9a6]@db",
    "2 × no change",
  ]);
  expect(t.of("iteration_start")).toHaveLength(1);
});

test("blips never push news out of the history, which stays bounded", async () => {
  const t = await inOneRun("--confirm 2 --watch site", `200 ${times(120, "502 200")}`);
  const rows = t.session.loops.history(1);
  expect(rows.filter(({ quiet }) => !quiet).map(({ iteration }) => iteration)).toEqual([1, 7]);
  expect(rows.length).toBeLessThanOrEqual(4 + 2 * 50);
});

test("a question in the morning comes with the night's blips", async () => {
  const t = await fromCron("--confirm 3 --watch site", "200 502 200", [reply("A blip.")]);
  const morning = await chat([reply("A blip.")], { stateDir: `${t.cwd}/state`, cwd: t.cwd });
  await morning.run("/loops");
  await morning.run("what happened?");
  expect(morning.server.lastPrompt()).toMatch(/1 blip.*: 200 → 502/);
});

test("a self-paced loop speeds up on a blip, so that it confirms an outage soon", async () => {
  const t = await onFakeClock();
  serveLooks(t, "200 200 200 200 502 502 502");
  await t.run("/loop --bg 1s..1m --count 7 --confirm 3 --watch site");
  await advance(18 * SECOND);
  expect(t.starts).toEqual([0, 17 * SECOND]);
});

test.each(["--ignore-drift", "--ignore-noise"])("with %s, one odd look stays a blip", async (option) => {
  const moving = (count, from) => Array.from({ length: count }, (_, index) => `ok,load=${from + ((index * 7) % 9)}`);
  const steady = option === "--ignore-drift" ? moving : (count) => Array(count).fill("ok,load=20");
  const looks = [...steady(30, 20), "ok,load=9000", ...steady(9, 21), ...Array(3).fill("ok,load=9000")];
  const t = await inOneRun(`--confirm 3 ${option} --watch site`, looks.join(" "));
  const late = t.of("iteration_end").filter(({ iteration, quiet }) => iteration > 25 && !quiet);
  expect(late.map(({ iteration }) => iteration)).toEqual([43]);
});

test("from cron, a confirmed condition is notified of once, and ends each run while it holds", async () => {
  const t = await chat([], { stateDir: "state" });
  const left = serveLooks(t, `200 ${times(7, 502)}`);
  const statuses = [];
  while (left.length > 0)
    statuses.push((await t.run("/loop 1s --count 1 --confirm 2 --notify --fail-on 502 --watch site")).status);
  expect(statuses).toEqual(["done", "done", ...Array(6).fill("failed")]);
  expect(t.notified()).toEqual([expect.stringMatching(/^200 → 502 · Loop stopped/)]);
});

test("from cron, a confirmed judgement ends only one run", async () => {
  const t = await chat([callTool("loop_done", { reason: "up" }), reply("Up.")], { stateDir: "state" });
  const left = serveLooks(t, times(4, 200));
  while (left.length > 0) await t.run("/loop 1s --count 1 --confirm 2 --until-true up --watch site");
  expect(t.of("loop_end").map(({ info }) => info.facts.ending.kind)).toEqual(["count", "judged", "count", "count"]);
});

test.each([
  ["with another condition", "--count 1 --until 200", "--count 1 --until 2.."],
  ["after it has ended", "--count 2 --until 200", "--count 2 --until 200"],
])("a loop that starts again %s counts from the start", async (_, first, second) => {
  const t = await chat([], { stateDir: "state" });
  serveLooks(t, times(4, 200));
  await t.run(`/loop 1ms --confirm 2 ${first} --watch site`);
  const before = t.of("iteration_end").length;
  const { status } = await t.run(`/loop 1ms --confirm 2 ${second} --watch site`);
  expect([status, t.of("iteration_end").length - before]).toEqual(before === 1 ? ["failed", 1] : ["done", 2]);
});

test("--confirm 1 acts on every change", async () => {
  const t = await inOneRun("--confirm 1 --notify --watch site", "200 502 200");
  expect(t.notified()).toEqual(["200 → 502", "502 → 200"]);
});

test.each([
  ["1s --confirm 2 --follow 'tail -f log'", "--follow takes lines as they come, so it cannot be used with --confirm"],
  ["1s --confirm 2 --notify /run site", "--confirm has nothing to confirm"],
  ["1s --confirm 2 --notify-if down check", "--confirm has nothing to confirm"],
  ["1s --confirm 0 --watch site", '--confirm must be an integer between 1 and 100, got "0"'],
  ["1s --confirm --watch site", "--confirm needs a value"],
  ["1s --confirm 3 --count 3 --watch site", "--confirm 3 needs at least 4 iterations, and this loop has 3"],
  ["1s --confirm 11 --until green check", "--confirm 11 needs at least 11 iterations, and this loop has 10"],
  ["--at 'in 1 minute' --confirm 2 --until-ok /run site", "and this loop has 1;"],
])("/loop %s is refused", async (args, problem) => {
  const t = await chat();
  expect(await t.run(`/loop ${args}`)).toMatchObject({ cause: "usage", error: expect.stringContaining(problem) });
});

test("a loop says what it confirms, and /loop save keeps that", async () => {
  const t = await chat();
  await t.run("/loop --bg 1h --confirm 3 --watch true");
  await t.run("/loop save team.loops");
  expect(t.texts("loop_start")[0]).toContain("Acts only on what lasts 3 iterations in a row");
  expect(t.read("team.loops")).toContain("--watch true --confirm 3");
});

test("a loop that ends while its command mostly hangs has failed", async () => {
  const t = await chat();
  serveLooks(t, "200 502 hang 502 hang 502");
  const outcome = await t.run("/loop 1ms --count 6 --confirm 2 --keep-going --watch site");
  expect(outcome).toMatchObject({ status: "failed", cause: "timeout" });
});

test("a loop that ends on a blip says so", async () => {
  const t = await chat();
  serveLooks(t, "200 200 502 502");
  await t.run("/loop 1ms --count 4 --confirm 3 --notify --watch site");
  expect(t.summary()).toContain("not confirmed (2 of 3): 200 → 502");
  expect(t.notified()).toEqual([expect.stringMatching(/^not confirmed \(2 of 3\): 200 → 502 · Loop finished/)]);
});

test("once a hang is confirmed, each further one is a failure", async () => {
  const t = await inOneRun("--confirm 2 --keep-going --watch site", "200 hang hang hang hang");
  expect(t.of("iteration_end").map(({ result }) => result)).toEqual(["ran", "skipped", "failed", "failed", "failed"]);
});

test("from cron, a judgement does not count for another --until-true", async () => {
  const t = await chat([callTool("loop_done", { reason: "up" }), reply("Up.")], { stateDir: "state" });
  serveLooks(t, "200 200");
  for (const claim of ["up", "down"])
    await t.run(`/loop 1s --count 1 --confirm 2 --until-true ${claim} --watch site how?`);
  expect(t.of("loop_end").map(({ info }) => info.facts.ending.kind)).toEqual(["count", "count"]);
});

test.each(["READY READY down", "down READY READY down"])(
  "after %s and a kill, one more READY does not pass --confirm 3",
  async (looks) => {
    const line = "/loop 1ms --for 1h --confirm 3 --until READY --watch site";
    const killed = await chat([], { stateDir: "state" });
    const left = serveLooks(killed, looks);
    killed.on("iteration_end", () => {
      if (left.length > 0) return;
      cpSync(`${killed.cwd}/state`, `${killed.cwd}/at-kill`, {
        recursive: true,
        filter: (path) => !/lock$/.test(path),
      });
      killed.session.loops.stop();
    });
    await killed.run(line);

    const t = await chat([], { cwd: killed.cwd, stateDir: "at-kill" });
    const next = serveLooks(t, "READY READY READY READY");
    await t.run(line);
    expect([t.of("loop_end")[0].reason, next.length]).toEqual(["condition", 1]);
  },
);

test("a flapping message leaves out an answer, which speaks of one side only", async () => {
  const t = await inOneRun("--confirm 3 --notify --watch site up?", `200 ${times(3, "502 200")}`, [reply("It is up.")]);
  expect(t.notified()).toEqual([FLAPS]);
});
