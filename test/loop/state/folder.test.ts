import { cpSync, readdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readState } from "../../../src/loop/state/folder.ts";
import { advance, DAY, fakeShell, MINUTE, onFakeClock, SECOND, standingStill } from "../../support/clock.ts";
import { program } from "../../support/program.ts";
import { refuse } from "../../support/server.ts";
import { chat, withoutHeads } from "../../support/session.ts";

const PAGE = `${"words that never change ".repeat(90)}\n`.repeat(100);

async function withState(handlers = []) {
  const t = await onFakeClock({ handlers, options: { stateDir: "state" } });
  const dir = join(t.cwd, "state");
  const files = (ending = "") =>
    readdirSync(dir)
      .filter((name) => name.endsWith(ending))
      .map((name) => join(dir, name));
  return { ...t, dir, files, saved: () => readState(files(".json")[0]).saved };
}

/** Lets `seconds` pass, and adds up the sizes of the files that were replaced in each. */
async function bytesWritten(t, seconds, eachSecond = () => {}) {
  const versionOf = (path) => `${path} ${statSync(path).ino} ${statSync(path).mtimeMs}`;
  const known = new Set(t.files().map(versionOf));
  let bytes = 0;
  for (let second = 0; second < seconds; second++) {
    eachSecond();
    await advance(SECOND);
    for (const path of t.files().filter((file) => !known.has(versionOf(file)))) {
      bytes += statSync(path).size;
      known.add(versionOf(path));
    }
  }
  return bytes;
}

test.each([
  ["", () => PAGE],
  ["--ignore-noise", () => `${new Date().toISOString()}\n${PAGE}`],
])("a quiet watch %s of 200 KB saves its ticks, and not its output again", async (option, output) => {
  const t = await withState();
  fakeShell(t, () => ({ output: output() }));
  await t.run(`/loop --bg 1s ${option} --watch page`);
  await advance(1);
  await standingStill(t.seen("iteration_end"));
  expect(await bytesWritten(t, 60)).toBeLessThan(60_000);
  const { run, history } = t.saved();
  expect(run.tally.skipped).toBeGreaterThan(57);
  expect(history).toMatchObject([{ iteration: 1 }, { iteration: 2, ticks: run.tally.skipped }]);
});

test("what a filter has learned is saved every ten minutes", async () => {
  const t = await withState();
  fakeShell(t, () => ({ output: `${new Date().toISOString()}\n` }));
  await t.run("/loop --bg 1m --ignore-noise --watch date");
  await advance(12 * MINUTE);
  expect(Date.now() - t.saved().observed.watched[0].last.to).toBeLessThan(10 * MINUTE);
});

test("a watch whose looks keep failing saves its rows, and seldom its output", async () => {
  const t = await withState();
  const site = { output: PAGE };
  fakeShell(t, () => site);
  await t.run("/loop --bg 1s --timeout 100ms --keep-going --watch page");
  await advance(1);
  await standingStill(t.seen("iteration_end"));
  site.ms = MINUTE;
  expect(await bytesWritten(t, 60)).toBeLessThan(2_000_000);
  expect(t.saved().history).toHaveLength(60);
  expect(t.files(".progress").map((path) => statSync(path).size < 10_000)).toEqual([true]);
});

test("a stream's repeats are not saved each time, and its new lines are", async () => {
  const t = await withState();
  t.ctx.session.children.run = (_, { onOutput }) => {
    t.print = onOutput;
    return new Promise(() => {});
  };
  await t.run("/loop --bg 1h --ignore-noise --follow log");
  t.print(`${PAGE}GET /a 200\n`);
  await advance(2 * SECOND);
  expect(await bytesWritten(t, 60, () => t.print("GET /a 200\n"))).toBeLessThan(12_000);
  t.print("FATAL no disk\n");
  await advance(SECOND);
  expect(t.saved().observed.followed.lines.at(-1).text).toBe("FATAL no disk\n");
});

test("a progress file that is damaged, or that belongs to an earlier state, is ignored", async () => {
  const t = await withState();
  const site = { output: "up\n" };
  fakeShell(t, () => site);
  await t.run("/loop --bg 1s --watch site");
  await advance(5 * SECOND);
  const [path] = t.files(".progress");
  cpSync(path, join(t.cwd, "earlier"));
  site.output = "down\n";
  await advance(SECOND);
  for (const text of [t.read("earlier"), "{"]) {
    t.write(path.slice(t.cwd.length), text);
    expect(t.saved().run.tally.ran).toBe(2);
  }
});

const WATCH = "/loop --bg 1s --watch site";

