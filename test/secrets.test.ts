import { generateKeyPairSync } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { callTool, hang, refuse, reply } from "./support/server.ts";
import { chat, workspace } from "./support/session.ts";

// Follows made-up secrets through whole sessions, to each place where they could leave or be stored.

const TOKEN = "Zq81LmPx73VbNc52RtYw94KdHs";
const PASSWORD = "Jf62QaWe18UyTr40OpZx";
const newKey = () =>
  generateKeyPairSync("rsa", { modulusLength: 1024 }).privateKey.export({ format: "pem", type: "pkcs8" });
const KEY = newKey();
const URL = `postgres://app:${PASSWORD}@db`;

async function session(handlers = [], options = {}) {
  const stateDir = options.stateDir ?? join(workspace().cwd, "state");
  const t = await chat(handlers, { stateDir, env: { GITHUB_TOKEN: TOKEN }, ...options });
  await t.run("/record chat.jsonl");
  const transcript = join(options.cwd ?? t.cwd, "chat.jsonl");
  const stored = () => {
    const files = readdirSync(stateDir, { withFileTypes: true }).filter((entry) => entry.isFile());
    return [transcript, ...files.map(({ name }) => join(stateDir, name))].map((path) => readFileSync(path, "utf8"));
  };
  /** The pieces of any secret that were sent, or stored by a session that has had a loop. */
  const leaks = (...keys) => {
    const places = JSON.stringify([t.server.requests, t.of("notification"), t.of("loop_start")[0] && stored()]);
    const secrets = [TOKEN, PASSWORD, ...[KEY, ...keys].flatMap((key) => key.split("\n").slice(2, -3))];
    const pieces = secrets.flatMap((secret) => [...secret.slice(7)].map((_, from) => secret.slice(from, from + 8)));
    return pieces.filter((piece) => places.includes(piece));
  };
  return { ...t, stateDir, leaks };
}

test.each([
  "--watch 'cat out' what is new?",
  "--watch 'cat out'",
  "--watch 'cat out >&2; exit 2' what is new?",
  "--follow 'cat out' what is new?",
  "--follow 'cat out'",
  "--changes /run cat out",
  "/run cat out",
])("the output of /loop %s is masked in requests, notifications, the state and the transcript", async (line) => {
  const t = await session();
  t.write("out", `token ${TOKEN}\nat ${URL}\n${KEY}`);
  await t.run(`/loop 1ms --count 1 --notify --fail-on 'token .*' ${line}`);
  await t.run("and so?");
  expect(t.leaks()).toEqual([]);
  expect(JSON.stringify(t.server.requests)).toContain("token [masked GITHUB_TOKEN]\\nat postgres://app:[masked]@db");
  expect(t.notified()).toEqual([expect.stringContaining("token [masked GITHUB_TOKEN]")]);
  expect(t.notices().match(/a secret was masked/g)).toHaveLength(1);
});

test("a secret in a loop's own words is masked, wherever they are cut", async () => {
  for (let length = 0; length < 300; length += 23) {
    const t = await session();
    const words = `${"x".repeat(length)} ${URL} ${TOKEN}`;
    await t.run(`/loop --bg 1ms --count 2 --notify --watch 'true ${words}; date +%N' --watch 'echo' ${words}`);
    await t.seen("loop_end");
    await t.run("and so?");
    expect([length, t.leaks()]).toEqual([length, []]);
  }
});

test("a notification does not quote a command that the model has seen masked", async () => {
  const t = await session([reply("`true pg://a:[masked]@db -p other-password` is fine")]);
  await t.run("/loop 1ms --count 1 --notify --until-ok --watch 'true pg://a:pw@db -p other-password' how?");
  expect(t.notified()).toEqual([expect.stringContaining("db is fine")]);
});

