import { existsSync, readFileSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { resumeFrom } from "../../src/commands/built-in/record.ts";
import { callTool, refuse, reply } from "../support/server.ts";
import { chat, SAVED_AS } from "../support/session.ts";

const entries = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => ({ ...JSON.parse(line), time: undefined }));
const VERSION_1 = readFileSync("test/fixtures/transcript-v1.jsonl", "utf8");

async function resumed(content) {
  const t = await chat();
  t.write("t.jsonl", content);
  await resumeFrom(t.ctx, "t.jsonl");
  await t.run("next");
  return { ...t, sent: t.server.requests[0].messages.slice(1).map(({ content }) => content) };
}

test("a loop's iteration is recorded as the same line typed by hand, in a private file", async () => {
  const [typed, looped] = [await chat(), await chat()];
  for (const line of ["/record t.jsonl", "hi", "/run echo a"]) await typed.run(line);
  for (const line of ["/record t.jsonl", "/loop 1s --count 1 hi", "/loop 1s --count 1 /run echo a"])
    await looped.run(line);
  expect(entries(looped.read("t.jsonl")).filter(({ text }) => !text?.startsWith("/loop"))).toEqual(
    entries(typed.read("t.jsonl")).map((entry, at) =>
      at ? { ...entry, loop: entry.type === "prompt" || entry.type === "turn" ? 1 : 2 } : entry,
    ),
  );
  expect(statSync(join(typed.cwd, "t.jsonl")).mode & 0o777).toBe(0o600);
});

test("resuming restores exactly the conversation, and restarts no loop", async () => {
  const t = await chat([reply("early"), refuse(400, {}), callTool("run_command", { command: "echo a" }), reply("ok")], {
    approval: "auto",
  });
  for (const line of [
    "before",
    "/record t.jsonl",
    "fails",
    "uses a tool",
    "/loop 1s --count 1 --context fresh aside",
    "/loop --bg /run true",
    "/run echo pending",
  ]) {
    await t.run(line);
  }
  const again = await resumed(t.read("t.jsonl"));
  await t.run("next");
  // The resumed chat is with another server, which gets other ids.
  const withoutIds = ({ messages }) => JSON.stringify(messages.slice(1)).replace(/id":"\w+"/g, "");
  expect(withoutIds(again.server.requests[0])).toBe(withoutIds(t.server.requests.at(-1)));
  expect(again.session.loops.list()).toEqual([]);
});

const RESTORED = ["café?", null, "exit status 0\n5 €\n", "It costs 5 €.", "next"];

test.each(Object.entries(SAVED_AS))(
  "a version 1 transcript saved as %s opens, and opens again after recording",
  async (_, save) => {
    const first = await resumed(save(VERSION_1));
    expect(first.sent).toEqual(RESTORED);
    const second = await resumed(readFileSync(join(first.cwd, "t.jsonl")));
    expect(second.sent).toEqual([...RESTORED, "Hello.", "next"]);
  },
);

test("a transcript whose keys have been sorted opens", async () => {
  const sorted = VERSION_1.replace(/^\{"v":1,(.*)\}$/gm, '{$1,"v":1}');
  expect((await resumed(sorted)).sent).toEqual(RESTORED);
});

test("a torn last line loses nothing else, then or later", async () => {
  const first = await resumed(Buffer.from(`${VERSION_1}{"v":1,"type":"prompt","text":"€`).subarray(0, -1));
  expect(first.notices()).toContain("skipped 1 damaged line");
  const second = await resumed(readFileSync(join(first.cwd, "t.jsonl")));
  expect(second.sent).toEqual([...RESTORED, "Hello.", "next"]);
});

test("another kind of file, or a newer format, is refused and left alone", async () => {
  const t = await chat();
  t.write("notes.txt", "my notes\n");
  expect((await t.run("/record notes.txt")).error).toContain("not a loopchat transcript");
  await expect(resumeFrom(t.ctx, "notes.txt")).rejects.toThrow("not a loopchat transcript");
  expect(t.read("notes.txt")).toBe("my notes\n");
  t.write("new.jsonl", '{"v":2,"type":"start"}\n');
  await expect(resumeFrom(t.ctx, "new.jsonl")).rejects.toThrow("needs a newer loopchat");
});

test.runIf(existsSync("/dev/full"))("a full disk stops the recording, not the chat", async () => {
  const t = await chat();
  await t.run("/record /dev/full");
  expect(await t.run("hi")).toMatchObject({ status: "done" });
  expect(t.notices()).toBe("recording stopped: cannot write to /dev/full: no space left on device");
});

test("resuming shows the last exchange, without the output that went with it", async () => {
  const t = await chat([reply("first answer"), reply("last answer")]);
  for (const line of ["/record t.jsonl", "one", "/run echo attached", "two", "/record stop"]) await t.run(line);
  await resumeFrom(t.ctx, "t.jsonl");
  expect(t.texts("notice").at(-1)).toBe("> two\nlast answer");
});

test("two sessions in one file stay apart: a resume gets the whole of the one that wrote last", async () => {
  const [one, two] = [await chat([reply("1")]), await chat([reply("2")])];
  for (const t of [one, two]) await t.run(`/record ${one.cwd}/t.jsonl`);
  for (const [t, line] of [
    [one, "a"],
    [two, "b"],
    [one, "c"],
    [two, "d"],
    [one, "e"],
  ])
    await t.run(line);
  expect((await resumed(one.read("t.jsonl"))).sent).toEqual(["a", "1", "c", "1", "e", "1", "next"]);
  expect(one.notices().match(/something else/g)).toHaveLength(1);
});

test("recording goes on in the file that an editor has put in its place", async () => {
  const t = await chat([reply("ok")]);
  for (const line of ["/record t.jsonl", "one"]) await t.run(line);
  t.write("edited", t.read("t.jsonl"));
  renameSync(join(t.cwd, "edited"), join(t.cwd, "t.jsonl"));
  await t.run("two");
  expect((await resumed(t.read("t.jsonl"))).sent).toEqual(["one", "ok", "two", "ok", "next"]);
});

test("of a huge conversation, no more is measured or sent than any window could hold", async () => {
  const t = await chat();
  const content = "x".repeat(1 << 20);
  t.ctx.conversation.turns = Array.from({ length: 200 }, () => [
    { role: "user", content },
    { role: "assistant", content: "ok" },
  ]);
  await t.run("hi");
  expect([t.server.requests[0].messages.length, t.notices()]).toEqual([24, expect.stringContaining("oldest turns")]);
});

test("a transcript with no turn resumes, and shows no exchange", async () => {
  const t = await chat();
  t.write("t.jsonl", "");
  await resumeFrom(t.ctx, "t.jsonl");
  expect(t.texts("notice")).toEqual(["Resumed 0 turn(s) from t.jsonl"]);
});
