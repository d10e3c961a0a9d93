import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { ShellDiagnostics } from "../../../src/loop/output/diagnostics/shell-diagnostics.ts";
import { callsIn } from "../../../src/system/process/calls.ts";
import { reply } from "../../support/server.ts";
import { chat } from "../../support/session.ts";

const once = (t, args) => t.run(`/loop 1ms --count 1 ${args}`);
const script = (t, name, text) => writeFileSync(`${t.cwd}/${name}`, `#!/bin/sh\n${text}\n`, { mode: 0o755 });
const reasonOf = (t) => t.of("loop_end")[0]?.reason;

test.each([
  ["a 2>&1 | b &>log || c", "a | b || c"],
  ["A=1 timeout -k 1 5s ./a 'x | y' \"; it's\" # | z", "./a"],
  ['! test -z "$(a | b) `c`" && d\ne', "(a) | (b) (c) test && d \n e"],
  ["if a; then (b; c) | d; fi", "a ; (b) ; (c) $() | d ; fi"],
  ["a;\n\nbash b.sh", "a ; bash"],
])("the calls in %j", (line, expected) => {
  const shown = callsIn(line).flatMap(({ program, isNested, next }) => [isNested ? `(${program})` : program, next]);
  expect(shown.filter(Boolean).join(" ")).toBe(expected);
});

test.each([
  "--until '^0$' --watch 'nosuch get pods | grep -c Pending || true' /run echo go",
  "--until '^0$' --watch 'nosuch 2>/dev/null | grep -c Pending || true' /run echo go",
  "--until '^0$' /run nosuch 2>&1 | grep -c Pending || true",
  "--until '^0$' --changes /run ./nosuch | grep -c Pending || true",
  "--until '^0$' /run timeout 5 nosuch | grep -c Pending || true",
  "--until '^0$' --follow 'nosuch | grep -c Pending; sleep 0.3'",
  "--until stopped /run nosuch && echo running || echo stopped",
  "--until done --watch 'echo a; nosuch 2>/dev/null; echo done' /run echo go",
  '--until-ok /run cd . && test -z "$(nosuch get pods)"',
  '--until-ok /run n=$(nosuch); [ -z "$n" ]',
  "--until-ok /run n=$(nosuch); [ $? != 1 ]",
  "--until-ok /run ! { n=$(nosuch) && true; }",
  "--until-ok /run n=$(nosuch) && exit 1; true",
  "--until-ok /run ! nosuch || false",
  '--until-ok /run test -z "$(nosuch || true)"',
  '--until-ok /run test -z "$(~/bin/nosuch)"',
  "--until-ok /run bash -c '! nosuch | grep -q Pending'",
  "--until-ok /run ! timeout -s KILL 5 nosuch | grep -q Pending",
  "--until '^0$' /run echo a | nosuch -c Pending || echo 0",
  "--until-ok /run ./nosuch 2>/dev/null | cat",
  "--until-ok /run timeout 5 nosuch 2>&1 | wc -l",
  '--until-ok /run test -z "$(./nosuch)"',
  '--until-ok /run test -z "$(timeout 5 nosuch)"',
  "--until-ok /run if nosuch; then false; fi",
  "--until-ok /run exec 3>/dev/null; nosuch 2>&3 | cat",
])("no condition holds in %s, and the program is named", async (args) => {
  const t = await chat();
  await once(t, args);
  expect(reasonOf(t)).not.toBe("condition");
  expect(t.notices()).toMatch(/nosuch: not found/);
});

test.each([
  "--until ok /run nosuch 2>/dev/null || echo ok",
  "--until-ok --watch 'nosuch -x \"a | b\" 2>&1 || true' /status",
  '--until-ok /run [ "$(nosuch || echo 0)" = 0 ]',
  "--until-ok /run command -v nosuch && nosuch; true",
  "--until-ok /run ./nosuch || true",
  "--until-ok /run ! kill -0 2147483647",
  "--until-ok /run cat log | cat",
  "--until-ok /run cd nowhere; true",
  "--until-ok /run cd ./nowhere; true",
  "--until ok /run cd .; nosuch 2>/dev/null || echo ok",
  "--until ready /run x=1; echo 'env: ready:'",
  "--until 'not found' --watch 'cat log | tail' /status",
])("a line that can do without a program holds: %s", async (args) => {
  const t = await chat();
  t.write("log", "sh: 1: node: not found\n/bin/sh: 1: cat: not found\n");
  await once(t, args);
  expect(reasonOf(t)).toBe("condition");
});

