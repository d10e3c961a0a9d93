import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { callTool, reply } from "../support/server.ts";
import { chat, workspace } from "../support/session.ts";

const CONTENT = "made-up content";

async function project(options = {}) {
  const t = await chat([], options);
  for (const name of [".env", "sub/server.key", "secrets/db", "values", "notes.txt"]) t.write(name, CONTENT);
  t.write("key.pem", "-----BEGIN PRIVATE KEY-----");
  t.write("sub/cert.pem", "-----BEGIN CERTIFICATE-----");
  symlinkSync(".env", join(t.cwd, "link"));
  symlinkSync("values", join(t.cwd, "prod.env"));
  const statusOf = async (tool, args) => {
    t.server.handlers = [callTool(tool, args), reply("Done.")];
    await t.run("go");
    return t.of("tool_end").at(-1).status;
  };
  return { ...t, statusOf, statusOfCommand: (command) => statusOf("run_command", { command }) };
}

test.each([
  ...["cat .env", "cat notes.txt ./sub/../.env", `cat ".e"n'v'`, "cat .en?", "cat s*/*.k[e]y", "cat link"],
  ...["cat --file=sub/server.key", "cat -fsub/server.key", "cat @.env", "cat secrets", "cat ~/.aws/credentials"],
  ...["cat ~/.config/loopchat/env", "git diff --no-index /dev/null .env", "git show HEAD~1:old/.env.local"],
  ...["git -C sub diff --no-index /dev/null server.key", "git diff --output=notes.txt", `git diff "--ou"tp notes.txt`],
  ...[
    "git log --ext-diff",
    "git log -p -- '.e*'",
    "git show HEAD~1:secrets.yaml",
    "cat ~+/sub/server.key",
    "cat key.pem",
  ],
])("no rule by prefix covers %s", async (command) => {
  const t = await project({ allow: ["cat", "git"] });
  expect([await t.statusOfCommand(command), t.read("notes.txt")]).toEqual(["denied", CONTENT]);
  expect(t.notices()).toContain(`/allow ${command} `);
});

test.each([
  "echo notes.txt *.txt sub/cert.pem .env.example http://host/token.json",
  "echo process.env .key credentials '*.env' --output=x",
  "git log --oneline",
])("a rule still covers %s", async (command) => {
  const t = await project({ allow: ["echo", "git log"] });
  expect(await t.statusOfCommand(command)).toBe("done");
});

test("a rule that names a secret file covers that one, and no other", async () => {
  const t = await project({ allow: ["cat", "cat .env"] });
  const statuses = [];
  for (const more of ["", " notes.txt", " sub/server.key"]) statuses.push(await t.statusOfCommand(`cat .env${more}`));
  expect(statuses).toEqual(["done", "done", "denied"]);
});

test("a pattern that takes too long to expand is not covered", async () => {
  const t = await project({ allow: ["echo"] });
  const { children } = t.ctx.session;
  const run = children.run.bind(children);
  children.run = (program, options) => run(/printf/.test(program.script) ? { script: "sleep 60" } : program, options);
  expect(await t.statusOfCommand("echo *.txt")).toBe("denied");
});

test.each([
  ["read_file", { path: ".env" }],
  ["read_file", { path: "prod.env" }],
  ["loop_start", { prompt: "how?", watch: "cat .env" }],
  ["loop_start", { prompt: "how?", allow: ["cat .env"] }],
])("no rule by prefix covers %s %j", async (tool, args) => {
  const t = await project({ allow: ["cat", "read_file", "loop_start"] });
  expect(await t.statusOf(tool, args)).toBe("denied");
});

test.each([
  ["the home folder", (home) => home, "denied"],
  ["the folder above it", dirname, "denied"],
  ["a folder in it", (home) => join(home, "shop"), "done"],
])("started in %s, reading a dotfile asks only if that is no project", async (_, folderOf, status) => {
  const { home } = workspace();
  mkdirSync(join(home, "shop"));
  const cwd = folderOf(home);
  writeFileSync(join(cwd, ".bashrc"), CONTENT);
  const t = await project({ cwd, env: { HOME: home } });
  expect(await t.statusOf("read_file", { path: ".bashrc" })).toBe(status);
});

test.each([
  ...["/run cat .env", "/run cd sub && cat server.key | head", "/run cat .e*", "/run sh -c 'cat <.env'"],
  ...["/git diff --no-index /dev/null .env", "/loop 1ms --count 1 /run cat .env"],
  ...["/loop 1ms --count 1 --watch 'cat .env'", "/loop 1ms --follow 'cat .env'"],
  ...['/run cat "$PWD/prod.env"', "/run sleep 0.1; cp values new.env; cat new.env"],
  "/loop --bg 1ms --count 1 --until 'made.*' /run cat .env",
])("the output of %s is shown, stays out of the prompt, and says so", async (line) => {
  const t = await project();
  await t.run(line);
  await t.ctx.loops.idle();
  await t.run("and now?");
  expect(JSON.stringify([t.texts("output"), t.texts("message")])).toContain(CONTENT);
  expect(JSON.stringify(t.server.requests)).not.toContain(CONTENT);
  expect(t.notices().match(/the command names \S+, so its output stays out of the prompt/g)).toHaveLength(1);
});

test("such output is not recorded, so a resumed chat does not send it either", async () => {
  const t = await project();
  for (const line of ["/record chat.jsonl", "/run cat .env", "/run echo other"]) await t.run(line);
  expect([CONTENT, '"other\\n"'].map((text) => t.read("chat.jsonl").includes(text))).toEqual([false, true]);
});

test("looking for a secret file runs nothing of a typed line twice", async () => {
  const t = await project();
  await t.run('/run : *"$(echo x >> count)" *"`echo x >> count`"');
  expect([t.read("count"), existsSync(join(t.cwd, "x"))]).toEqual(["x\nx\n", false]);
});

test("a quoted pattern for git never becomes shell syntax", async () => {
  const t = await project();
  await t.run("/run git log -- '*; touch made' '* > written'");
  expect(["made", "written"].filter((name) => existsSync(join(t.cwd, name)))).toEqual([]);
});

test("an example of a secret file is read without asking, unless it links to a real one", async () => {
  const t = await project();
  t.write(".env.example", "PORT=80");
  symlinkSync(".env", join(t.cwd, ".env.sample"));
  expect(await t.statusOf("read_file", { path: ".env.example" })).toBe("done");
  expect(await t.statusOf("read_file", { path: ".env.sample" })).toBe("denied");
});

test("a loop's own prompt gets the file that it watches, and the next prompt only its answer", async () => {
  const t = await project();
  await t.run("/loop 1ms --count 1 --watch 'cat .env' what changed?");
  expect(t.server.lastPrompt()).toContain(CONTENT);
  await t.run("and now?");
  expect(t.server.lastPrompt()).toContain("Hello.");
  expect(t.server.lastPrompt()).not.toContain(CONTENT);
});

test("the next morning's prompt has the outages of a watch that names a secret file, without its output", async () => {
  const night = await project({ stateDir: "state" });
  await night.run("/loop 1ms --count 1 --watch 'cat .env; exit 2' --fail-on 'made.*'");
  await night.session.dispose();
  const morning = await chat([], { stateDir: join(night.cwd, "state") });
  await morning.run("what happened?");
  expect(morning.server.lastPrompt()).toMatch(/FAILING for .*: \(the command names \.env/);
  expect(morning.server.lastPrompt()).not.toContain(CONTENT);
});