test.each([
  ["its lock", (t) => t.files(".lock")[0]],
  ["its folder", (t) => t.dir],
])("a loop that loses %s takes it again, saves all that it knows, and keeps a twin out", async (_, pathOf) => {
  const t = await withState();
  fakeShell(t, () => ({ output: "up\n" }));
  await t.run(WATCH);
  await advance(3 * SECOND);
  rmSync(pathOf(t), { recursive: true });
  expect((await standingStill(t.run(WATCH))).error).toContain("already running");
  await advance(3 * SECOND);
  expect(t.files(".lock")).toHaveLength(1);
  expect(t.saved()).toMatchObject({ observed: { watched: [{ told: { text: "up\n" } }] }, run: { tally: { ran: 1 } } });
  expect(t.notices()).not.toContain("cannot save");
});

test.each(["running", "paused"])(
  "a %s loop whose lock another process has taken stops, and saves no more",
  async (state) => {
    const t = await withState();
    await t.run("/loop --bg 1h --notify /status");
    await advance(SECOND);
    if (state === "paused") await standingStill(t.run("/loop pause"));
    const [own] = t.files(".lock");
    const before = t.saved();
    const foreign = own.replace(/\.\w+(?=-\d+-\d+\.lock)/, ".00000000");
    renameSync(own, foreign);
    utimesSync(foreign, new Date(), new Date());
    await advance(11 * SECOND);
    expect(t.of("loop_end")).toMatchObject([
      { reason: "error", text: expect.stringContaining("now runs in a process on") },
    ]);
    expect(t.notified()).toHaveLength(1);
    expect([t.files(".lock"), t.saved()]).toEqual([[foreign], before]);
  },
);

/** Runs a file of `line` and a loop that lasts, until the first has ended. Then it ends the program with `signal`. */
async function serveUntilEnd(p, line, signal) {
  p.write("loops", `${line}\n/loop 1h /status\n`);
  const args = ["--json", "--state", "state", "--notify-command", "cat >> told", "/loop load loops"];
  const { child, seen, ended } = p.start(args);
  await expect.poll(() => seen.stdout).toMatch(/"loop_end".*\n/);
  const states = () => readdirSync(join(p.cwd, "state")).filter((name) => name.endsWith(".json"));
  const isSettled = ({ run, undelivered }) => run.ending && undelivered.length === 0;
  const locks = () => readdirSync(join(p.cwd, "state")).filter((name) => name.endsWith(".lock"));
  await expect.poll(() => states().some((name) => isSettled(JSON.parse(p.read(`state/${name}`))))).toBe(true);
  await expect.poll(() => states().length === 2 && locks().length === 1).toBe(true);
  child.kill(signal);
  await ended;
  return JSON.parse(/.*"loop_end".*/.exec(seen.stdout)[0]);
}

test("after a kill, a loop that had ended stays ended; after a clean exit, or with another line, it starts afresh", async () => {
  const p = await program();
  const line = "/loop 1ms --count 3 --notify hello";
  const asked = [];
  for (const [given, signal] of [
    [line, "SIGKILL"],
    [line, "SIGKILL"],
    [line, "SIGTERM"],
    [line, "SIGKILL"],
    [line.replace("3", "2"), "SIGTERM"],
  ]) {
    expect(await serveUntilEnd(p, given, signal)).toMatchObject({ reason: "count", outcome: { status: "done" } });
    asked.push(p.server.requests.length);
  }
  expect(asked).toEqual([3, 3, 3, 6, 8]);
  expect(withoutHeads(p.read("told")).match(/finished after 3/g)).toHaveLength(1);
  expect(readdirSync(join(p.cwd, "state")).filter((name) => !name.endsWith(".json"))).toEqual([]);
});

test.each([
  ["/loop 1ms --count 1 --notify hello", "endpoint"],
  ["/loop 1ms --notify --fail-on FATAL --follow 'echo FATAL | tee -a started'", "fail_on"],
])("%s, which stays ended, gives the same failure and runs nothing", async (line, cause) => {
  const p = await program([refuse(400, {})]);
  p.write("started", "");
  for (const signal of ["SIGKILL", "SIGTERM"]) {
    expect((await serveUntilEnd(p, line, signal)).outcome).toMatchObject({ status: "failed", cause });
  }
  expect(p.server.requests.length + p.read("started").split("\n").length - 1).toBe(1);
  expect(withoutHeads(p.read("told")).trimEnd().split("\n")).toHaveLength(1);
});

test("a loop that ended in a process that still runs starts afresh in another", async () => {
  const p = await program();
  const line = "/loop 1ms --count 2 hello";
  p.write("loops", `${line}\n/loop 1h /status\n`);
  const { child, ended } = p.start(["--state", "state", "/loop load loops"]);
  const count = (suffix) => readdirSync(join(p.cwd, "state")).filter((name) => name.endsWith(suffix)).length;
  await expect.poll(() => [count(".ended"), count(".lock")]).toEqual([1, 1]);
  p.write("one", `${line}\n`);
  await p.run(["--state", "state", "/loop load one"]);
  child.kill();
  await ended;
  expect(p.server.requests).toHaveLength(4);
});

