import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI, program } from "../support/program.ts";
import { refuse, reply } from "../support/server.ts";

async function chatting() {
  const p = await program([
    (response, { messages }) => reply(`Heard ${messages.at(-1).content.split("\n").at(-1)}.`)(response),
  ]);
  const folder = join(p.home, ".local/state/loopchat/chats");
  const session = async (lines, flags = [], cwd = p.cwd) => {
    const terminal = await p.terminal({ args: [CLI, ...flags], cwd });
    terminal.type(`${lines.join("\r")}\r/exit\r`);
    await terminal.exited;
    return terminal;
  };
  const sent = () =>
    p.server.requests
      .at(-1)
      .messages.filter(({ role }) => role === "user")
      .map(({ content }) => content);
  return { ...p, folder, session, sent, chats: () => (existsSync(folder) ? readdirSync(folder) : []) };
}

test("-c goes on with this folder's latest chat, at a terminal or with a LINE", async () => {
  const p = await chatting();
  await p.session(["older"]);
  await p.session(["one", "/loop 1ms --count 1 --context fresh aside"]);
  await p.session(["elsewhere"], [], p.home);
  const terminal = await p.session(["two"], ["-c"]);
  expect(terminal.text()).toMatch(/Continuing this folder's latest chat\n> one\nHeard one/);
  await p.run(["--continue", "three"]);
  await p.run(["-c", "--no-record", "unkept"]);
  await p.run(["four", "-c"]);
  expect(p.sent()).toEqual(["one", "two", "three", "four"]);
  expect(p.chats().map((name) => statSync(join(p.folder, name)).mode & 0o777)).toEqual([0o600, 0o600, 0o600]);
  expect(
    p
      .chats()
      .map((name) => readFileSync(join(p.folder, name), "utf8"))
      .join(),
  ).not.toContain("aside");
});

test("nothing is kept of commands alone, under --no-record, or of a script", async () => {
  const p = await chatting();
  await p.session(["/run echo hi", "/clear"]);
  await p.session(["secret"], ["--no-record"]);
  await p.run(["a line"]);
  await p.run([], "piped\n");
  expect(p.chats()).toEqual([]);
  expect(await p.run(["-c", "hello"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("no chat has been kept"),
  });
  expect(await p.run(["-c", "--resume", "x"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("not both"),
  });
});

test("the last 20 chats are kept, other files stay, and /record writes a file of its own", async () => {
  const p = await chatting();
  mkdirSync(p.folder, { recursive: true });
  for (let at = 1; at <= 21; at++) {
    const path = join(p.folder, at > 20 ? "notes.txt" : `2020-01-01T00.${at}.0123456789ab.jsonl`);
    writeFileSync(path, "");
    utimesSync(path, 0, at % 21);
  }
  const terminal = await p.session(["one", "/record", "/record own.jsonl", "two", "/record stop", "three"]);
  expect(terminal.text()).toContain("Not recording");
  expect(p.chats()).toHaveLength(21);
  expect(p.chats()).not.toContain("2020-01-01T00.1.0123456789ab.jsonl");
  expect(p.read("own.jsonl")).not.toContain("three");
  await p.run(["-c", "four"]);
  expect(p.sent()).toEqual(["one", "two", "three", "four"]);
});

test("a folder that cannot be written is one warning", async () => {
  const p = await chatting();
  mkdirSync(join(p.folder, ".."), { recursive: true });
  writeFileSync(p.folder, "");
  const terminal = await p.session(["one", "two"]);
  expect(terminal.text().match(/not kept|Heard/g)).toEqual(["Heard", "not kept", "Heard"]);
});

test("neither a turn that failed nor a loop's output is kept", async () => {
  const p = await chatting();
  const { handlers } = p.server;
  p.server.handlers = [refuse(400, {})];
  await p.session(["unanswered"]);
  expect(p.chats()).toEqual([]);
  p.server.handlers = handlers;
  await p.session(["one", "/loop 1ms --count 1 /run echo looped", "/run echo typed"]);
  expect(readFileSync(join(p.folder, p.chats()[0]), "utf8").match(/looped|typed/g)).toEqual(["typed", "typed"]);
});

test("-c names no file and renders the last answer, which a script gets only on standard error", async () => {
  const p = await chatting();
  await p.session(["**bold**"]);
  const shown = (await p.session([], ["-c"])).text();
  expect(shown).toContain("Heard bold.");
  expect(shown).not.toContain(".jsonl");
  const { stdout, stderr } = await p.run(["-c", "two"]);
  expect([stdout, stderr]).toEqual(["Heard two.\n", expect.stringContaining("Heard **bold**.")]);
});
