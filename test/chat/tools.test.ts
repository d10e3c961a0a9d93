import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { checkArguments } from "../../src/chat/tools/arguments.ts";
import { covers } from "../../src/chat/tools/rules.ts";
import { callTool, chunk, reply, stream } from "../support/server.ts";
import { chat, SAVED_AS } from "../support/session.ts";

const command = (text) => callTool("run_command", { command: text });
const [A, B] = ['{"command":"echo a"}', '{"command":"echo b"}'];
const delta = (fields, name, text) => chunk({ tool_calls: [{ ...fields, function: { name, arguments: text } }] });
const RUN = "run_command";

test.each([
  [
    "interleaved",
    [
      delta({ index: 0, id: "x" }, RUN, ""),
      delta({ index: 1, id: "y" }, RUN, B.slice(0, 5)),
      delta({ index: 0 }, undefined, A),
      delta({ index: 1 }, undefined, B.slice(5)),
    ],
  ],
  [
    "without an index",
    [delta({ id: "x" }, RUN, A.slice(0, 5)), delta({}, undefined, A.slice(5)), delta({ id: "y" }, RUN, B)],
  ],
  ["sharing index 0", [delta({ index: 0, id: "x" }, RUN, A), delta({ index: 0, id: "y" }, RUN, B)]],
  [
    "with empty ids",
    [delta({ index: 0, id: "" }, RUN, A), delta({ index: 0, id: "" }, RUN, ""), delta({ index: 0, id: "" }, "", B)],
  ],
  ["with one id for both", [delta({ index: 0, id: "x" }, RUN, A), delta({ index: 1, id: "x" }, RUN, JSON.parse(B))]],
])("tool-call deltas %s give two calls", async (_, deltas) => {
  const t = await chat([stream(...deltas, chunk({}, "stop")), reply("ok")], { approval: "auto" });
  expect(await t.run("go")).toMatchObject({ text: "ok" });
  const results = t.server.requests[1].messages.filter(({ role }) => role === "tool");
  expect(results.map(({ content }) => content)).toEqual(["exit status 0\na\n", "exit status 0\nb\n"]);
});

test.each([
  ["nope", "{}", 'unknown tool "nope"'],
  [RUN, '{"command":', "must be a JSON object"],
  [RUN, "", '"command" is required'],
  [RUN, '{"command":3}', "must be of type string"],
  ["read_file", '{"path":"missing"}', "no such file"],
  ["loop_start", '{"prompt":"x","interval_seconds":5}', "from 30 to 3600"],
])("%s(%s) goes back to the model as an error", async (name, text, words) => {
  const t = await chat([stream(delta({ id: "x" }, name, text), chunk({}, "tool_calls")), reply("ok")], {
    approval: "auto",
  });
  expect(await t.run("go")).toMatchObject({ text: "ok" });
  expect(t.server.lastToolResult()).toContain(words);
});

test.each([[[]], [[chunk({}, "length")]]])("no call is run from a reply that ends %j", async (ending) => {
  const t = await chat([stream(delta({ id: "x" }, RUN, A), ...ending)], { approval: "auto" });
  expect(await t.run("go")).toMatchObject({ status: "failed" });
  expect(t.of("tool_start")).toEqual([]);
});

test("a turn has at most 20 tool rounds, and neither that limit nor a cancel breaks the next turn", async () => {
  const t = await chat([command("true")], { approval: "auto" });
  expect(await t.run("go")).toMatchObject({ cause: "tools" });
  expect(t.of("tool_end")).toHaveLength(20);
  t.server.handlers = [command("sleep 60"), reply("ok")];
  const cancel = new AbortController();
  t.on("tool_start", () => cancel.abort());
  expect(await t.run("go", cancel)).toEqual({ status: "cancelled" });
  expect(await t.run("go")).toMatchObject({ text: "ok" });
});

test("reasoning state goes back only to the model that sent it", async () => {
  const detail = (text) => ({
    reasoning_details: [{ type: "reasoning.text", index: 0, text }],
    reasoning_content: text,
  });
  const call = delta({ id: "x", extra_content: { signature: "s" } }, RUN, A);
  const t = await chat([stream(chunk(detail("a")), chunk(detail("b")), call, chunk({}, "tool_calls")), reply("ok")], {
    approval: "auto",
  });
  await t.run("go");
  expect(t.server.requests[1].messages[2]).toMatchObject({
    ...detail("ab"),
    tool_calls: [{ extra_content: { signature: "s" } }],
  });
  await t.run("/model other");
  await t.run("more");
  expect(JSON.stringify(t.server.requests[2])).not.toMatch(/reasoning_|extra_content/);
});

