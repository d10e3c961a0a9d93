import { expect, test } from "vitest";
import { describeDiff } from "../../../src/messages/diff.ts";
import { en } from "../../../src/messages/en.ts";
import { oneLine } from "../../../src/system/text/plain-text.ts";
import { advance, fakeShell, MINUTE, onFakeClock, standingStill } from "../../support/clock.ts";
import { program } from "../../support/program.ts";
import { callTool, chunk, heldReply, refuse, reply, stream } from "../../support/server.ts";
import { chat, lookOnlyAtTicks, withoutHeads } from "../../support/session.ts";

const PSQL = "psql postgres://app:hunter@db -W swordfish";

/** Runs a loop for as many ticks as there are `outputs`, of which the file `site` holds one in each tick. */
async function afterChanges(args, outputs, handlers = []) {
  lookOnlyAtTicks();
  const t = await chat(handlers);
  const next = () => t.write("site", `${outputs.shift()}\n`);
  next();
  t.on("iteration_end", () => (outputs.length > 0 ? next() : t.session.loops.stop()));
  await t.run(`/loop 1ms ${args}`);
  return t;
}

test("a notification has the name, the time when the change was seen, the change and the answer", async () => {
  const held = heldReply();
  const t = await onFakeClock({ handlers: [reply("Fine."), held], options: { idleTimeoutMs: 4 * MINUTE } });
  const site = { output: "200\n" };
  fakeShell(t, () => site);
  await advance(0.75 * MINUTE);
  await t.run("/loop --bg 5m --notify --name shop.test --watch site what changed?");
  await standingStill(t.seen("iteration_end"));
  site.output = "502\n";
  await advance(5 * MINUTE);
  await standingStill(t.seen("reply", 2));
  await advance(MINUTE / 2);
  held.finish();
  const notification = await standingStill(t.seen("notification"));
  expect(notification).toMatchObject({ name: "shop.test", text: "shop.test, 08:05: 200 → 502. slow" });
});

test.each([
  ["@@ line 1 @@\n a\n-b: 1\n-c:  2\n+b: 3\n+c:  4\n d\n", "b: 1 → b: 3; c: 2 → c: 4"],
  ["@@ line 1 @@\n+one\n+two\n same\n-three\n", "new: one ↵ two; gone: three"],
  ["@@ line 1 @@\n-one\n+two\n+three\n", "one → two ↵ three"],
  ["-exit status 0\n+exit status 1\n", "exit status 0 → exit status 1"],
  ["-exit status 0\n+exit status 22\n@@ line 1 @@\n-ok\n+error: 502\n", "ok → exit status 22: error: 502"],
  ["-exit status 7\n+exit status 0\n@@ line 1 @@\n-refused\n", "exit status 7: refused → exit status 0"],
  ["@@ line 1 @@\n-4\n+900\n[was 1-4, now 900]\n", "4 → 900 [was 1-4, now 900]"],
])("the diff %j reads as %s", (diff, line) => {
  expect(describeDiff(en, diff, 200)).toBe(line);
});

test("each of several long changes keeps a share of the line", () => {
  const diff = ["a", "b", "c"].map((letter) => `@@ line 1 @@\n+${letter.repeat(900)}\n`).join("");
  expect(describeDiff(en, diff, 600)).toMatch(/^new: a+…; new: b+…; new: c+…$/);
});

test("an answer goes whole, as one line without Markdown, and with no token count", async () => {
  const report = `**Report**\n\n- ${"word ".repeat(110)}end\n\n| host | state |\n| - | - |\n| web | down |\n`;
  const t = await afterChanges("--count 1 --notify report", [""], [reply(report)]);
  expect(t.notified()).toEqual([
    `Report • ${"word ".repeat(110)}end host, state; web, down; · Loop finished after 1/1 iteration(s)`,
  ]);
});

test.each([
  ["words", "word ".repeat(5000)],
  ["blanks", `start${" ".repeat(20_000)}end`],
])("an answer of too many %s is cut with a mark, and the verdict stays", async (_, answer) => {
  const t = await afterChanges("--count 1 --notify report", [""], [reply(answer)]);
  const [{ text, facts }] = t.of("notification");
  expect([text, facts.short]).toEqual(Array(2).fill(expect.stringMatching(/… · Loop finished/)));
  expect(text.length).toBeLessThan(1900);
  expect(facts.short.length).toBeLessThanOrEqual(200);
});

test("a reply that the length limit cut says so", async () => {
  const t = await afterChanges("--count 1 --notify report", [""], [stream(chunk({ content: "All is" }, "length"))]);
  expect(t.notified()[0]).toMatch(/^reply cut short: All is… · /);
});

test("long output is told from its first error, or else by its end", async () => {
  const noise = "all is well\n".repeat(500);
  const t = await afterChanges("--notify /run cat site", ["", `${noise}ERROR disk\n${noise}`, `${noise}3 failed`]);
  expect(t.notified()).toEqual([
    expect.stringMatching(/^…ERROR disk ↵ .*…$/),
    expect.stringMatching(/^….* ↵ 3 failed$/),
  ]);
});

test("a command that a shell test starts speaks for the test", async () => {
  const t = await afterChanges(`--notify --watch '[ $(cat site) -gt 9 ]' /run echo $(cat site) jobs wait`, [1, 15]);
  expect(t.notified()).toEqual(["15 jobs wait"]);
});

