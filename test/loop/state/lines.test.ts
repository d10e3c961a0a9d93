import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { textOf } from "../../../src/loop/follow/pieces.ts";
import { readState } from "../../../src/loop/state/folder.ts";
import { LinesFile, readLines } from "../../../src/loop/state/lines-file.ts";
import { StateFiles } from "../../../src/loop/state/state-files.ts";
import { advance, SECOND, standingStill } from "../../support/clock.ts";
import { batchOf, chatter, following } from "../../support/follow.ts";
import { program } from "../../support/program.ts";
import { hang, refuse, reply } from "../../support/server.ts";
import { chat, workspace } from "../../support/session.ts";

const filesIn = (cwd, ending) =>
  readdirSync(join(cwd, "state"))
    .filter((name) => name.endsWith(ending))
    .map((name) => join(cwd, "state", name));
const savedLines = (cwd) => textOf(readState(filesIn(cwd, ".json")[0]).saved.observed.followed.lines);

test.each(["SIGTERM", "SIGKILL"])("after %s, all the lines that waited reach the model, in order", async (signal) => {
  const p = await program([hang(), reply("ok")]);
  const lines = `${chatter(1700)}ERROR payment failed\n`;
  p.write("log", lines);
  const args = [
    "--state",
    "state",
    "--min-interval",
    "1ms",
    "/loop 1ms --follow 'cat log; test -s log && sleep 60' how?",
  ];
  const first = p.start(args);
  await p.server.received(1);
  // On a busy machine a line can pause for so long that it is passed on in two parts.
  const joined = (text) => text.replaceAll("\n", "");
  await expect.poll(() => joined(savedLines(p.cwd)).length).toBe(joined(lines).length);
  first.child.kill(signal);
  await first.ended;
  p.write("log", "");
  await p.run(args);
  expect(joined(p.server.requests.slice(1).map(batchOf).join("")) === joined(lines)).toBe(true);
  expect(filesIn(p.cwd, ".lines")).toEqual([]);
});

test("while the model is down, new lines are added to the file, and those that wait are not written again", async () => {
  const t = await following("1s --notify how?", { handlers: [refuse(400, {})], options: { stateDir: "state" } });
  await t.print(chatter(900), 120);
  await standingStill(t.seen("iteration_end"));
  const [path] = filesIn(t.cwd, ".lines");
  const before = statSync(path);
  for (let count = 0; count < 100; count++) await t.print(`line ${count}\n`, 100);
  await advance(SECOND);
  expect([statSync(path).ino, statSync(path).size - before.size < 10_000]).toEqual([before.ino, true]);
  expect([savedLines(t.cwd).slice(-8), statSync(filesIn(t.cwd, ".json")[0]).size < 30_000]).toEqual([
    "line 99\n",
    true,
  ]);
});

/** Leaves a state in which `lines` wait, and returns a session that can start the same loop again. */
async function leftWaiting(lines) {
  const t = await chat([refuse(400, {}), reply("ok")], { stateDir: "state" });
  const line = "/loop 1ms --count 1 --follow 'cat log' how?";
  t.write("log", lines);
  await t.run(line);
  t.write("log", "");
  return { ...t, again: () => t.run(line) };
}

test("a record that a crash has cut short is left out, and the rest are kept", async () => {
  const t = await leftWaiting("one\ntwo\n");
  appendFileSync(filesIn(t.cwd, ".lines")[0], '{"text":"thr');
  await t.again();
  expect(batchOf(t.server.requests[1])).toBe("one\ntwo");
});

test("the lines of a state that was deleted are forgotten with it", async () => {
  const t = await leftWaiting("one\n");
  rmSync(filesIn(t.cwd, ".json")[0]);
  await t.again();
  expect([t.server.requests.length, filesIn(t.cwd, ".lines")]).toEqual([1, []]);
});

test("the lines of a damaged state are set aside with it", async () => {
  const t = await leftWaiting("one\n");
  writeFileSync(filesIn(t.cwd, ".json")[0], "{");
  await t.again();
  expect(readFileSync(filesIn(t.cwd, ".lines.aside-1")[0], "utf8")).toContain("one");
});

test("lines that were answered are not sent again, although their file still has them", async () => {
  const t = await chat([], { stateDir: "state" });
  const line = "/loop 1ms --count 1 --follow 'cat log' how?";
  t.write("log", chatter(50));
  await t.run(line);
  t.write("log", "");
  await t.run(line);
  expect(`${t.server.requests.map(batchOf).join("\n")}\n` === chatter(50)).toBe(true);
});

test("the file is written anew once most of it has been answered, or if it has been removed", () => {
  const path = join(workspace().cwd, "a.lines");
  const file = new LinesFile(path, (text) => text);
  const pieceAt = (count) => ({ text: "x".repeat(100_000), start: count * 100_000, rank: 0, cameAt: 0 });
  for (let count = 0; count < 50; count++) file.write([pieceAt(count)]);
  expect(statSync(path).size).toBeLessThan(1_400_000);
  rmSync(path);
  file.write([pieceAt(49), pieceAt(50)]);
  expect(readLines(path)).toHaveLength(2);
});

test("a line that has only just come is saved when the loop is stopped", async () => {
  const t = await following("1h how?", { handlers: [hang()], options: { stateDir: "state" } });
  await t.print("one\n", 130);
  t.write("ERROR last words\n");
  await standingStill(t.run("/loop stop"));
  await advance(SECOND);
  expect(savedLines(t.cwd)).toBe("one\nERROR last words\n");
});

test("an ended loop keeps its lines while its last notification is on its way", async () => {
  const t = await following("1h --count 1 --notify how?", {
    handlers: [refuse(400, {})],
    options: { stateDir: "state" },
  });
  let deliver;
  const delivery = new Promise((resolve) => {
    deliver = resolve;
  });
  t.session.subscribe((event) => (event.type === "notification" ? delivery : undefined));
  await t.print("one\n", 120);
  await standingStill(t.seen("loop_end"));
  await advance(SECOND);
  expect(savedLines(t.cwd)).toBe("one\n");
  deliver();
});

async function openVersion2() {
  const { cwd, write } = workspace();
  write("state/0123456789abcdef.json", readFileSync("test/fixtures/state-v2-follow.json", "utf8"));
  const files = new StateFiles(join(cwd, "state"), "0123456789abcdef", { mask: (text) => text, warn() {} });
  const saved = await files.open(new AbortController().signal);
  return { files, saved, path: filesIn(cwd, ".lines")[0] };
}

test("the lines of an earlier version are in their own file before its state is replaced", async () => {
  const { path } = await openVersion2();
  expect(textOf(readLines(path))).toBe("one\ntwo\n");
});

test("after a write has failed, lines are tried again only with the whole state", async () => {
  const { files, saved, path } = await openVersion2();
  const { lines } = saved.observed.followed;
  rmSync(path);
  mkdirSync(path);
  files.writeLines([]);
  rmSync(path, { recursive: true });
  files.writeLines(lines);
  expect(readLines(path)).toEqual([]);
  files.writeWhole(saved);
  expect(readLines(path)).toEqual(lines);
});

test("lines that were left beside a state of an earlier version are not taken for its own", () => {
  const { cwd, write } = workspace();
  write("a.json", readFileSync("test/fixtures/state-v2-follow.json", "utf8"));
  write("a.lines", `${JSON.stringify({ text: "stale\n", start: 0, rank: 0, cameAt: 0 })}\n`);
  expect(textOf(readState(join(cwd, "a.json")).saved.observed.followed.lines)).toBe("one\ntwo\n");
});
