import { exec, spawnSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { CLI, program } from "./support/program.ts";
import { callTool, chunk, refuse, reply, stream } from "./support/server.ts";
import { isAlive, NOT_UTF8, SAVED_AS } from "./support/session.ts";

test("replies go raw to stdout; statistics go to stderr; reasoning goes nowhere", async () => {
  const p = await program([stream(chunk({ reasoning: "hm" }), chunk({ content: "**ok**\x1b[2J" }, "stop"))]);
  expect(await p.run(["hi"])).toEqual({
    status: 0,
    stdout: "**ok**\n",
    stderr: expect.stringMatching(/^~[\d,]+ tokens.*s\n$/),
  });
});

test("an unquoted loop keeps its own options and the shell's word boundaries", async () => {
  const p = await program();
  const { stdout, status } = await p.run([
    "--model",
    "m",
    "/loop",
    "1s",
    "--count",
    "1",
    "/run",
    "printf",
    "[%s]",
    "a b",
    "$HOME;",
  ]);
  expect(stdout).toMatch(
    /^Looping every 1s, up to 1 time\(s\): .*\n\[loop 1\/1\] \S+\n\[a b\]\[\$HOME;\]\nLoop finished after 1\/1 iteration\(s\)\n$/,
  );
  expect(status).toBe(0);
});

test("piped input goes whole with a prompt, and is refused past its limit or when binary", async () => {
  const p = await program();
  await p.run(["review this", "--model", "other"], `/exit\n${"line\n".repeat(30_000)}`);
  expect(p.server.lastPrompt().match(/^line$/gm)).toHaveLength(30_000);
  expect(p.server.requests[0].model).toBe("other");
  expect(await p.run(["hi"], "x".repeat(9 << 20))).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("8 MiB"),
  });
  expect(await p.run(["hi"], Buffer.alloc(10))).toMatchObject({ status: 2, stderr: expect.stringContaining("binary") });
  expect(await p.run([], "x".repeat(2 << 20))).toMatchObject({ status: 2, stderr: expect.stringContaining("1 MiB") });
});

test.each(["UTF-8", "BOM", "UTF-16LE", "no final newline"])(
  "a script saved as %s runs in order, to its end",
  async (form) => {
    const p = await program();
    const { stdout } = await p.run(
      [],
      SAVED_AS[form]("/run echo é\n\n/loop 20ms --count 2 /run echo b\n/run echo c\n"),
    );
    expect(stdout.split("\n").filter((line) => line.length === 1)).toEqual(["é", "b", "b", "c"]);
  },
);

test.each([
  ["/run false\n/run true", 0],
  ["/run true\n/run false\n\n", 1],
  ["/run true\n/exit\n/run false", 0],
  ["fails", 1],
  ["/nope", 2],
  ["/loop 0s hi", 2],
  ["/loop 1s /exit", 2],
  ["/loop 1ms --count 2 /run false", 1],
  ["/loop 1ms fails\n/status", 1],
  ["/loop --bg 1ms fails", 1],
  ["/loop --bg 1h /status\n/loop pause", 0],
  ["/loop 1ms --count 2 --until-ok /run false", 3],
  ["/loop --bg 20ms --count 2 --until-ok /run false", 3],
  [`/loop --bg --count 1 --until-ok /run false\n${"/loop 1s --count 1 /run true\n".repeat(30)}`, 3],
  ["/loop 1ms --until-ok /run true", 0],
  ["/loop 1h --follow true", 0],
  ["/loop 1h --for 50ms --follow 'sleep 60'", 0],
  ["/loop 1h --follow 'echo a; exit 4' --until b", 1],
  ["/loop --bg --follow 'exit 4'\n/status", 1],
  ["/loop --bg --follow no-such-program\n/status", 1],
  ["/loop 1h --follow 'echo a' --until b", 3],
  ["/loop 1h --follow 'echo b; sleep 60' --until b", 0],
  ["/loop 1h --follow 'echo b c; sleep 60' --until b --fail-on c", 1],
  ["/loop 1ms --until done --fail-on red /run echo done red", 1],
  ["/loop --bg --fail-on red /run echo red\n/status", 1],
  ["/loop 1ms --count 2 --fail-on red /run echo green", 0],
  ["/loop --bg 1h --until-ok /run false\n/loop stop", 0],
  ["/loop --bg 1h --until-ok /run false\n/loop pause", 0],
  ["/loop 1ms --count 1 --until-ok /run false\n/status", 0],
  ["/loop 1ms --count 1 --fail-on red /run echo red\n/status", 0],
  ["/loop --bg --fail-on red /run echo red\n/loop --bg --count 1 --until-ok /run false\n/status", 1],
  ["/loop --bg --count 1 /run false\n/status", 0],
  ["/loop --bg --count 1 /run false", 1],
])("the script %j exits with %i", async (script, status) => {
  const p = await program([refuse(400, {})]);
  expect((await p.run([], script)).status).toBe(status);
});

