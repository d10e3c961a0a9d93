import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { InputHistory } from "../../src/terminal/input/history.ts";
import { notificationFor } from "../../src/terminal/output/notification.ts";
import { CLI, program } from "../support/program.ts";
import { callTool, chunk, hang, reply, sse } from "../support/server.ts";
import { isAlive, workspace } from "../support/session.ts";

const [CTRL_C, CTRL_D, CTRL_Z, ESCAPE, UP, LEFT] = ["\x03", "\x04", "\x1a", "\x1b", "\x1b[A", "\x1b[D"];
const paste = (text) => `\x1b[200~${text}\x1b[201~`;
const PROMPT = /^>$/;
/** A command that waits until the test creates a file. */
const afterFile = (name) => `until test -e ${name}; do sleep 0.02; done`;

test.each([
  ["Ctrl+C", CTRL_C],
  ["Escape", ESCAPE],
])("%s cancels a loop in its sleep, a stream and a child, and the REPL lives", async (_, key) => {
  const p = await program([hang(chunk({ content: "partial" }))]);
  const term = await p.terminal();
  const phases = [
    ["/loop 1h --count 3 /run true", /Next iteration in .* stops$/, "1/3"],
    ["/loop 1h --count 4 hi", /partial$/, "0/4"],
    ["/loop 1h --count 5 /run sleep 60 & echo pid $!; wait", /pid \d+$/, "0/5"],
  ];
  for (const [line, reached, count] of phases) {
    term.type(`${line}\r`);
    await term.shows(reached);
    term.type(key);
    await term.shows(new RegExp(`\\nLoop cancelled after ${count} iteration\\(s\\).*\\n>$`));
  }
  expect(term.text()).not.toContain("Next iteration");
  await expect.poll(() => isAlive(/pid (\d+)/.exec(term.text())[1])).toBe(false);
  term.type(CTRL_D);
  expect(await term.exited).toBe(0);
});

test("Ctrl+C clears the line, and twice on an empty line leaves with the terminal restored", async () => {
  const term = await (await program()).terminal();
  term.type("draft");
  await term.endsWith("> draft");
  term.type(CTRL_C + CTRL_C);
  await term.shows(/again.*\n>$/);
  expect(term.screen.modes.bracketedPasteMode).toBe(true);
  term.type(CTRL_C);
  expect(await term.exited).toBe(0);
  await expect.poll(() => term.screen.modes.bracketedPasteMode).toBe(false);
});

test("lines typed ahead run afterwards in order, unless Ctrl+C dropped them", async () => {
  const p = await program();
  const term = await p.terminal();
  term.type(`/run ${afterFile("go")}\r/run echo one\r/run echo two\rhalf`);
  await term.endsWith("> half");
  p.write("go", "");
  await term.shows(/\n> \/run echo one\none\n> \/run echo two\ntwo\n> half$/);
  term.type(`${CTRL_C}/loop 1h /run true\r`);
  await term.shows("Next iteration");
  term.type(`/run touch dropped\r${CTRL_C}/run echo end\r`);
  await term.shows(/\nend\n>$/);
  expect(existsSync(join(p.cwd, "dropped"))).toBe(false);
});