test("the screen and the command get the real value, and the next prompt does not", async () => {
  const t = await session();
  await t.run("/run echo $GITHUB_TOKEN");
  expect(t.texts("output").join("")).toBe(`${TOKEN}\n`);
  expect(t.notices()).not.toContain("masked");
  await t.run(`is it ${TOKEN}?`);
  expect(t.server.lastPrompt()).toMatch(/\[masked GITHUB_TOKEN\].*is it \[masked GITHUB_TOKEN\]\?/s);
});

test.each(["--watch", "--follow"])("a condition of %s is tested on the real text", async (option) => {
  const t = await session();
  await t.run(`/loop 1ms --count 1 --notify ${option} 'echo $GITHUB_TOKEN' --until '[A-Z]q81\\w{12}'`);
  expect([t.of("loop_end")[0].reason, t.leaks()]).toEqual(["condition", []]);
});

test("a followed secret that comes in two parts is masked", async () => {
  const t = await session();
  t.write("start", TOKEN.slice(0, 4));
  t.write("end", `${TOKEN.slice(4)}\n`);
  t.on("turn_end", () => t.write("seen", ""));
  await t.run("/loop 1ms --follow 'cat start; until test -e seen; do sleep 0.02; done; cat end' what is new?");
  expect([t.server.lastPrompt(), t.leaks()]).toEqual([expect.stringContaining("[masked GITHUB_TOKEN]"), []]);
});

test("across restarts, an unchanged secret is no news, and a changed one is", async () => {
  const { cwd, write } = workspace();
  const stateDir = join(cwd, "state");
  const requestsAfter = async (content, ...keys) => {
    write("out", content);
    const t = await session([], { cwd, stateDir });
    await t.run("/loop 1m --count 1 --notify --watch 'cat out' what is new?");
    await t.session.dispose();
    expect(t.leaks(...keys)).toEqual([]);
    return t.server.requests.length;
  };
  const [other, rest] = [newKey(), `${TOKEN}\n`];
  expect(await requestsAfter(`${KEY}${URL} ${rest}`)).toBe(1);
  expect(await requestsAfter(`${KEY}${URL} ${rest}`)).toBe(0);
  expect(await requestsAfter(`${other}${URL} ${rest}`, other)).toBe(1);
  expect(await requestsAfter(`${other}postgres://app:new@db ${rest}`, other)).toBe(1);
});

test("a failure that was seen before a restart is still reported, although its pattern is stored masked", async () => {
  const { cwd, write } = workspace();
  const options = { cwd, stateDir: join(cwd, "state") };
  const line = `/loop 1h --watch 'cat out' --fail-on '${TOKEN}|down' what is new?`;
  write("out", "down");
  const first = await session([hang()], options);
  first.run(line);
  await first.server.received(1);
  await first.session.dispose();
  write("out", "up");
  const second = await session([], options);
  second.on("loop_wait", () => second.session.dispose());
  await second.run(line);
  expect([second.of("loop_end")[0].reason, second.leaks()]).toEqual(["fail_on", []]);
});

test("a gateway's error does not put its header's value in a notification, even where the error is cut", async () => {
  const message = `${"no ".repeat(60)}key ${PASSWORD}`;
  const env = { OPENAI_CUSTOM_HEADERS: `X-Gateway-Key: ${PASSWORD}` };
  const t = await session([refuse(400, { error: { message } })], { env });
  await t.run("/loop 1ms --count 1 --notify hello");
  expect(t.notices()).toContain("key [masked OPENAI");
  expect([t.notified().length, t.leaks()]).toEqual([1, []]);
});

test.each([
  ["read_file", { path: "notes.txt" }],
  ["read_file", { path: "notes.txt", start_line: 4, end_line: 6 }],
  ["read_file", { path: "notes.txt", start_line: -9, end_line: -6 }],
  ["run_command", { command: "cat notes.txt" }],
  ["run_command", { command: `seq 6000; cat notes.txt; seq 20000; echo ${TOKEN}` }],
])("the result of %s %j is masked", async (tool, args) => {
  const t = await session([callTool(tool, args), reply("Done.")], { approval: "auto" });
  t.write("notes.txt", `${KEY}${TOKEN}\n`);
  await t.run("look");
  expect([t.server.lastToolResult(), t.leaks()]).toEqual([expect.stringContaining("[masked"), []]);
});

