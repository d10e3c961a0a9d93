import { mkdirSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { parseLoopArgs } from "../../../src/loop/parse/line.ts";
import { keyOf, readState } from "../../../src/loop/state/folder.ts";
import { upgrade } from "../../../src/loop/state/upgrade.ts";
import { advance, MINUTE, useFakeClock } from "../../support/clock.ts";
import { program } from "../../support/program.ts";
import { callTool, hang, refuse, reply } from "../../support/server.ts";
import { chat, SAVED_AS, workspace } from "../../support/session.ts";

/** One folder, in which sessions come and go. */
function place() {
  const folder = workspace();
  const dir = join(folder.cwd, "state");
  const open = (handlers = [], options = {}) => chat(handlers, { cwd: folder.cwd, stateDir: "state", ...options });
  const file = () =>
    join(
      dir,
      readdirSync(dir).find((name) => name.endsWith(".json")),
    );
  const once = async (line, ...rest) => {
    const t = await open(...rest);
    const outcome = await t.run(line);
    await t.session.dispose();
    return { ...t, outcome, asked: t.server.requests.length, notified: t.notified() };
  };
  return { ...folder, dir, open, once, file, saved: () => JSON.parse(readFileSync(file(), "utf8")) };
}

const CRON = "/loop 1m --count 1 --watch 'cat site' --notify what changed?";

test("from cron, a run is free and silent unless something has changed", async () => {
  const p = place();
  const runs = [];
  for (const [site, line] of [["200"], ["200"], ["502"], ["502", CRON.replace("1m", "5m --budget 9k")]]) {
    p.write("site", `${site}\n`);
    runs.push(await p.once(line ?? CRON, [reply(`It is ${site}.`)]));
  }
  expect(runs.map(({ asked, notified }) => ({ asked, notified }))).toEqual([
    { asked: 1, notified: [] },
    { asked: 0, notified: [] },
    { asked: 1, notified: ["200 → 502. It is 502."] },
    { asked: 0, notified: [] },
  ]);
  expect(runs[2].server.lastPrompt()).toMatch(/previous answer.*It is 200.*-200\n\+502/s);
  expect(readdirSync(p.dir)).toHaveLength(1);
  expect({ file: statSync(p.file()).mode & 0o777, folder: statSync(p.dir).mode & 0o777 }).toEqual({
    file: 0o600,
    folder: 0o700,
  });
});

test("an answer is saved as its tick ends, so that a kill does not have it paid for again", async () => {
  const p = place();
  const t = await p.open([reply("It is up.")]);
  await t.run("/loop --bg 1h --watch 'echo up' how is it?");
  await t.seen("iteration_end");
  await new Promise(setImmediate);
  expect(p.saved().lastAnswer.text).toBe("It is up.");
});

test("another prompt, command or folder is another loop", async () => {
  const p = place();
  p.write("site", "up");
  for (const line of [CRON, `${CRON}!`, CRON.replace("cat", "head")]) await p.once(line);
  await p.once(CRON, [], { cwd: p.home, stateDir: p.dir });
  expect(readdirSync(p.dir)).toHaveLength(4);
});

test("a change that the model failed on is still a change at the next start, and the failure is notified", async () => {
  const p = place();
  p.write("site", "200\n");
  await p.once(CRON);
  p.write("site", "502\n");
  expect((await p.once(CRON, [refuse(400, {})])).notified).toEqual(["200 → 502", expect.stringContaining("no answer")]);
  expect((await p.once(CRON)).server.lastPrompt()).toContain("+502");
});

test("under --keep-going, failures over several starts are notified once, and the model gets what it missed", async () => {
  const p = place();
  const line = CRON.replace("--notify", "--notify --keep-going");
  const runs = [];
  for (const [site, handler] of [["200"], ["502", refuse(400, {})], ["502", refuse(400, {})], ["502"], ["502"]]) {
    p.write("site", `${site}\n`);
    runs.push(await p.once(line, [handler ?? reply("Seen.")]));
  }
  expect(runs.map(({ notified }) => notified)).toEqual([
    [],
    ["200 → 502", expect.stringContaining("the model gave no answer")],
    [],
    ["the model answers again · Seen."],
    [],
  ]);
  expect(runs[3].server.lastPrompt()).toContain("+502");
});

test("a condition that keeps holding sets the result at each start, but calls the model and notifies once", async () => {
  const p = place();
  p.write("site", "FATAL\n");
  const line = CRON.replace("--notify", "--notify --fail-on FATAL");
  const runs = [await p.once(line), await p.once(line)];
  expect(runs.map(({ outcome, asked, notified }) => [outcome.cause, asked, notified.length])).toEqual([
    ["fail_on", 1, 1],
    ["fail_on", 0, 0],
  ]);
});

test("a start that had news notifies of its end, and a quiet one does not", async () => {
  const p = place();
  const line = "/loop 1ms --count 2 --changes --notify /run echo same";
  expect([(await p.once(line)).notified.length, (await p.once(line)).notified.length]).toEqual([1, 0]);
});

test("what --ignore-drift has learned carries over from run to run", async () => {
  const p = place();
  const shown = [];
  for (const [at, queue] of [200, 215, 190, 208, 222, 196, 204, 5012].entries()) {
    p.write("site", `{"queue": ${queue}, "done": ${9000 + 50 * at}, "price": 49.99}\n`);
    shown.push((await p.once("/loop 1m --count 1 --watch 'cat site' --ignore-drift")).texts("message").join(""));
  }
  expect(shown.map(Boolean)).toEqual([false, true, true, false, false, false, false, true]);
  expect(shown.at(-1)).toContain("was 190-222, now 5,012");
});

test("--ignore-noise knows how long it was down, and what it saw last", async () => {
  const p = place();
  const shown = [];
  vi.useFakeTimers({ toFake: ["Date"] });
  for (const age of ["5m", "15m", "25m", "16m"]) {
    p.write("site", `web Running ${age}\n`);
    shown.push((await p.once("/loop 1m --count 1 --watch 'cat site' --ignore-noise")).texts("message").length);
    vi.setSystemTime(Date.now() + 10 * MINUTE);
  }
  expect(shown).toEqual([0, 0, 0, 1]);
});

test("a stream's kinds and its waiting lines are remembered", async () => {
  const p = place();
  const line = "/loop 1ms --count 1 --follow 'cat log' --ignore-noise what happened?";
  p.write("log", "GET /a 200\n");
  await p.once(line);
  p.write("log", "GET /b 200\nFATAL no disk\n");
  await p.once(line, [refuse(400, {})]);
  p.write("log", "GET /c 200\n");
  const { server } = await p.once(line);
  expect(server.lastPrompt()).toMatch(/new lines[^\n]*\nFATAL no disk\n<\/data>/);
});

test("a loop that was cut off goes on with what was left of its count, and one that had ended starts afresh", async () => {
  const p = place();
  const first = await p.open();
  await first.run("/loop --bg 1h --count 3 hello");
  await first.seen("iteration_end");
  await first.session.dispose();
  const line = "/loop 1ms --count 3 hello";
  expect([(await p.once(line)).asked, (await p.once(line)).asked]).toEqual([2, 3]);

  const stopped = await p.open();
  await stopped.run("/loop --bg 1h --count 3 hello");
  await stopped.seen("iteration_end");
  await stopped.run("/loop stop");
  expect((await p.once(line)).asked).toBe(3);
  expect((await p.once("/loops")).outcome.text).toMatch(/#1 remembered, ended · 10 done.* 1,100 tokens/);
});

test("a loop that was cut off goes on with what was left of its time", async () => {
  const p = place();
  const [first, second] = [await p.open(), await p.open()];
  useFakeClock();
  await first.run("/loop --bg 7m --for 1h /status");
  await advance(40 * MINUTE);
  await first.session.dispose();
  await advance(300 * MINUTE);
  await second.run("/loop --bg 7m --for 1h /status");
  await advance(60 * MINUTE);
  expect(second.of("iteration_end")).toHaveLength(3);
  expect(second.of("loop_end")).toMatchObject([{ reason: "time" }]);
});

test.each([
  ["--budget 1k", "budget"],
  ["--count 3", "count"],
])("a service that is killed in each request cannot spend past %s", async (limit, reason) => {
  const p = await program([hang()]);
  const args = ["--json", "--state", "state", `/loop 1ms ${limit} hello`];
  for (let starts = 0; starts < 2; starts++) {
    const { child, ended } = p.start(args);
    await expect.poll(() => p.server.requests.length).toBe(starts + 1);
    child.kill("SIGKILL");
    await ended;
  }
  const healthy = await program([reply("ok", { prompt_tokens: 300, completion_tokens: 10 })]);
  const { stdout } = await p.run(["--base-url", healthy.server.url, ...args]);
  expect(stdout).toContain(`"reason":"${reason}"`);
  expect(healthy.server.requests.length).toBeLessThanOrEqual(1);
});

test("the last call that the cap allows is not made twice", async () => {
  const p = place();
  await p.once("/loop 1ms --count 1 hello");
  const saved = p.saved();
  const run = {
    ...saved.run,
    usage: { ...saved.run.usage, requests: 99 },
    inFlight: saved.run.usage,
    ending: undefined,
  };
  writeFileSync(p.file(), JSON.stringify({ ...saved, run }));
  const t = await p.once("/loop 1ms --for 1h hello");
  expect({ asked: t.asked, ends: t.of("loop_end") }).toMatchObject({ asked: 0, ends: [{ reason: "model_cap" }] });
});

test("beside a running service, a second start is refused, and its loops can be read and asked about", async () => {
  const p = await program([reply("It was fine."), reply("It broke."), reply("Summary.")]);
  p.write("site", "200\n");
  p.write("team.loops", "/loop 1h /status\n/loop 20ms --watch 'cat site' what changed?\n");
  const service = p.start(["--state", "state", "/loop 20ms --watch 'cat site' what changed?"]);
  await expect.poll(() => service.seen.stdout).toContain("fine");
  p.write("site", "502\n");
  const beside = (line) => p.run(["--state", "state", line]);
  await expect
    .poll(async () => (await beside("/loops")).stdout)
    .toMatch(/#1 running in another.*\n.*cat site.*It broke/);

  const holder = `already running, in process ${service.child.pid}`;
  expect(await beside("/loop 1m --watch 'cat site' what changed?")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(holder),
  });
  expect(await beside("/loop load team.loops")).toMatchObject({
    stdout: "",
    stderr: expect.stringMatching(/line 2: .*already running.*\nNo loop/),
  });
  const { stdout } = await beside("/loop status 1");
  const [, number] = /(\d+) .*ran .*It broke/.exec(stdout);
  expect((await beside(`/loop status 1 ${number}`)).stdout).toContain("+502");
  expect((await beside("/loop stop 1")).stderr).toContain("only remembered");
  await beside("what happened overnight?");
  expect(p.server.lastPrompt()).toMatch(/cat site.*\+502\n=> It broke.*still running.*overnight\?/s);

  service.child.kill("SIGKILL");
  await service.ended;
  expect((await beside("/loops")).stdout).toContain("cut off");
  expect(await beside("/loop 1m --count 1 --watch 'cat site' what changed?")).toMatchObject({ status: 0 });
});

test("the saved news goes with one typed prompt and with no loop's, and leaves out loops with --context fresh", async () => {
  const p = place();
  await p.once("/loop 1ms --count 1 /run echo public");
  await p.once("/loop 1ms --count 1 --context fresh --watch 'echo private' go");
  const t = await p.open();
  for (const line of ["/loop 1ms --count 1 --context fresh hello", "one", "two"]) await t.run(line);
  const prompts = t.server.requests.map(({ messages }) => messages.at(-1).content);
  expect(prompts.map((prompt) => prompt.match(/public|private/)?.[0])).toEqual([undefined, "public", undefined]);
});

test("the same loop twice is refused, in one session or one file", async () => {
  const t = await place().open();
  await t.run("/loop --bg 1h /status");
  expect((await t.run("/loop --bg 2h /status")).error).toMatch(
    /already running.*\n.*same name, folder, commands and prompt/,
  );
  writeFileSync(join(t.ctx.session.settings.cwd, "two"), "/loop 1h /git status\n/loop 2h /git status\n");
  expect(await t.run("/loop load two")).toMatchObject({ error: expect.stringContaining("line 2: an earlier line") });
  expect(t.session.loops.list()).toHaveLength(1);
});

test("another machine's lock holds while it is refreshed, and a dead process's does not, even if its id is reused", async () => {
  const p = place();
  const t = await p.open();
  await t.run("/loop --bg 1h /status");
  const own = readdirSync(p.dir).find((name) => name.endsWith(".lock"));
  await t.session.dispose();
  const line = "/loop 1h --count 1 /status";
  const foreign = join(p.dir, own.replace(/\.\w+-/, ".00000000-"));
  writeFileSync(foreign, "");
  const beside = await p.open();
  beside.on("notice", () => utimesSync(foreign, 0, Date.now() / 1000 - 1));
  expect((await beside.run(line)).error).toContain("another machine");
  utimesSync(foreign, 0, Date.now() / 1000 - 29.5);
  writeFileSync(join(p.dir, own.replace(/-\d+\.lock/, "-1.lock")), "");
  expect((await p.once(line)).outcome.status).toBe("done");
  expect(readdirSync(p.dir)).toHaveLength(1);
});

test.each([
  ["cut short", (text) => text.slice(0, 200), "is damaged"],
  ["empty", () => "", "is damaged"],
  ["of another shape", (text) => text.replace('"history":[', '"history":[7,'), "is damaged"],
  ["of a newer version", (text) => text.replace(/"v":\d+/, '"v":99'), "newer version"],
])("a file that is %s is set aside with a warning, each time", async (_, spoil, words) => {
  const p = place();
  p.write("site", "200\n");
  await p.once(CRON);
  const spoiled = spoil(readFileSync(p.file(), "utf8"));
  for (const number of [1, 2]) {
    writeFileSync(p.file(), spoiled);
    expect((await p.once("/loops")).notices()).toContain(words);
    const t = await p.once(CRON);
    expect({ asked: t.asked, notices: t.notices() }).toEqual({ asked: 1, notices: expect.stringContaining(words) });
    expect(readFileSync(`${p.file()}.aside-${number}`, "utf8")).toBe(spoiled);
  }
});

test("a write that the disk cuts short is one warning, leaves the old state, and the loop goes on", async () => {
  const p = await program();
  const args = (count) => ["--state", "state", `/loop 1ms --count ${count} --watch 'cat site' what changed?`];
  p.write("site", "200\n");
  await p.run(args(1));
  const [name] = readdirSync(join(p.cwd, "state"));

  p.write("site", "502\n".repeat(2000));
  const { status, stdout, stderr } = await p.runOnFullDisk(args(3));
  expect(status).toBe(1);
  expect(stderr.match(/cannot save.*file too large/g)).toHaveLength(1);
  expect(stdout).toContain("finished after 3/3");
  expect(readdirSync(join(p.cwd, "state"))).toEqual([name]);
  expect(JSON.parse(p.read(`state/${name}`)).observed.watched[0].told.text).toBe("200\n");
});

const named = (name) => CRON.replace("--notify", `--notify ${name ? `--name ${name}` : ""}`);

/** Runs the same watch from cron under each of `runs`, a name and what the site shows to it. */
async function underNames(p, runs) {
  const seen = [];
  for (const [name, site] of runs) {
    p.write("site", `${site}\n`);
    const { asked, notified } = await p.once(named(name));
    seen.push(notified[0] ?? (asked ? "first look" : "no change"));
  }
  return seen;
}

test("two names are two loops, and no name is a third", async () => {
  const round = [
    ["shop", 200],
    ["blog", 502],
    ["", 404],
  ];
  const seen = await underNames(place(), [...round, ...round]);
  expect(seen).toEqual([...Array(3).fill("first look"), ...Array(3).fill("no change")]);
});

test("a state with no name is adopted by the first name, and is then found by that name alone", async () => {
  const runs = [
    ["", 200],
    ["shop", 502],
    ["blog", 200],
    ["", 404],
    ["shop", 502],
    ["blog", 200],
    ["", 404],
  ];
  const seen = await underNames(place(), runs);
  expect(seen).toEqual(["first look", "200 → 502. Hello.", "first look", "first look", ...Array(3).fill("no change")]);
});

test("two names that start at the same moment do not both adopt a state", async () => {
  const p = place();
  await underNames(p, [["", 200]]);
  const t = await p.open();
  const outcomes = await Promise.all(["shop", "blog"].map((name) => t.run(named(name))));
  expect([outcomes.map(({ status }) => status), t.server.requests.length]).toEqual([["done", "done"], 1]);
});

test("a file of loops can hold one watch under several names, beside one that runs with no name", async () => {
  const p = place();
  const t = await p.open();
  p.write("loops", ["", "--name shop", "--name blog"].map((name) => `/loop 1h ${name} --watch true\n`).join(""));
  expect(await t.run("/loop load loops")).toMatchObject({ status: "done" });
  await t.seen("iteration_end", 3);
  await t.session.dispose();
  expect(readdirSync(p.dir)).toHaveLength(3);
});

test("a follow of version 2 gives the model the lines that had been shown, and does not show them again", async () => {
  const p = place();
  const text = readFileSync("test/fixtures/state-v2-follow.json", "utf8");
  const { line } = JSON.parse(text);
  p.write(`state/${keyOf(p.cwd, parseLoopArgs(line.replace("/loop ", "")))}.json`, text);
  p.write("log", "");
  const t = await p.open([refuse(400, {}), reply("ok")]);
  await t.run(line.replace("--follow", "--bg --follow").replace("1h", "1ms"));
  await t.server.received(2);
  expect([t.server.lastPrompt(), t.texts("output")]).toEqual([expect.stringContaining("one\ntwo\n"), ["two\n"]]);
});

test("a folder that cannot be made is an error", async () => {
  const p = place();
  p.write("state", "a file");
  expect((await p.once(CRON)).outcome.error).toContain("cannot keep state in");
});

test("the file never holds the key, and stays small", async () => {
  const p = place();
  const apiKey = "sk-test-1234567890";
  await p.once(`/loop 1ms --count 100 /run echo ${apiKey}; head -c 50000 /dev/urandom | base64`, [], { apiKey });
  const text = readFileSync(p.file(), "utf8");
  expect({ hasKey: text.includes(apiKey), isSmall: text.length < 2 ** 20 }).toEqual({ hasKey: false, isSmall: true });
});

test.each(["UTF-8", "BOM", "CRLF", "UTF-16LE"])("a file of version 1, saved as %s, opens whole", async (encoding) => {
  const p = place();
  const text = readFileSync("test/fixtures/state-v1.json", "utf8");
  const { line } = JSON.parse(text);
  const spec = parseLoopArgs(line.replace("/loop ", ""));
  expect(keyOf("/srv/shop", spec)).toBe("513784d548b99e93");
  mkdirSync(p.dir);
  writeFileSync(join(p.dir, `${keyOf(p.cwd, spec)}.json`), SAVED_AS[encoding](text));
  p.write("site", "status 502\nqueue 5012\n");
  const t = await p.once(line.replace("--count 9", "--count 8").replace("--bg 1h", "1ms"));
  expect(t.server.lastPrompt()).toMatch(/All is well.*\+status 502.*was 190-222, now 5,012/s);
  expect(t.of("loop_end")[0].info).toMatchObject({ usage: { requests: 4 }, ran: 4, failed: 1, skipped: 3 });
  expect(t.session.loops.history(1)[0]).toMatchObject({ iteration: 1, answer: "All is well." });
  expect(t.notified[0]).toBe("Loop 1: -status 200 +status 502");
});

test("notifications that version 1 joined with line breaks are single lines again", () => {
  expect(upgrade({ v: 1, undelivered: ["down\nup", "down"] }).undelivered).toEqual(["down", "up", "down"]);
});

test("a file of version 2 opens whole, with the news and the notification that waited in it", async () => {
  const p = place();
  const text = readFileSync("test/fixtures/state-v2.json", "utf8");
  const { line } = JSON.parse(text);
  p.write(`state/${keyOf(p.cwd, parseLoopArgs(line.replace("/loop ", "")))}.json`, text);
  p.write("site", "status 200\n");
  const t = await p.once(line.replace("--count 9", "--count 4").replace("--bg ", ""), [reply("It is back.")]);
  expect(t.server.lastPrompt()).toMatch(/previous answer.*\+status 502.*\+status 200/s);
  expect(t.notified.slice(0, 2)).toEqual(["Loop 1: It is slow.", "status 429 → status 502"]);
});

test.each([1, 2, 3])("reading a file of version %i drops none of its fields", (version) => {
  const path = `test/fixtures/state-v${version}.json`;
  const { v, trouble, ...fields } = JSON.parse(readFileSync(path, "utf8"));
  const { saved } = readState(path);
  expect({ ...saved, history: saved.history.filter(({ result }) => result !== "waiting") }).toMatchObject(fields);
});

test("a stream that was meant to last notifies when it ends, even if it had no news", async () => {
  const p = place();
  expect((await p.once("/loop 1s --for 30d --follow true --notify")).notified).toHaveLength(1);
  expect((await p.once("/loop 1s --count 1 --follow true --notify")).notified).toHaveLength(0);
});

test.each([
  ["--count 2", { modelRuns: 2, inFlight: true }],
  ["--for 1h --budget 9k", { modelRuns: 1 }],
])("after a restart, %s allows no request past it", async (limit, { modelRuns, inFlight }) => {
  const p = place();
  await p.once("/loop 1ms --count 1 hello", [reply("ok", { prompt_tokens: 5000, completion_tokens: 10 })]);
  const saved = p.saved();
  const run = { ...saved.run, modelRuns, inFlight: inFlight && saved.run.usage, ending: undefined };
  writeFileSync(p.file(), JSON.stringify({ ...saved, run }));
  expect((await p.once(`/loop 1ms ${limit} hello`)).asked).toBe(0);
});

test("a loop that was cut off with nothing left under its new limits starts afresh", async () => {
  const p = place();
  await p.once("/loop 1ms --count 3 hello");
  const saved = p.saved();
  const run = { ...saved.run, elapsedMs: 60 * MINUTE, ending: undefined };
  for (const [limits, asked] of [
    ["--count 2", 2],
    ["--count 4 --for 1m", 4],
  ]) {
    writeFileSync(p.file(), JSON.stringify({ ...saved, run }));
    expect((await p.once(`/loop 1ms ${limits} hello`)).asked).toBe(asked);
  }
});

test("of two sessions that start one loop at one moment, one runs it", async () => {
  const p = place();
  const sessions = [await p.open(), await p.open()];
  const outcomes = await Promise.all(sessions.map((t) => t.run("/loop --bg 1h /status")));
  expect(outcomes.map(({ status }) => status).sort()).toEqual(["done", "failed"]);
});

test("what drift has learned is not saved past a limit, nor applied to a line that is split differently", async () => {
  const p = place();
  const line = "/loop 1m --count 1 --watch 'cat site' --ignore-drift";
  p.write("site", "x\n".repeat(20_001));
  await p.once(line);
  expect(p.saved().observed.watched[0].drift).toBeUndefined();
  for (const count of [200, 210, 220]) {
    p.write("site", `a ${count} 7\n`);
    await p.once(line);
  }
  expect(p.saved().observed.watched[0].drift.rows).toHaveLength(1);
  p.write("site", "a 230 8\n");
  expect((await p.once(`${line} --ignore ' 2\\d\\d'`)).texts("message")).toEqual([expect.stringContaining("+a 230 8")]);
});

test.each(["in the middle\n", ""])("output with the start of the key, and then %j, is news only once", async (rest) => {
  const p = place();
  const apiKey = "sk-proj-0123456789abcdefghijklmnop";
  p.write("site", `key in use: ${apiKey.slice(0, 20)}${rest}`);
  const runs = [await p.once(CRON, [], { apiKey }), await p.once(CRON, [], { apiKey })];
  expect(runs.map(({ asked }) => asked)).toEqual([1, 0]);
});

test("of seventy loops that start at one moment, fifty run", async () => {
  const t = await place().open();
  const starts = Array.from({ length: 70 }, (_, number) => t.session.loops.start(`--at 'in 1 hour' /run : ${number}`));
  const refusals = (await Promise.allSettled(starts)).flatMap(({ reason }) => reason?.message ?? []);
  expect(refusals).toEqual(Array(20).fill(expect.stringContaining("already 50")));
  expect(t.session.loops.list()).toHaveLength(50);
});

test("a loop that was cut off after its time was up ends, and does not start afresh", async () => {
  const p = place();
  const line = "/loop 1ms --for 1m --budget 9k hello";
  await p.once("/loop 1ms --count 1 hello");
  const saved = p.saved();
  const run = { ...saved.run, elapsedMs: 2 * MINUTE, ending: undefined };
  writeFileSync(p.file(), JSON.stringify({ ...saved, line, run }));
  const t = await p.once(line);
  expect({ asked: t.asked, ends: t.of("loop_end") }).toMatchObject({ asked: 0, ends: [{ reason: "time" }] });
});

test.each([0, 1])(
  "an iteration that a crash cut off has a row, after %i earlier run(s) of the loop",
  async (earlier) => {
    const p = place();
    const line = "/loop 1ms --count 1 --context last check";
    for (let run = 0; run <= earlier; run++) await p.once(line, [reply(`answer ${run}`)]);
    const saved = p.saved();
    const run = { ...saved.run, inFlight: saved.run.usage, ending: undefined };
    writeFileSync(p.file(), JSON.stringify({ ...saved, run }));
    await p.once(line.replace("count 1", "count 3"));
    const rows = p.saved().history.slice(earlier + 1);
    expect(rows).toMatchObject([
      {
        iteration: earlier + 2,
        at: saved.savedAt,
        result: "failed",
        text: "loopchat ended before the model had answered",
      },
      { iteration: earlier + 3, result: "ran" },
    ]);
  },
);

test.each([2, 3])("the commands of a killed iteration are in its row, under --count %i", async (count) => {
  const runs = (command) => callTool("run_command", { command });
  const p = await program([runs("echo one"), reply("Fine."), runs("echo two"), hang(), reply("Back.")]);
  const args = ["--json", "--state", "state", "--allow", "echo", `/loop 1ms --count ${count} check`];
  const { child, ended } = p.start(args);
  await expect.poll(() => p.server.requests.length).toBe(4);
  child.kill("SIGKILL");
  await ended;
  await p.run(args);
  const [name] = readdirSync(join(p.cwd, "state"));
  expect(JSON.parse(p.read(`state/${name}`)).history).toMatchObject([
    { iteration: 1, steps: [{ text: "run_command echo one" }] },
    { iteration: 2, result: "failed", steps: [{ text: "run_command echo two", status: "done" }] },
    { iteration: 3, answer: "Back." },
  ]);
});

test("a killed first iteration that is tried again has a number of its own", async () => {
  const p = place();
  const line = "/loop 1ms --count 1 check";
  await p.once(line);
  const saved = p.saved();
  const tally = { ...saved.run.tally, ran: 0 };
  const run = { ...saved.run, tally, modelRuns: 0, inFlight: saved.run.usage, ending: undefined };
  writeFileSync(p.file(), JSON.stringify({ ...saved, run, history: [] }));
  await p.once(line);
  expect(p.saved().history.map(({ iteration, result }) => `${iteration} ${result}`)).toEqual(["1 failed", "2 ran"]);
});

test("a call is saved as it ends, with a long command shortened, before the next request", async () => {
  const p = place();
  const t = await p.open([callTool("run_command", { command: `echo ${"x".repeat(9000)}` }), reply("Fine.")], {
    approval: "auto",
  });
  let calls;
  await t.run("/loop --bg 1h check");
  t.on("tool_end", () => {
    calls = readState(p.file()).saved.run.calls;
  });
  await t.seen("iteration_end");
  expect(calls).toMatchObject([{ text: expect.stringMatching(/^run_command echo x/), status: "done" }]);
  expect(calls[0].text.length).toBeLessThan(5000);
});

test("the answer from before a crashed iteration is listed in words after it, and not as the same again", async () => {
  const p = place();
  await p.once("/loop 1ms --count 1 --context last check", [reply("Fine.")]);
  const saved = p.saved();
  const run = { ...saved.run, inFlight: saved.run.usage, ending: undefined };
  writeFileSync(p.file(), JSON.stringify({ ...saved, run }));
  await p.once("/loop 1ms --count 4 --context last check", [reply("Fine.")]);
  const listed = p.saved().history.map(({ text }) => text);
  expect(listed.slice(2)).toEqual(["Fine.", "the same again"]);
});