test("with tools off, none is offered and none runs", async () => {
  const t = await chat([command("touch made"), reply("ok")], { tools: false, approval: "auto" });
  await t.run("go");
  expect([t.server.requests[0].tools, existsSync(join(t.cwd, "made"))]).toEqual([undefined, false]);
});

test.each([
  [{}, "denied"],
  [{ approval: "deny" }, "denied"],
  [{ approval: "deny", allow: ["git version"] }, "done"],
  [{ approval: "auto" }, "done"],
])("with %j and nobody to ask, a command is %s", async (options, status) => {
  const t = await chat([command("git version --build-options"), reply("ok")], options);
  await t.run("go");
  expect(t.of("tool_end")[0].status).toBe(status);
  expect(t.notices().includes("--allow 'git version --build-options'")).toBe(status === "denied");
});

test("in a loop, an unanswered question is a denial after 60 s", async () => {
  const ask = (_, signal) => new Promise((resolve) => signal.addEventListener("abort", () => resolve(undefined)));
  const t = await chat([command("ls"), reply("ok")], {}, { ask });
  t.on("tool_start", () => vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] }));
  t.on("tool_end", () => vi.useRealTimers());
  const running = t.run("/loop 1s --count 1 go");
  await t.seen("tool_start");
  await vi.advanceTimersByTimeAsync(1);
  vi.setSystemTime(Date.now() + 57_000);
  await vi.advanceTimersByTimeAsync(1000);
  expect(t.of("tool_end")).toEqual([]);
  vi.setSystemTime(Date.now() + 4000);
  vi.advanceTimersByTime(1000);
  expect(await running).toMatchObject({ cause: "tools" });
  expect(t.notices()).toContain("no answer within 1m");
});

test("a loop whose calls are all denied pauses", async () => {
  const t = await chat([
    (response, { messages }) => (messages.at(-1).role === "tool" ? reply("cannot") : command("ls"))(response),
  ]);
  await t.run("/loop 1ms check");
  expect(t.summary()).toContain("Loop paused after 3 consecutive failures");
});

test("`a` allows the same command again, but not with another flag", async () => {
  const asked = [];
  const ask = async (question) => (asked.push(question) === 1 ? "always" : "no");
  const calls = ["git branch --show-current", "git branch --show-current", "git branch -D scratch"].map(command);
  const t = await chat([...calls, reply("ok")], {}, { ask });
  await t.run("go");
  expect(asked).toEqual([expect.stringContaining("--show-current"), expect.stringContaining("-D scratch")]);
});

test("the model is told which commands need no question, and whether others can be asked for", async () => {
  const systemOf = async (options, host) => {
    const t = await chat([], options, host);
    await t.run("go");
    return t.server.requests[0].messages[0].content;
  };
  const allow = ["gh pr view", "loop_start"];
  expect(await systemOf({ allow })).toMatch(/:\n- gh pr view \[ARGUMENTS\]\nAny other will be denied/);
  expect(await systemOf({ allow }, { ask: async () => "no" })).toContain("needs the user's approval");
  for (const options of [{}, { allow, approval: "auto" }, { allow, tools: false }]) {
    expect(await systemOf(options)).not.toContain("without asking");
  }
});

test("a rule covers whole words and never added shell syntax", () => {
  const rule = { text: "gh run list", exact: false };
  const plain = fc.string({ unit: fc.constantFrom(..."ab -='\"*/.") });
  const syntax = fc.constantFrom(";", "&", "|", "\n", "\r", "$(x)", "`x`", "$x", ">", "<", "<(x)", "\\\n");
  fc.assert(fc.property(plain, (args) => covers(rule, `gh run list ${args}`)));
  fc.assert(fc.property(plain, syntax, plain, (a, added, b) => !covers(rule, `gh run list ${a}${added}${b}`)));
  fc.assert(fc.property(fc.stringMatching(/^[!-~]+$/), (suffix) => !covers(rule, `gh run list${suffix}`)));
  expect(covers({ text: "a | b", exact: false }, "a | b")).toBe(true);
  expect(covers({ text: "a | b", exact: false }, "a | b c")).toBe(false);
});