test("the system prompt is masked, and the extra body is not", async () => {
  const t = await session([], { system: `use ${TOKEN}`, extraBody: { gateway_key: TOKEN } });
  await t.run("hello");
  const [{ messages, gateway_key }] = t.server.requests;
  expect([messages[0].content, gateway_key]).toEqual([expect.stringMatching(/^use \[masked GITHUB_TOKEN\]/), TOKEN]);
});

test("/loop save masks a variable's value, but keeps a password and a line that the user wrote", async () => {
  const t = await session();
  t.write("day", `/loop 1h --bg /run echo own ${TOKEN}\n`);
  for (const line of ["/loop load day", `/loop --bg 1h /run echo ${TOKEN} ${URL}`, "/loop save day"]) await t.run(line);
  expect(t.read("day")).toContain(`echo own ${TOKEN}\n/loop 1h --bg /run echo [masked GITHUB_TOKEN] ${URL}\n`);
  expect(t.notices().match(/loop \d holds a secret/g)).toEqual(["loop 2 holds a secret"]);
});

test("a secret that --ignore covers is no change, and one that it does not cover is", async () => {
  const ran = async (pattern) => {
    const t = await session();
    await t.run(`/loop 1ms --count 3 --watch 'echo a Authorization: Bearer x$(date +%N)' --ignore '${pattern}'`);
    return t.of("loop_end")[0].info.ran;
  };
  expect([await ran("Bearer \\w+"), await ran("^a")]).toEqual([1, 3]);
});

test("a followed line that pauses inside a password does not send its start", async () => {
  const t = await session();
  t.write("start", URL.replace(/@.*/, ""));
  await t.run("/loop 1ms --count 1 --follow 'cat start; sleep 60' what is new?");
  expect([t.server.lastPrompt(), t.leaks()]).toEqual([expect.stringContaining("app:[masked]"), []]);
});

test.each(["--watch", "--follow"])("a match of %s inside a password is not quoted", async (option) => {
  const t = await session();
  t.write("out", `${URL}\n`);
  await t.run(`/loop 1ms --count 1 --notify ${option} 'cat out' --until 'Jf\\w+'`);
  expect([t.of("loop_end")[0].reason, t.leaks()]).toEqual(["condition", []]);
});

test("a followed key is masked although its lines wait in a state, and go in several requests", async () => {
  const t = await session([reply("ok"), hang()], { contextWindow: 1000, tools: false });
  t.write("out", KEY.repeat(40));
  await t.run("/loop --bg 1ms --follow 'cat out; sleep 60' what is new?");
  await t.server.received(2);
  await t.session.dispose();
  expect(t.leaks()).toEqual([]);
});

test("data from a plugin is masked before it is shortened", async () => {
  const t = await session([], { contextWindow: 600, tools: false });
  t.ctx.conversation.attach("data", { data: [{ source: "plugin", text: `${URL} `.repeat(900) }] });
  await t.run("why?");
  expect(t.server.lastPrompt()).not.toMatch(/Jf6|OpZx|…\]\n\w{1,20}@db/);
});

test("a loop whose line holds a secret resumes its limits as the same line", async () => {
  const { cwd } = workspace();
  const options = { cwd, stateDir: join(cwd, "state") };
  const line = `/loop --bg 1h --for 2h --watch 'true ${URL}'`;
  const first = await session([], options);
  await first.run(line);
  await first.seen("loop_wait");
  await first.session.dispose();
  // A changed line whose time is up would start afresh.
  const path = join(
    options.stateDir,
    readdirSync(options.stateDir).find((name) => name.endsWith(".json")),
  );
  writeFileSync(path, readFileSync(path, "utf8").replace(/"elapsedMs":\d+/, '"elapsedMs":99000000'));
  const second = await session([], options);
  await second.run(line);
  expect(second.notices()).toMatch(/1 iteration/);
});