test.each([
  ["stop", "/loop 1h --until-ok /run false", 3],
  ["pause", "/loop 1h --until-ok /run false", 3],
  ["stop", "/loop --bg 1h --until-ok /run false", 3],
  ["pause", "/loop --bg 1h --until-ok /run false", 3],
  ["pause", "/loop 1h --until-ok /run false\n/loop resume", 3],
  ["stop", "/loop 1h /run false", 0],
  ["pause", "/loop --bg 1h --fail-on red /run true", 0],
])("a %s from outside, in the script %j, gives %i", async (order, script, status) => {
  const p = await program();
  const onWait = `({ type }) => type === "loop_wait" && session.loops.${order}()`;
  p.write("outside.mjs", `export default (session) => void session.subscribe(${onWait});`);
  expect((await p.run(["--plugin", "outside.mjs"], script)).status).toBe(status);
});

test("a background loop that cannot price its budget still sets the exit status", async () => {
  const p = await program();
  const line = "/loop --bg 1ms --budget $1 --until never hi";
  expect((await p.run([], line)).status).toBe(1);
  expect((await p.run([], `${line}\n/status`)).status).toBe(3);
});

test.each([
  [["--modle", "x"], 'unknown flag "--modle". Did you mean --model?'],
  [["hi", "--nope"], 'unknown flag "--nope"'],
  [["--model"], "model"],
  [["--model", "--json"], "model"],
  [["--no-tools=maybe"], '--no-tools must be 1 or 0, got "maybe"'],
  [["--yolo=1", "--approval", "deny"], "not both"],
  [["--approval", "maybe"], '"maybe"'],
  [["--idle-timeout", "soon"], 'invalid --idle-timeout "soon"'],
  [["--context-window", "big"], '"big"'],
  [["--base-url", "localhost:1"], "invalid base URL"],
  [["--resume", "missing"], "cannot resume"],
  [["--api", "grpc"], "must be chat or responses"],
  [["--extra-body", "[1]"], "--extra-body must be a JSON object"],
  [["--plugin", "missing.mjs"], "cannot load plugin missing.mjs"],
])("%j is bad usage", async (args, words) => {
  const p = await program();
  expect(await p.run(args)).toEqual({ status: 2, stdout: "", stderr: expect.stringContaining(words) });
});

test("--help and --version print; flags beat LOOPCHAT_*, which beats OPENAI_*; no file is read for settings", async () => {
  const p = await program([], { LOOPCHAT_MODEL: "from-env", LOOPCHAT_NO_TOOLS: "1", LOOPCHAT_UNRELATED: "x" });
  p.write(".env", "OPENAI_API_KEY=sk-from-a-file-123\n");
  expect((await p.run(["--help"])).stdout).toContain("--base-url");
  expect((await p.run(["--version"])).stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
  await p.run(["hi"]);
  await p.run(["--model", "from-flag", "hi"]);
  expect(p.server.requests.map(({ model, tools }) => [model, tools])).toEqual([
    ["from-env", undefined],
    ["from-flag", undefined],
  ]);
  expect(JSON.stringify(p.server.headers)).not.toContain("sk-from");
});

test.each([
  [["--no-tools=1", "hi"], {}, { prompt: "hi", hasTools: false }],
  [["--no-tools=0", "hi"], { LOOPCHAT_NO_TOOLS: "1" }, { prompt: "hi", hasTools: true }],
  [["--no-tools=true", "--no-tools=off", "hi"], {}, { prompt: "hi", hasTools: true }],
  [["--no-tools", "false", "alarm?"], {}, { prompt: "false alarm?", hasTools: false }],
  [["is", "it", "--no-tools", "true"], {}, { prompt: "is it true", hasTools: false }],
  [["--yolo=0", "--approval", "deny", "--", "say", "--no-tools"], {}, { prompt: "say --no-tools", hasTools: true }],
])("a switch takes =1 or =0, and never the next word: %j", async (args, env, expected) => {
  const p = await program([], env);
  await p.run(args);
  expect({ prompt: p.server.lastPrompt(), hasTools: "tools" in p.server.requests[0] }).toEqual(expected);
});

test("a switch after a /command belongs to that command", async () => {
  const p = await program();
  expect((await p.run(["/run", "echo", "--json", "-h"])).stdout).toBe("--json -h\n");
});

test.each([
  [["--approval", "sk-own-123"]],
  [["--base-url", "htp://host/?key=sk-own-123"]],
  [["--resume", "sk-own-123"]],
  [["--json=sk-own-123"]],
  [["--api", "gsk_NotInTheEnvironment123"]],
  [["--resume", "sk-proj.NotInTheEnvironment123"]],
  [["--lang=gsk_NotInTheEnvironment123"]],
])("a key given as a bad value is not echoed: %j", async (args) => {
  const p = await program([], { OPENAI_API_KEY: "sk-own-123" });
  const { status, stderr } = await p.run(args);
  expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining("[key]") });
  expect(stderr).not.toContain("123");
});

