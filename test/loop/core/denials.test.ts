import { expect, test } from "vitest";
import { program } from "../../support/program.ts";
import { callTool, reply } from "../../support/server.ts";
import { chat } from "../../support/session.ts";

const checks = (response, { messages }) =>
  (messages.at(-1).role === "tool"
    ? reply(`Got ${messages.at(-1).content}`)
    : callTool("run_command", { command: "echo green" }))(response);

test("only the first run of a typed background loop asks, and one that a program started never does", async () => {
  const asked = [];
  const t = await chat([checks], {}, { ask: async (question) => asked.push(question) && "yes" });
  await t.run("/loop --bg 1ms --count 2 check");
  await t.seen("loop_end");
  await t.session.loops.start("1ms --count 1 check");
  await t.seen("loop_end", 2);
  expect(t.of("tool_end").map(({ status }) => status)).toEqual(["done", "denied", "denied"]);
  expect(asked).toEqual([expect.stringMatching(/^#1 .*echo green.*answer a to let later ones work/s)]);
});

test.each([
  ["a prompt", "1h check"],
  ["a watch, though nothing has changed", "1h --watch 'echo same' check"],
  ["a loop that the denials have paused", "1ms --count 4 check"],
])("when /allow covers what %s was denied, it runs again at once", async (_, args) => {
  const t = await chat([checks]);
  await t.run(`/loop --bg ${args}`);
  await t.seen(args.includes("1ms") ? "loop_pause" : "iteration_end");
  const before = t.of("iteration_end").length;
  await t.run("/allow echo red");
  expect(t.session.loops.list()[0].state).toMatch(/waiting|paused/);
  expect(Date.parse(t.session.loops.list()[0].nextAt ?? "2999") - Date.now()).toBeGreaterThan(60_000);
  await t.run("/allow echo");
  await t.seen("iteration_end", before + 1);
  expect(t.of("tool_end").at(-1).status).toBe("done");
});

test("at a terminal, a background loop's question keeps a half-typed line, and takes none of it for an answer", async () => {
  let release;
  const held = new Promise((resolve) => {
    release = resolve;
  });
  const p = await program([(...args) => held.then(() => checks(...args))]);
  const terminal = await p.terminal();
  terminal.type("/loop --bg 1h check\r");
  await terminal.endsWith(/^\[1 loop\] >$/);
  terminal.type("y");
  await terminal.endsWith(/> y$/);
  release();
  await terminal.endsWith(/^Allow\? \[y\/n\/a\] >$/);
  terminal.type("ou there\r");
  terminal.type("a\r");
  await terminal.shows(/Got exit status 0\ngreen/);
  await terminal.endsWith(/\] > you there$/);
});

test("two loops ask in turn, Ctrl+C says no, and a command can be typed past the question", async () => {
  const p = await program([checks]);
  p.write("two", "/loop 1h one\n/loop 1h two\n");
  const terminal = await p.terminal();
  terminal.type("/loop load two\r");
  await terminal.shows(/#1 The model wants/);
  await terminal.endsWith(/^Allow\?/);
  terminal.type("\x03");
  await terminal.shows(/#2 The model wants/);
  await terminal.shows(/Got Denied: the user said no/);
  terminal.type("/loop stop 2\r");
  await terminal.endsWith(/^\[1 loop\] >$/);
});

test("/allow also overrides an earlier no", async () => {
  const t = await chat([checks], {}, { ask: async () => "no" });
  await t.run("/loop --bg 1h check");
  await t.seen("iteration_end");
  await t.run("/allow echo");
  await t.seen("iteration_end", 2);
  expect(t.of("tool_end").map(({ status }) => status)).toEqual(["denied", "done"]);
});

test("a background loop's question waits for the foreground, and never shows if the loop is stopped first", async () => {
  const p = await program([checks]);
  const terminal = await p.terminal();
  terminal.type(
    `${"/loop --bg 1h check\r".repeat(2)}/run until [ -e go ]; do sleep 0.05; done; echo over$((1+1))\r/loop stop\r`,
  );
  // The second loop gets its turn only once the first wants to ask.
  await expect.poll(() => p.server.requests.length).toBe(2);
  p.write("go", "");
  await terminal.shows(/over2.*#1 Loop stopped/s);
  expect(terminal.text()).not.toContain("The model wants");
});