test("under --until-ok, a looped program is waited for, and its absence is told once", async () => {
  const t = await chat([], { env: { PATH: `${process.env.PATH}:.` } });
  t.on("iteration_end", ({ iteration }) => iteration === 3 && script(t, "late", "echo here"));
  expect(await t.run("/loop 1ms --until-ok /run late")).toMatchObject({ status: "done" });
  expect(t.texts("output")).toEqual([expect.stringContaining("late: command not found"), "here\n"]);
  expect(t.texts("notice")).toEqual(["late: not found or not executable; --until-ok waits for it"]);
});

test("a watch that lacks a program is named with it, and gets no hint about its pipe", async () => {
  const t = await chat();
  await once(t, "--until-ok --watch 'nosuch | cat' /status");
  expect(t.texts("notice")).toEqual([expect.stringMatching(/^--watch .nosuch \| cat.: nosuch: not found/)]);
});

test("a line that cannot be parsed meets no --until, and a watch shows the shell's error", async () => {
  const t = await chat();
  expect(await once(t, "--until . /run if true; then")).toMatchObject({ cause: "unmet" });
  await once(t, "--until . --follow 'if true; then'");
  expect(t.of("loop_end").map(({ reason }) => reason)).not.toContain("condition");
  await once(t, "--watch 'if true; then' /status");
  expect(t.notices()).toMatch(/syntax error/i);
});

test("a line counts as malformed as soon as the shell reports bad syntax, before its status is known", () => {
  const diagnostics = new ShellDiagnostics("if true; then", { cwd: ".", env: {} });
  expect(diagnostics.isTrustworthy).toBe(true);
  diagnostics.onReport({ kind: "syntax" });
  expect(diagnostics.isTrustworthy).toBe(false);
});

test("no condition holds if a variable names a missing program in a pipe", async () => {
  const t = await chat();
  await once(t, "--until-ok /run tool=nosuch; $tool | cat");
  expect([reasonOf(t), t.notices()]).toEqual([
    "count",
    expect.stringMatching(/nosuch: not found|\$tool could not run/),
  ]);
});

test("what is kept and said of missing programs is bounded", async () => {
  const diagnostics = new ShellDiagnostics("true", { cwd: ".", env: {} });
  for (let n = 0; n < 30; n++) diagnostics.onReport({ kind: "missing", name: `nosuch${n}` });
  expect(diagnostics.missing.size).toBe(20);

  const t = await chat();
  const cases = Array.from({ length: 26 }, (_, tick) => `${tick}) nosuch${tick};;`).join(" ");
  await t.run(`/loop 1ms --count 25 --until never /run echo >>ticks; case $(grep -c '' ticks) in ${cases} esac; true`);
  expect(t.texts("notice").filter((text) => text.includes("not found"))).toHaveLength(20);
});

test("a loop with no condition shows only the shell's own error", async () => {
  const t = await chat();
  await t.run("/loop 1ms --count 2 /run nosuch");
  expect({ notices: t.notices(), complaints: t.texts("output").length }).toEqual({ notices: "", complaints: 2 });
});

test.each([
  "--fail-on 'not found' --follow 'tail -F node-app.log'",
  "--fail-on 'not found' --follow 'cat node-app.log; exit 127'",
  "--fail-on FAIL /run ./flaky || nosuch-notifier",
  "--fail-on FAIL --watch './flaky || nosuch-notifier' /status",
  "--fail-on FAIL --follow './flaky || nosuch-notifier'",
  "--fail-on FAIL --timeout 1s /run printf FAIL; sleep 60",
  "--fail-on FAIL --timeout 1s --watch './flaky; sleep 60' what?",
  "--fail-on FAIL --timeout 1s --watch ./flaky --watch 'sleep 60' /status",
  "--fail-on FAIL --watch ./flaky --watch nosuch /status",
])("what was printed fails the loop in %s", async (args) => {
  const t = await chat();
  t.write("node-app.log", "sh: 1: node: not found\n");
  script(t, "flaky", "echo FAIL; exit 1");
  expect(await once(t, args)).toMatchObject({ cause: "fail_on" });
});

test("what a command printed before it hung does not meet --until", async () => {
  const t = await chat();
  expect(await once(t, "--until ready --timeout 300ms /run echo ready; sleep 60")).toMatchObject({ cause: "unmet" });
});

test("a log that contains a shell's error message is watched like any other", async () => {
  const t = await chat();
  t.write("node-app.log", "sh: 1: node: not found\n");
  await t.run("/loop 1ms --count 4 --watch 'cat node-app.log | tail' /status");
  expect({ notices: t.notices(), reason: reasonOf(t) }).toEqual({ notices: "", reason: "count" });
});