test("an error that ends the program does not show the panel's token", async () => {
  const p = await program();
  const plugin = "export default async (session) => { throw new Error(await session.web.open()); };";
  writeFileSync(`${p.cwd}/plugin.mjs`, plugin);
  const { status, stderr } = await p.run(["--plugin", "plugin.mjs"]);
  expect(status).toBe(2);
  expect(stderr).toMatch(/cannot load plugin plugin.mjs: http:\S+\[key\]\n/);
});

test.each(["transcript-of-2026-12-26", "runs/4f9a2c7d1e8b3a6f0"])(
  "the file %s is not taken for a key",
  async (name) => {
    const p = await program();
    expect((await p.run(["--resume", name])).stderr).toContain(name);
  },
);

test("--record and --resume carry a conversation across runs", async () => {
  const p = await program();
  await p.run(["--record", "t.jsonl", "one"]);
  await p.run(["--resume", "t.jsonl", "two"]);
  await p.run(["--resume", "t.jsonl", "three"]);
  expect(p.server.requests[2].messages).toHaveLength(6);
});

test("a script's next line is never the answer to a question", async () => {
  const p = await program([callTool("run_command", { command: "git status" }), reply("ok")]);
  expect((await p.run([], "check\ny\n")).stderr).toContain("--allow 'git status'");
  expect(p.server.lastPrompt()).toBe("y");
});

test.each([
  ["SIGINT", 130],
  ["SIGTERM", 143],
  ["SIGHUP", 129],
  ["SIGQUIT", 131],
  ["SIGALRM", 142],
])("%s exits with %i, drops the script, leaves no child and keeps the transcript whole", async (signal, status) => {
  const p = await program();
  const { child, seen, ended } = p.start(
    ["--record", "t.jsonl"],
    `/loop 1s /run trap '' TERM; echo pid $$; sleep 60\n/run echo later\n`,
  );
  await expect.poll(() => seen.stdout).toMatch(/pid \d+/);
  child.kill(signal);
  child.kill(signal);
  expect(await ended).toMatchObject({
    status,
    stderr: "",
    stdout: expect.stringMatching(/Loop cancelled after 0\/10 iteration\(s\)\n$/),
  });
  await expect.poll(() => isAlive(/pid (\d+)/.exec(seen.stdout)[1])).toBe(false);
  expect(JSON.parse(p.read("t.jsonl").trim().split("\n").at(-1)).type).toBe("output");
});

test("a closed pipe ends it quietly", async () => {
  const p = await program();
  const { child, ended } = p.start(["/run yes"]);
  child.stdout.once("data", () => child.stdout.destroy());
  expect(await ended).toMatchObject({ status: 141, stderr: "" });
});

test("long output arrives whole", async () => {
  const p = await program();
  expect((await p.run(["/run seq 500000"])).stdout.split("\n")).toHaveLength(500_001);
});

test("quiet ticks and --notify put nothing in a pipe, but show in --json, which is all that stdout holds", async () => {
  const p = await program();
  const line = "/loop 1ms --count 3 --notify --watch true go";
  const plain = await p.run([line]);
  expect(plain.stdout.split("\n")).toHaveLength(6);
  expect(plain.stdout + plain.stderr).not.toMatch(/[\x07\x1b]/);

  p.write("noisy.mjs", 'export default () => { console.log("noise"); setInterval(() => {}, 1000); }');
  const { stdout } = await p.run(["--json", "--plugin", "noisy.mjs", line]);
  const events = stdout
    .trim()
    .split("\n")
    .map((text) => JSON.parse(text));
  expect(events.flatMap(({ result }) => result ?? [])).toEqual(["ran", "skipped", "skipped"]);
  expect(events.at(-1)).toMatchObject({ type: "notification", loop: 1, background: false });
});

test("piped input is not sent again by a loop that the model starts", async () => {
  const p = await program([callTool("loop_start", { prompt: "check", count: 1 }), reply("ok")]);
  await p.run(["--yolo", "keep an eye on this"], "piped");
  expect(p.server.lastPrompt()).toBe("check");
});

test("leaving says how many loops it stopped", async () => {
  const p = await program();
  expect((await p.run([], "/loop --bg /status\n/loop --bg /status\n/exit\n")).stderr).toContain("Stopped 2 loop(s)");
});