test("watched text never starts a notification", async () => {
  const t = await afterChanges("--notify --fail-on touch --watch 'cat site'", ["up", "~!touch x"]);
  expect(t.texts("notification")).toEqual([expect.stringMatching(/^cat site, .*: up → ~!touch x · Loop stopped/)]);
});

test("two loops that would have the same name are told apart", async () => {
  const t = await chat();
  for (const page of ["a", "b"]) await t.run(`/loop --bg 1s --count 1 --notify /run cat ./${page}`);
  await t.seen("notification", 2);
  expect(t.of("notification").map(({ name }) => name)).toEqual(expect.arrayContaining(["cat", "cat #2"]));
});

test.each([
  [`--timeout 300ms --keep-going --watch 'echo ${PSQL}; sleep 9'`, /^FAILING: timed out after 300ms · /],
  [`--timeout 300ms --changes /run echo ${PSQL}; sleep 9`, /^FAILING: timed out after 300ms · /],
  [`--timeout 300ms /run sleep 9; ${PSQL}`, /^the looped command failed \(timed out after 300ms\)/],
  [`--watch 'no-${PSQL}'`, /^FAILING: a program was not found · /],
  [`--watch 'no-${PSQL} ('`, /^FAILING: syntax error · /],
  [`--follow 'no-${PSQL}'`, /--follow: a program was not found/],
  [`/run no-${PSQL} (`, /^exit status 2: .*syntax error/],
  [`--fail-on 'eval.*' /run no-${PSQL} (`, /--fail-on matched "eval/],
])("an error of %s does not quote the command", async (args, expected) => {
  const t = await chat();
  await t.run(`/loop 1s --count 1 --notify ${args}`);
  expect(t.notified()).toEqual([expect.stringMatching(expected)]);
  expect(t.texts("notification")[0]).not.toMatch(/hunter|swordfish/);
});

test.each([
  ["--notify", [reply(`\`true ${PSQL}\` works, at postgres://app:hunter@db`)]],
  ["--notify-if yes", [callTool("loop_notify", { text: `true ${PSQL} works` }), reply("ok")]],
  ["--notify --until-true yes", [callTool("loop_done", { reason: `true ${PSQL} works` }), reply("ok")]],
])("under %s, the model's words do not quote the command either", async (option, handlers) => {
  const t = await chat(handlers);
  await t.run(`/loop 1s --count 1 ${option} --watch 'true ${PSQL}' how is it?`);
  expect(t.texts("notification").join()).toContain("db works");
  expect(t.texts("notification").join()).not.toMatch(/hunter|swordfish/);
});

test("a watched command that fails while the model is down is reported by itself, and so is each recovery", async () => {
  const handlers = [...Array(3).fill(refuse(503, "")), reply("Fine.")];
  const t = await afterChanges("--notify --keep-going --watch '. site' how?", ["true", "no-such", "true"], handlers);
  expect(t.notified()).toEqual([
    "the model cannot be reached (503); still watching",
    // Only bash 4 and later report a program that a sourced file lacks.
    expect.stringMatching(/^FAILING: (a program was not found|exit status 127)$/),
    expect.stringMatching(/^OK again after \d+s$/),
    "the model answers again",
  ]);
});

test("the notify command gets the name in LOOP_NAME, as text, and a loop that gets a name keeps its state", async () => {
  const p = await program();
  const flags = ["--state", "state", "--notify-command", 'echo "$LOOP_NAME" >> subject; cat >> told'];
  for (const [status, name] of [
    [200, ""],
    [502, "--name '$(echo) shop'"],
    [200, ""],
    [404, ""],
  ]) {
    p.write("site", `${status}\n`);
    await p.run([...flags, `/loop 1m --count 1 ${name} --notify --watch 'cat site'`]);
    if (status === 502) expect((await p.run([...flags, "/loops"])).stdout).toContain("   $(echo) shop → ");
  }
  expect([p.read("subject"), withoutHeads(p.read("told"))]).toEqual([
    "$(echo) shop\ncat site\n",
    "200 → 502\n200 → 404\n",
  ]);
});

test("with several watched commands, a change follows the safe name of its own", async () => {
  const t = await afterChanges("--notify --watch 'echo fine' --watch 'KEY=hunter cat site'", [200, 502]);
  expect(t.notified()).toEqual(["cat site: 200 → 502"]);
});

test("when the model is back, its answer does not repeat the change that the user has had", async () => {
  lookOnlyAtTicks();
  const t = await chat([reply("Up."), refuse(400, "no"), reply("Down.")]);
  t.write("site", "200\n");
  t.on("iteration_end", () => t.write("site", "502\n"));
  await t.run("/loop --bg 1ms --notify --keep-going --watch 'cat site' how?");
  await t.seen("notification", 3);
  expect(t.notified()).toEqual(["200 → 502", expect.stringMatching(/no answer/), "the model answers again · Down."]);
});

test("a cut is marked even when what was read of the text is short", () => {
  expect(oneLine(`start${" ".repeat(200)}end`, 10)).toBe("start…");
});

test("an answer comes before a long change, and after a short one", async () => {
  const passed = "ok 2 - totals after discount\n# pass 3\n# fail 0";
  const failed = "not ok 2 - totals after discount\n# pass 2\n# fail 1";
  const handlers = [reply("Fine."), reply("One test is flaky."), reply("Gone.")];
  const t = await afterChanges("--notify --watch 'cat site' how?", [passed, failed, `${failed}\nbye`], handlers);
  expect(t.notified()).toEqual([expect.stringMatching(/^One test is flaky\. · ok 2 .*# fail 1$/), "new: bye. Gone."]);
});
