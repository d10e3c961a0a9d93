// biome-ignore-all lint/suspicious/noTemplateCurlyInString: shell syntax
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { refuseBashOnlySyntax } from "../../../src/system/process/bash-only.ts";
import { findProgram } from "../../../src/system/process/find-program.ts";
import { chat } from "../../support/session.ts";

const BASH = findProgram("bash", process.env);
const hasBash4 = spawnSync(BASH, ["--norc", "-c", "((BASH_VERSINFO >= 4))"]).status === 0;

async function withFiles(options = {}) {
  const t = await chat([], options);
  t.write("state", "pending\n");
  t.write("a.log", "ok\nERROR one\n");
  t.write("b.log", "aaa\n");
  t.write("data.json", String.raw`{"text": "a\nb\cFAIL"}`);
  return t;
}

test.each([
  '! [ "$(cat state | head -1)" == "pending" ]',
  "! (( $(grep -c ERROR a.log) > 0 )); echo $?; ls",
  "! grep -q ERROR {a,b}.log",
  "grep -c --include=*.{log,txt} -r ERROR a.log",
  "echo > /dev/tcp/127.0.0.1/PORT && echo open",
  "ls /nowhere &>/dev/null || echo failed",
  "[[ ab == a* && ab =~ ^a(b)$ ]] && echo ${BASH_REMATCH[1]}",
  "test a == a",
  String.raw`echo 'C:\new\table'; echo "a\tb"`,
  "jq() { echo $*; }; jq -c {a,b} '{a,b}'",
  "n=2; ((n > 3)) || echo small",
  "n=2; ((n)) && echo $((n ** 3)) $[n + 1]",
  "for ((i = 0; i < 2; i++)); do echo $i; done",
  "echo --exclude={a,b} {1..3} x{a,b} {a,{b,c}} localhost:{80,81} ${no:-x}/{b,c}",
  "echo ${no:-x}/{b,c}",
  "grep -c 500 {a,b}.log",
  "echo --exclude-dir={.git,dist}",
  "for host in {web:80,db:5432}; do echo $host; done",
  String.raw`json=$(<data.json); echo "$json" | tr -d '\n'`,
  "set -o pipefail; false | cat",
  'false | true; echo "${PIPESTATUS[@]}"',
  "cat <(echo a) - <<< b",
  'v=abcd; echo "${v:1:2} ${v^^} ${v/b/x} ${#v}"',
  String.raw`echo $'a\x41'; echo -e 'b\tc'; echo -n d; printf '%q' 'e f'`,
  'json=$(<data.json); echo "$json"',
  "list=(a b); list+=(c); echo ${list[@]}",
  "declare -A m=([k]=v); echo ${m[k]}",
  "echo 'echo hi' > f; source ./f",
  "function f { local a=1; echo $a; }; f",
  "read -r a b <<< 'x y'; echo $b",
  "shopt -s nullglob; echo none*",
  "ls [^a].log",
  ...(hasBash4 ? ["ls no |& cat", "mapfile -t l < a.log; echo ${l[1]}", "case a in a) echo 1;& b) echo 2;; esac"] : []),
  "type -t cd; kill -0 $$; echo $0 $#",
  "exec 3<a.log; read -u 3 line; echo $line",
  "set -eu; trap 'echo bye' EXIT; echo a | cat; false; echo never",
  "echo a\nls nowhere 2>/dev/null\ncd nowhere",
  "env | grep -c LOOPCHAT",
  "# only a comment",
  "exit 7",
])("%j gives what bash gives, typed or looped", async (template) => {
  const t = await withFiles();
  const line = template.replace("PORT", new URL(t.server.url).port);
  const byBash = spawnSync("bash", ["--norc", "-c", `exec 2>&1; ${line}`], {
    cwd: t.cwd,
    env: t.env,
    encoding: "utf8",
  });
  const expected = { text: byBash.stdout, exitCode: byBash.status };
  expect(await t.run(`/run ${line}`)).toMatchObject(expected);
  expect(await t.run(`/loop 1s --count 1 /run ${line}`)).toMatchObject(expected);
});

const isDash = spawnSync("/bin/sh", ["-c", "echo -e"], { encoding: "utf8" }).stdout.startsWith("-e");
const BASH_ONLY = [
  "false &>/dev/null",
  "! (( $(grep -c ERROR a.log) > 0 ))",
  '! [ "$(cat state)" == done ]',
  "echo $'a'",
  'echo "$(<state)"',
  "echo -e a",
  "echo $RANDOM",
  "! echo > /dev/tcp/127.0.0.1/PORT",
  "! grep -q ERROR {a,b}.log",
];

/** A session whose PATH has a few programs, but no bash. */
async function withoutBash() {
  const t = await withFiles({ env: { PATH: "bin" } });
  mkdirSync(`${t.cwd}/bin`);
  for (const name of ["grep", "cat"]) symlinkSync(findProgram(name, process.env), `${t.cwd}/bin/${name}`);
  return t;
}

test.runIf(isDash).each(BASH_ONLY)("without bash, %j is refused, as dash would misread it", async (line) => {
  const t = await withoutBash();
  expect(await t.run(`/run ${line}`)).toMatchObject({ status: "failed", error: expect.stringContaining("no bash") });
  expect(existsSync(`${t.cwd}/0`)).toBe(false);
});

test.each(BASH_ONLY)("%j is not refused for a /bin/sh that reads it rightly", (line) => {
  expect(() => refuseBashOnlySyntax(line, BASH)).not.toThrow();
});

test.each([
  ["echo '&>' \"{a,b}\" $((1 + 2))", "&> {a,b} 3\n"],
  ["grep -E 'a{2,3}' b.log", "aaa\n"],
])("without bash, %j runs", async (line, text) => {
  expect(await (await withoutBash()).run(`/run ${line}`)).toMatchObject({ text });
});

test
  .runIf(isDash)
  .each([
    "--until '^0$' /run nosuch | grep -c x || true",
    "--until-ok /run ! [[ a ]]",
    "--until end /run if true; then echo a",
  ])("without bash, no condition holds in %s", async (args) => {
  const t = await withoutBash();
  expect(await t.run(`/loop 1ms --count 1 ${args}`)).toMatchObject({ cause: "unmet" });
});

test.each(["/run echo", "/git log"])("%s with more than the system takes says so", async (command) => {
  const t = await chat();
  expect((await t.run(`${command} ${"x".repeat(200_000)}`)).error).toMatch(/longer than the limit of 127 KiB/);
});