async function read(t, args) {
  t.server.handlers = [callTool("read_file", args), reply("ok")];
  await t.run("/clear");
  await t.run("read");
  return t.server.lastToolResult();
}

test.each(Object.entries(SAVED_AS))("read_file reads ranges and tails of a file saved as %s", async (_, save) => {
  const t = await chat();
  t.write("log", save("one\ncafé\n\n4 €\n"));
  expect(await read(t, { path: "log" })).toBe("one\ncafé\n\n4 €");
  expect(await read(t, { path: "log", start_line: 2, end_line: 2 })).toBe("café");
  expect(await read(t, { path: "log", start_line: -3 })).toBe("café\n\n4 €");
});

test("read_file tails a huge file, caps a long one, and refuses what is not text", async () => {
  const t = await chat();
  t.write("huge", "line\n".repeat(100_000));
  expect(await read(t, { path: "huge" })).toMatch(/go on from line \d+/);
  truncateSync(join(t.cwd, "huge"), 2 ** 33);
  appendFileSync(join(t.cwd, "huge"), "\nnext to last\nlast\n");
  expect(await read(t, { path: "huge", start_line: -2 })).toBe("next to last\nlast");
  t.write("binary", Buffer.from([0x7f, 0x45, 0x4c, 0, 0, 0]));
  expect(await read(t, { path: "binary" })).toContain("binary file");
  execFileSync("mkfifo", [join(t.cwd, "pipe")]);
  expect(await read(t, { path: "pipe" })).toContain("not a regular file");
});

test("read_file needs approval outside the directory and for secrets, also through links", async () => {
  const t = await chat();
  for (const path of ["../work-other/file", ".env.local", "keys/id_ed25519"]) t.write(path, "private");
  symlinkSync("../work-other", join(t.cwd, "out"));
  symlinkSync(".env.local", join(t.cwd, "innocent"));
  for (const path of ["../work-other/file", "out/file", "out/missing", ".env.local", "innocent", "keys/id_ed25519"]) {
    expect(await read(t, { path })).toMatch(/^Denied/);
  }
  await t.run(`/allow read_file ${t.cwd}/.env.local`);
  expect(await read(t, { path: ".env.local" })).toBe("private");
});

test("calls past 16 in one round are answered, not run", async () => {
  const deltas = Array.from({ length: 30 }, (_, index) => delta({ index, id: `c${index}` }, "loop_list", "{}"));
  const t = await chat([stream(...deltas, chunk({}, "tool_calls")), reply("ok")]);
  expect(await t.run("go")).toMatchObject({ text: "ok" });
  expect([t.of("tool_end").length, t.server.lastToolResult()]).toEqual([16, expect.stringContaining("too many")]);
});

test("other common names of secret files are recognized, and source files are not", async () => {
  const t = await chat();
  const secret = [
    "secrets.prod.yaml",
    "secrets/db_password",
    "service-account.json",
    "client_secret_1.json",
    "server.key.bak",
    "terraform.tfstate.backup",
    ".git/modules/x/config",
    ...["server.key.tmp", "server.key copy", "#.env#", "credentials (1).json", "appSecrets.json", "secrets.yaml.dec"],
    ...[".secrets.sh", "prod.env.local", "api_key.txt", "token.json", ".dev.vars", "shop-adminsdk-ab12c.json"],
  ];
  const source = [
    "secret.ts",
    "src/secrets/index.ts",
    "client_secret.py",
    "config",
    "secretary.json",
    "token.go",
    "design-token.json",
    "docs/secrets.md",
  ];
  for (const path of [...secret, ...source]) {
    t.write(path, "text");
    expect([path, await read(t, { path })]).toEqual([
      path,
      secret.includes(path) ? expect.stringMatching(/^Denied/) : "text",
    ]);
  }
});

test("0 is a value for a required parameter, and means unused for any other", () => {
  const parameters = { needed: { type: "integer" }, spare: { type: "integer" } };
  expect(checkArguments({ parameters, required: ["needed"] }, { needed: 0, spare: 0 })).toEqual({ needed: 0 });
});