test("/loop status and /loop stop act at once during a blocking loop, whose quiet ticks take one line", async () => {
  const term = await (await program()).terminal();
  term.type("/loop 20ms --changes /run echo same\r");
  await term.shows(/\nsame\nNo change ×\d\d.*$/);
  term.type("/loop status\r");
  await term.shows(/#1 (waiting|running) · every 20ms/);
  term.type("/loop stop\r");
  await term.shows(/Loop stopped after.*\n>$/);
});

test("the status line shows a change that --confirm holds back", async () => {
  const term = await (await program()).terminal();
  term.type("/loop 200ms --confirm 100 --watch 'test -e seen && echo down || echo up; touch seen'\r");
  await term.shows(/\nup\nnot confirmed \(\d+ of 100\): up → down · Next.*$/);
});

test.each(["half typed", `${"wrapped ".repeat(12)}end`, "漢字".repeat(25), "x".repeat(27)])(
  "a background block appears above the draft %j, and the cursor stays",
  async (draft) => {
    const p = await program();
    const term = await p.terminal({ cols: 40 });
    term.type(`/loop --bg 1h /run ${afterFile("go")}; echo news\r`);
    await term.endsWith(/^\[1 loop\] >$/);
    term.type(`${draft}${LEFT}${LEFT}`);
    await term.endsWith(draft.slice(-4));
    p.write("go", "");
    await term.shows(/ends it\n#1 \[iteration 1\/10\].*\n\/run.*\nnews\n\[1 loop\] > [^\n]*$/);
    term.type("!\r");
    await p.server.received(1);
    expect(p.server.lastPrompt().split("\n").at(-1)).toBe(`${draft.slice(0, -2)}!${draft.slice(-2)}`);
  },
);

test("a background block never cuts into a streaming reply", async () => {
  let open;
  const p = await program([
    (response) => {
      open = response.writeHead(200);
      open.write(sse(chunk({ content: "first\n" })));
    },
  ]);
  const term = await p.terminal();
  term.type(`/loop --bg 1ms --count 2 /run ${afterFile("go")}; echo news; echo >> runs\rhi\r`);
  await term.shows(/first$/);
  p.write("runs", "");
  p.write("go", "");
  await expect.poll(() => p.read("runs")).toBe("\n\n");
  open.end(sse(chunk({ content: "second" }, "stop")));
  await term.shows(/first\nsecond\n.*tokens.*\n#1 \[iteration 1\/2\].*\nnews\n/);
});

test("a question shows the whole command, and keys typed before it do not answer it", async () => {
  let respond;
  const p = await program([
    (response) => {
      respond = () => callTool("run_command", { command: "touch made\r\x1b[2K" })(response);
    },
    reply("ok"),
  ]);
  const term = await p.terminal();
  term.type("go\r");
  await p.server.received(1);
  await term.endsWith(/^[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏]/);
  term.type("y\rdraft");
  await term.endsWith("> draft");
  respond();
  await term.shows(/touch made\\r\\x1b\[2K\n.*\nAllow\? \[y\/n\/a\] >$/);
  term.type("n\r");
  await term.shows(/→ denied.*\n> y\n.*\n> draft$/s);
  expect(p.server.lastPrompt()).toBe("y");
});

test("a paste is one message, sent on Enter, and runs no command hidden in it", async () => {
  const p = await program();
  const term = await p.terminal();
  term.type(paste("/run touch made\r/exit\r"));
  await term.endsWith("> [paste #1: 2 lines]");
  term.type(`\r/loop 1s --count 1 ${paste("/run touch made\nmore")}\rac${LEFT}${paste("b")}\rone\\\rtwo\r`);
  await p.server.received(4);
  const prompts = p.server.requests.map(({ messages }) => messages.at(-1).content);
  expect(prompts).toEqual(["/run touch made\n/exit", "/run touch made\nmore", "abc", "one\ntwo"]);
});

test("Up recalls the text of a paste, which can be edited, and of a long one its first lines", async () => {
  const p = await program();
  const term = await p.terminal();
  const long = "a line of a log\n".repeat(200).trim();
  term.type(`why ${paste("one\ntwo")}\r`);
  await term.shows(/tokens.*>$/s);
  term.type(UP);
  await term.endsWith("> why one↵two");
  term.type(`?\r${paste(long)}\r`);
  await term.shows(/(tokens.*){3}>$/s);
  term.type(UP);
  await term.endsWith(/^> a line of a log↵.*log\[paste #3: 150 more lines\]$/);
  term.type("\r");
  await p.server.received(4);
  const prompts = p.server.requests.map(({ messages }) => messages.at(-1).content);
  expect(prompts).toEqual(["why one\ntwo", "why one\ntwo?", long, long]);
});

test("history lasts across runs, privately, without lines that start with a space", async () => {
  const p = await program();
  const first = await p.terminal();
  first.type(`${paste("/run touch made\nsecond line")}\r/status\r /help\r${CTRL_D}`);
  await first.exited;
  const file = join(p.home, ".local/state/loopchat/history.jsonl");
  expect(readFileSync(file, "utf8")).toBe('"\\n/run touch made\\nsecond line"\n"/status"\n');
  expect(statSync(file).mode & 0o777).toBe(0o600);

  const second = await p.terminal();
  second.type(UP);
  await second.endsWith("> /status");
  second.type(`${UP}\r`);
  await p.server.received(2);
  expect(p.server.lastPrompt()).toBe("/run touch made\nsecond line");
});

test("two REPLs share a bounded history without losing lines", () => {
  const { home } = workspace();
  const repls = [new InputHistory(home), new InputHistory(home)];
  const lines = Array.from({ length: 6000 }, (_, number) => `line ${number}`.padEnd(100));
  for (const [number, line] of lines.entries()) repls[number % 2].add(line);
  expect(repls[0].load()).toEqual(lines.slice(-1000).reverse());
  for (const name of ["history.jsonl", "history.1.jsonl"])
    expect(statSync(join(home, name)).size).toBeLessThan(150_000);
});

test("Tab completes", async () => {
  const term = await (await program()).terminal();
  term.type("/gi\tbl\t");
  await term.endsWith("> /git blame");
});

test.each([
  [{}, /\nTitle\n• item\n/, true],
  [{ NO_COLOR: "1" }, /\n# Title\n- \*\*item\*\*\n/, false],
])("with %j, Markdown shows as %s", async (env, shown, hasColour) => {
  const term = await (await program([reply("# Title\n- **item**")], env)).terminal();
  term.type("hi\r");
  await term.shows(shown);
  expect(/\x1b\[\d+m/.test(term.raw)).toBe(hasColour);
});

test("--notify notifies once of the end, and never of a quiet tick", async () => {
  const term = await (await program()).terminal();
  term.type("/loop 1ms --count 5 --notify --changes /run true\r");
  await term.shows(/finished.*\n>$/);
  expect(term.raw.match(/\x07\x1b\]9;[^\x07]*\x07/g)).toEqual([expect.stringContaining("Loop finished")]);
});

test("resizing keeps the output and one copy of the draft", async () => {
  const term = await (await program()).terminal();
  term.type("/run echo kept\rdraft");
  await term.shows(/\nkept\n> draft$/);
  term.resize(40);
  term.type(" more");
  await term.shows(/\nkept\n> draft more$/);
});

test("Ctrl+Z gives the shell a sane terminal, and fg brings the draft back", async () => {
  const p = await program([], { PS1: "shell$ " });
  const term = await p.terminal({ file: "/bin/sh", args: ["-i"], ready: "shell$" });
  term.type(`'${process.execPath}' '${CLI}'\r`);
  await term.endsWith(PROMPT);
  term.type(`draft${CTRL_Z}`);
  await term.shows(/Stopped.*\nshell\$$/s);
  term.type("fg\r");
  await term.endsWith("> draft");
  term.type(" more\r");
  await term.shows("Hello.");
  expect(p.server.lastPrompt()).toBe("draft more");
});

test("TERM=dumb gets no escape sequence, and Ctrl+C still only cancels", async () => {
  const term = await (await program([reply("**ok**")])).terminal({ term: "dumb" });
  term.type("/loop 1h hi\r");
  await term.shows("Estimate");
  term.type(CTRL_C);
  await term.shows(/Loop cancelled after 1\/10.*\n>$/);
  term.type(CTRL_D);
  expect(await term.exited).toBe(0);
  expect(term.raw).not.toContain("\x1b");
});

test("one LINE on a terminal counts down, and Ctrl+C is status 130", async () => {
  const term = await (await program()).terminal({ args: [CLI, "/loop 1h /run true"], ready: /Next iteration/ });
  term.type(CTRL_C);
  expect(await term.exited).toBe(130);
});

test("Backspace deletes a paste whole, and Enter shows how it starts", async () => {
  const p = await program();
  const term = await p.terminal();
  term.type(`see ${paste("a\nb")}\x7f${paste("c\nd")}\r`);
  await term.shows("│ c\n│ d\nHello.");
  expect(p.server.lastPrompt()).toBe("see c\nd");
});

test("what waits behind a blocking loop is shown, and Ctrl+C drops it, Ctrl+D too", async () => {
  const term = await (await program()).terminal();
  term.type("/loop 1h /run true\r");
  await term.shows("Next iteration");
  term.type(`/status\r${CTRL_D}`);
  await term.endsWith("1 line(s) queued, then leaving");
  term.type(CTRL_C);
  await term.shows(/Dropped 1 line.*\nLoop cancelled.*\n>$/);
});

test("under TERM=dumb too, a key typed before a question does not answer it", async () => {
  let respond;
  const hold = (response) => {
    respond = () => callTool("run_command", { command: "touch made" })(response);
  };
  const p = await program([hold, reply("ok")]);
  const term = await p.terminal({ term: "dumb" });
  term.type("go\r");
  await p.server.received(1);
  term.type("y");
  await term.endsWith(/^y$/);
  respond();
  await term.endsWith("Allow?");
  term.type("\rn\r");
  await term.shows("→ denied");
});

test("closing the window ends it without a stack trace or a child left", async () => {
  const p = await program();
  const term = await p.terminal({ file: "/bin/sh", args: ["-c", 'exec "$0" "$1" 2>errors', process.execPath, CLI] });
  term.type("/loop 1h /run echo pid $$; sleep 60\r");
  await term.shows(/pid \d+/);
  const child = /pid (\d+)/.exec(term.text())[1];
  term.closeWindow();
  await expect.poll(() => isAlive(term.pid) || isAlive(child)).toBe(false);
  expect(p.read("errors")).toBe("");
});

test("a long paste among a command's arguments stays an argument", async () => {
  const term = await (await program()).terminal();
  term.type(`/run echo ${paste("word ".repeat(200))} | wc -w\r`);
  await term.shows(/\n\s*200\n>$/);
});

test("a line that holds the key stays out of the history", async () => {
  const key = "sk-0123456789abcdef";
  const p = await program([], { OPENAI_API_KEY: key });
  const term = await p.terminal();
  term.type(`/run echo ${key}\r/status\r${CTRL_D}`);
  await term.exited;
  expect(readFileSync(join(p.home, ".local/state/loopchat/history.jsonl"), "utf8")).toBe('"/status"\n');
});

test("a background loop notifies while a command holds the foreground", async () => {
  const p = await program();
  const term = await p.terminal();
  term.type("/loop --bg 20ms --notify --until-ok /run test -e go\r/run touch go; sleep 300\r");
  await expect.poll(() => term.raw).toMatch(/\x07\x1b\]9;[^\x07]*--until-ok held/);
  term.type("\x03\x04");
  await term.exited;
});

test("/loops web prints the address at once, also during a blocking loop, and the same again", async () => {
  const term = await (await program()).terminal();
  term.type("/loop 1h /status\r");
  await term.shows(/Next iteration/);
  term.type("/loops web\r/loops web\r");
  await term.shows(/(http:\/\/127\.0\.0\.1:\d+\/#token=\w{48})\n.*\1/s);
});

async function underBash() {
  const p = await program([], { PS1: "shell$ " });
  const term = await p.terminal({ file: "bash", args: ["--norc", "-i"], ready: "shell$" });
  term.type(`'${process.execPath}' '${CLI}'\r`);
  await term.endsWith(PROMPT);
  term.type("/run echo pid $PPID\r");
  await term.shows(/pid \d+\n>$/);
  return { term, pid: Number(/pid (\d+)/.exec(term.text())[1]) };
}

test.each(["Ctrl+Z", "SIGSTOP"])("after %s, the shell's kill ends it", async (how) => {
  const { term, pid } = await underBash();
  if (how === "SIGSTOP") process.kill(pid, how);
  else term.type(CTRL_Z);
  await term.shows(/Stopped.*\nshell\$$/s);
  term.type("kill %1\r");
  await expect.poll(() => isAlive(pid)).toBe(false);
});

test.each(["kill -HUP %1", "bg; wait %1; kill %1"])("after Ctrl+Z, %s ends it too", async (line) => {
  const { term, pid } = await underBash();
  term.type(CTRL_Z);
  await term.shows(/Stopped.*\nshell\$$/s);
  term.type(`${line}\r`);
  await expect.poll(() => isAlive(pid)).toBe(false);
});

test("after SIGSTOP and fg, keys arrive raw again", async () => {
  const { term, pid } = await underBash();
  process.kill(pid, "SIGSTOP");
  await term.shows(/Stopped.*\nshell\$$/s);
  term.type("fg\r");
  await term.endsWith(PROMPT);
  term.type("/gi\t");
  await term.endsWith("> /git");
});

test("keys that come in a burst are drawn once, also in the middle of a line", async () => {
  const p = await program();
  const term = await p.terminal();
  term.type(`<>${LEFT}${"word ".repeat(3200)}\r`);
  await p.server.received(1);
  expect([p.server.lastPrompt(), term.raw.length < 200_000]).toEqual([`<${"word ".repeat(3200)}>`, true]);
});

test.each([
  ["under --no-record", ["--no-record"], "/run echo one"],
  ["that holds a password", [], "/run echo one pg://a:pw@db"],
])("a line %s is recalled in its session, and not stored", async (_, flags, line) => {
  const p = await program();
  const t = await p.terminal({ args: [CLI, ...flags] });
  t.type(`${line}\r`);
  await t.shows(/^one.*\n>$/m);
  t.type("\x1b[A");
  await t.endsWith(`> ${line}`);
  expect(readdirSync(p.home, { recursive: true })).toEqual([]);
});

test("only the end of a huge history is read", () => {
  const { home } = workspace();
  writeFileSync(join(home, "history.jsonl"), `"old"\n"${"x".repeat(1 << 20)}"\n"new"\n`);
  expect(new InputHistory(home).load()).toEqual(["new"]);
});

test.each([
  [{}, "\x1b]9;loopchat: a;b\x07"],
  [{ TERM: "foot" }, "\x1b]777;notify;loopchat;a,b\x07"],
  [{ TERM_PROGRAM: "vscode" }, "\x1b]99;;loopchat: a;b\x1b\\"],
  [{ KITTY_WINDOW_ID: "1", TMUX: "x" }, "\x1bPtmux;\x1b\x1b]99;;loopchat: a;b\x1b\x1b\\\x1b\\"],
])("under %j, a notification is %j", (env, sequence) => {
  expect(notificationFor(env, "a;b\x07")).toBe(sequence);
});

test("a history file that is a pipe is not opened", () => {
  const { home } = workspace();
  execFileSync("mkfifo", [join(home, "history.jsonl")]);
  expect(new InputHistory(home).load()).toEqual([]);
});

test("a condition and the model get only the final text of a redrawn line", async () => {
  const p = await program();
  p.write("bar", "FAIL\rfine\n");
  const lines = ["/loop 1ms --count 1 --fail-on FAIL /run cat bar", "why?"];
  expect((await p.run([], lines.join("\n"))).stdout).toContain("--fail-on matched");
  expect(p.server.lastPrompt()).toContain("FAIL\nfine");

  const term = await p.terminal();
  term.type(`${lines.join("\r")}\r`);
  await term.shows(/Hello/);
  expect(term.text()).not.toContain("--fail-on matched");
  expect(p.server.lastPrompt()).toContain(">\nfine");
});

test("Enter with Shift or Alt breaks the line, and an unknown key types nothing", async () => {
  const p = await program();
  const term = await p.terminal();
  term.type("a\x1b[27;2;13~b\x1b\x1b[13;2;1~\x1b[13;2uc\x1b\rd\x1b[27;5;9~\x1b[57441;2u\x1b[<0;12;3M\x1b[1;2;3;4Ze");
  await term.endsWith(/^> a↵b↵c↵de$/);
  term.type("\r");
  await p.server.received(1);
  expect(p.server.lastPrompt()).toBe("a\nb\nc\nde");
});