async function withPrograms() {
  const t = await chat();
  t.git("init");
  script(t, "katze", 'echo "katze: $1: Datei oder Verzeichnis nicht gefunden" >&2; exit 1');
  script(t, "unit", 'echo "Unit $1.service could not be found." >&2; exit 4');
  script(t, "status", 'echo "Active: inactive"; exit 3');
  script(t, "fetch", 'echo "fetch: $1: connection refused" >&2; exit 7');
  script(t, "deploy", 'echo "deploy: $1 is live"');
  script(t, "lacking", "echo PASS; nosuch-reporter");
  script(t, "is-ready", 'echo "is-ready: yes"');
  return t;
}

test.each([
  String.raw`--until 'v2\.0' /git show v2.0`,
  String.raw`--until 'v2\.0' /run git show v2.0 | head -3`,
  "--until done /run ./katze done.txt",
  "--until 'done.*' /run ./katze ./done.txt; true",
  "--until done /run f=done.txt; ./katze $f",
  "--until done --follow './katze done.txt; sleep 0.3'",
  "--until ready /run ./unit ready",
  "--until ready /run ./unit ready || echo not yet",
  '--until done /run ./katze "$HOME/done.txt"',
  "--until done /run ./katze out/{done,failed}.txt",
  "--until done /run grep x done.txt",
  "--until home /run ./unit $HOME",
  String.raw`--until 'v2\.0' /git show v2.0:README.md`,
  "--until 'not found' --watch 'nosuch get web || true' /status",
  "--until 'not found' --follow 'nosuch get web || true'",
  "--until ready /run is-not-ready || true",
])("an error message that only repeats an argument does not meet --until: %s", async (args) => {
  const t = await withPrograms();
  await once(t, args);
  expect(reasonOf(t)).not.toBe("condition");
});

test.each([
  "--until refused /run ./fetch localhost:1 2>&1",
  "--until 'localhost.*refused' /run ./fetch localhost:1 2>&1",
  "--until inactive /run ./status | grep inactive",
  "--until PASS /run echo PASS; exit 1",
  "--until PASS /run printf PASS; exit 1",
  "--until PASS /run ./lacking",
  "--until Active /run ./status >out; grep Active out nowhere",
  "--until api /run ./deploy api || ./deploy other",
  "--until api /run ./deploy api && true || false",
  "--until api /run ./deploy api",
  "--until api --follow './deploy api; sleep 60'",
  "--until ready /run ./is-ready",
  "--until y /run yes y | head -1",
  "--until done /run ./katze done.txt; echo all done",
  "--until api /run ./deploy api; ./katze api; true",
  "--until 'api|web' /run ./deploy api; ./status web | grep -c .",
  "--until Active --watch './status; seq 400000' /status",
])("a match in the command's own output counts: %s", async (args) => {
  const t = await withPrograms();
  await once(t, args);
  expect(reasonOf(t)).toBe("condition");
});

test.each([
  ["--until '^0$' /run ./stale | grep -c Pending", /stale/],
  ['--until-ok /run test -z "$(./stale)"', /stale: not found/],
  ["--until '^0$' /run sh -c ./lacking 2>/dev/null | grep -c Pending", /sh could not run a program/],
])("no condition holds when a program exists but cannot start: %s", async (args, words) => {
  const t = await withPrograms();
  writeFileSync(`${t.cwd}/stale`, "#!/moved/python\n", { mode: 0o755 });
  await once(t, args);
  expect({ reason: reasonOf(t), notices: t.notices() }).toEqual({
    reason: "count",
    notices: expect.stringMatching(words),
  });
});

test("a line that fails a watch reaches the model, also from the middle of a long output", async () => {
  const t = await chat([reply("It broke.")]);
  await once(t, "--notify --fail-on FATAL --watch 'seq 50000; echo FATAL: $((6 * 7)); seq 50000' what?");
  expect(t.server.lastPrompt()).toContain("FATAL: 42");
  expect(t.notified()).toEqual([expect.stringMatching(/^It broke\. · /)]);
});

test.each([
  ["--watch 'ls gone | cksum' /run true", /^--watch 'ls gone \| cksum': ls exited with status 2: .*gone/],
  ["--watch 'ls gone' /run true", /^--watch 'ls gone': it exited with status 2: .*gone[^\n]*$/],
  ["--watch 'ls gone' --until-ok /run true", /^$/],
  ["--watch 'ls gone' what now?", /^(Estimate.*)?$/],
  ["--watch 'ls gone'", /^$/],
  ["--watch false /run true", /^$/],
  ["--watch 'echo fine' /run true", /^$/],
  ["--watch 'mkdir made' /run true", /^$/],
  ["--watch 'no-such-program; ls gone' /run true", /^[^\n]*not found[^\n]*$/],
])("a first look that fails with its output hidden gets a warning: %s", async (args, warning) => {
  const t = await chat();
  await t.run(`/loop 1ms --count 2 ${args}`);
  expect(t.notices()).toMatch(warning);
});