test("a watch of one look, as cron starts it, looks again after a kill", async () => {
  const p = await program();
  for (const site of ["up", "DOWN"]) {
    p.write("site", `${site}\n`);
    await serveUntilEnd(p, "/loop 1m --count 1 --watch 'cat site' --notify", "SIGKILL");
  }
  expect(withoutHeads(p.read("told"))).toBe("up → DOWN\n");
});

/** Asks a question beside a folder of states, each of which is the fixture with what `changes` gives for it. */
async function askInTheMorning(...changes) {
  const t = await chat([], { stateDir: "state" });
  const state = JSON.parse(readFileSync("test/fixtures/state-v2.json", "utf8"));
  for (const [number, change] of changes.entries()) {
    t.write(`state/${`${number}`.padStart(16, "0")}.json`, JSON.stringify({ ...state, ...change(state) }));
  }
  await t.run("what happened?");
  return { prompt: t.server.lastPrompt(), notices: t.notices() };
}

/** A history of `count` long rows, a minute apart, that ends `ageMs` ago. */
const busy =
  (count, ageMs = 0, firstNumber = 1) =>
  ({ history: [row] }) => ({
    journal: undefined,
    history: Array.from({ length: count }, (_, index) => {
      const at = new Date(Date.now() - ageMs - (count - index) * MINUTE).toISOString();
      const answer = `answer ${index + 1}. ${"More words. ".repeat(300)}`;
      return { ...row, iteration: firstNumber + index, at, lastAt: at, answer, text: answer.slice(0, 200) };
    }),
  });

test("loops that died long ago are only counted, so that the first prompt has room for those that ran", async () => {
  const { prompt, notices } = await askInTheMorning(...Array(500).fill(busy(1, 1000 * DAY)), busy(30));
  expect(prompt.length).toBeLessThan(33_000);
  expect(prompt.match(/^=> answer/gm)).toHaveLength(33);
  expect(prompt).toContain("497 more loop(s) are left out");
  expect(notices).toContain("not all of it fits");
});

test("rows that do not fit whole get a line each", async () => {
  const { prompt } = await askInTheMorning(...Array(4).fill(busy(100)));
  expect([prompt.length < 33_000, prompt.match(/\] answer \d+/g).length]).toEqual([true, 400]);
});

test("a busier night keeps its start and its end, and says what is left out", async () => {
  const { prompt, notices } = await askInTheMorning(...Array(8).fill(busy(100, 0, 41)));
  expect(prompt.length).toBeLessThan(34_000);
  expect(prompt).toMatch(
    /40 iteration\(s\) before .* no longer.*answer 1\..*\d+ iteration\(s\) from .* are left out.*answer 100\./s,
  );
  expect(notices).toContain("not all of it fits");
});

test("space that quiet loops do not use goes to a busy one", async () => {
  const quiet = (state) => ({ ...busy(1)(state), history: [{ ...busy(1)(state).history[0], answer: "answer" }] });
  const { prompt } = await askInTheMorning(busy(100), ...Array(7).fill(quiet));
  expect(prompt.match(/^=> answer/gm)).toHaveLength(107);
});

test("every outage of the night goes in, with its start and its length, however busy the loops were", async () => {
  const timeOf = (minutesAgo) => new Date(Date.now() - minutesAgo * MINUTE).toISOString();
  const outageAt = (ago) => ({
    since: timeOf(ago),
    until: timeOf(ago - 3),
    reason: "502 ".repeat(25),
    hasOutput: true,
  });
  const all = [outageAt(2000), ...Array.from({ length: 60 }, (_, at) => outageAt(600 - 5 * at))];
  const outages = { all: [...all, { ...outageAt(14), until: undefined }], isPassedOn: true };
  const withOutages = (state) => ({ ...busy(100)(state), v: 4, observed: { outages } });
  const { prompt } = await askInTheMorning(...Array(8).fill(withOutages));
  expect(prompt.match(/\d\] FAILING for 3m: 502/g)).toHaveLength(8 * 60);
  expect([prompt.match(/FAILING for 13m or/g).length, prompt.length < 35_000]).toEqual([8, true]);
});

test("sixty busy loops stay within the bound too", async () => {
  const { prompt } = await askInTheMorning(...Array(60).fill(busy(100)));
  expect(prompt.length).toBeLessThan(36_000);
  expect(prompt).toContain("10 more loop(s)");
});

test("a quiet night is not reported as cut, and unanswered news goes with the prompt", async () => {
  const { prompt, notices } = await askInTheMorning((state) => ({ ...busy(3)(state), journal: state.journal }));
  expect(prompt).toMatch(/not yet answered\n.*\+status 502/s);
  expect(notices).not.toContain("not all");
});