test("--web keeps no script alive, and its token out of the events", async () => {
  const p = await program();
  const { status, stdout, stderr } = await p.run(["--web", "--json", "/loops web"]);
  expect([status, stdout, stderr]).toEqual([0, "", expect.stringContaining("#token=")]);
  const taken = new URL(p.server.url).port;
  expect(await p.run(["--web", "--web-port", taken, "/status"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("in use"),
  });
});

const inShell = ({ cwd, env }, script) =>
  spawnSync("sh", ["-c", script, process.execPath, CLI], { cwd, env, encoding: "utf8" });

test.runIf(existsSync("/dev/full"))("output that cannot be written is a failure", async () => {
  expect(inShell(await program(), '"$0" "$1" /status >/dev/full')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("no space"),
  });
});

test("a deleted working directory is named", async () => {
  const p = await program();
  expect(inShell(p, 'mkdir a; cd a; rmdir ../a; "$0" "$1" /status').stderr).toContain(
    "working directory has been deleted",
  );
  expect((await p.run([], '/run rmdir "$PWD"\n/run ls\n')).stderr).toMatch(/working directory .* has been deleted/);
});

test("SIGTERM while a stalled reader holds up the last output is status 143", async () => {
  const p = await program([reply("x".repeat(2 << 20))]);
  const { child, seen } = p.start([], "/loop --bg 1h /status\n/loop pause\nhi\n");
  child.stdout.pause();
  await expect.poll(() => seen.stderr).toContain("Stopped 1 loop(s)");
  child.kill("SIGTERM");
  await expect.poll(() => child.exitCode).toBe(143);
});

test("a plugin may have a signal that would otherwise end the program", async () => {
  const p = await program();
  p.write("plugin.mjs", 'export default () => void process.on("SIGUSR2", () => console.log("heard"));');
  const { status, stdout } = await p.run(["--plugin", "plugin.mjs", "/run kill -USR2 $PPID; sleep 0.1"]);
  expect([status, stdout]).toEqual([0, "heard\n"]);
});

test("OPENAI_CUSTOM_HEADERS reach the endpoint, and no command", async () => {
  const p = await program([], { OPENAI_CUSTOM_HEADERS: "X-Team: shop\nX-Pass: a:b" });
  const { stdout } = await p.run([], "hi\n/run env\n");
  expect(p.server.headers.at(-1)).toMatchObject({ "x-team": "shop", "x-pass": "a:b" });
  expect(stdout).toContain("OPENAI_MODEL");
  expect(stdout).not.toContain("X-Pass");
});

test.each(["X Team: shop", "X-Team: 日本"])("the custom header %s is refused by name, at once", async (line) => {
  const p = await program([], { OPENAI_CUSTOM_HEADERS: `X-Fine: yes\n${line}` });
  const { stderr } = await p.run(["hi"]);
  expect(stderr).toBe("line 2 of OPENAI_CUSTOM_HEADERS is no header; write Name: value, in ASCII\n");
});

test.each([
  ["true |", true],
  ["echo |", true],
  ["echo some |", false],
  [": >empty; <empty", true],
  ["</dev/null", false],
])("`%s loopchat PROMPT` sends the prompt, and warns of empty input: %s", async (input, isWarned) => {
  const p = await program();
  const line = `${input} "${process.execPath}" "${CLI}" 'review this'`;
  const { stderr } = await promisify(exec)(line, { cwd: p.cwd, env: p.env });
  expect(stderr.includes("the piped input is empty")).toBe(isWarned);
  expect(p.server.lastPrompt()).toContain("review this");
});

test("/loop says that it reads no piped input at a terminal, but not under cron", async () => {
  const p = await program();
  const line = "/loop 1s --count 1 /status";
  const underCron = await p.start([line], "", ["sh", "-c", ': | "$@"', "-"]).ended;
  expect(underCron).toMatchObject({ status: 0, stderr: "" });
  const args = ["-c", 'echo text | "$@"', "-", process.execPath, CLI, line];
  const term = await p.terminal({ file: "/bin/sh", args, ready: /Loop finished/ });
  expect(term.text()).toContain("/loop reads no piped input");
});

test.each(Object.entries(NOT_UTF8))("a script saved as %s is refused", async (_, save) => {
  const result = await (await program()).run([], save("/run echo a\n/run echo "));
  expect(result).toEqual({ status: 2, stdout: "", stderr: expect.stringMatching(/script.*save it as UTF-8/) });
});

test("piped data with bad bytes goes with U+FFFD, and one warning", async () => {
  const p = await program();
  const { status, stderr } = await p.run(["why?"], Buffer.from("a\xe9\nb\xff\n", "latin1"));
  expect([status, stderr.match(/not valid UTF-8/g).length]).toEqual([0, 1]);
  expect(p.server.lastPrompt()).toContain("a\ufffd\nb\ufffd");
});
