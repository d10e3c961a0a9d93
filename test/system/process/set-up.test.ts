// biome-ignore-all lint/suspicious/noTemplateCurlyInString: shell syntax
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { findProgram } from "../../../src/system/process/find-program.ts";
import { chat, workspace } from "../../support/session.ts";

/** A session whose PATH has a few programs. An old bash is today's under the version number of the one in macOS. */
async function inShell(shell) {
  const bin = workspace().cwd;
  const t = await chat([], { env: { PATH: bin, BASH_ENV: shell === "an old bash" ? "./version" : undefined } });
  t.write("version", "BASH_VERSION='3.2.57(1)-release'\n");
  mkdirSync(`${t.cwd}/extra`);
  const programs = ["grep", "cat", "wc", "tr", ...(shell === "sh" ? [] : ["bash"])];
  for (const name of programs) symlinkSync(findProgram(name, process.env), `${bin}/${name}`);
  writeFileSync(`${t.cwd}/extra/tool`, '#!/bin/sh\necho "got $# $1"; exit "${2-0}"\n', { mode: 0o755 });
  symlinkSync("tool", `${t.cwd}/extra/my-tool`);
  return t;
}

const endOf = async (t, args) => {
  await t.run(`/loop 1ms --count 1 ${args}`);
  return t.of("loop_end")[0].reason;
};

describe.each(["bash", "an old bash", "sh"])("in %s", (shell) => {
  test.each([
    ["--until-ok /run ! pidoff myjob >/dev/null 2>&1", "pidoff"],
    ['--until-ok /run [ -z "$(kubectll get pods 2>/dev/null)" ]', "kubectll"],
    ["--until '^0$' /run kubectll get pods 2>/dev/null | wc -l | tr -d ' '", "kubectll"],
    ["--until-ok /run ! timeout 5 cat version >/dev/null 2>&1", "timeout"],
    ["--until-ok /run ! A=1 docker-compose ps >/dev/null 2>&1", "docker-compose"],
    ["--until-ok --watch 'while pidoff job 2>/dev/null; do :; done'", "pidoff"],
    ["--until done --follow 'pidoff job 2>/dev/null; echo done'", "pidoff"],
  ])("no condition holds in %s", async (args, name) => {
    const t = await inShell(shell);
    expect(await endOf(t, args)).not.toBe("condition");
    expect(t.notices()).toContain(`${name}: not found`);
  });

  test.each([
    "--until-ok /run if false; then pidoff job; fi",
    "--until-ok /run pidoff job 2>/dev/null || true",
    "--until-ok /run ! command -v pidoff || { pidoff job; exit 1; }",
    "--until '^got 1 a b$' /run PATH=$PATH:extra; tool 'a b'",
    "--until '^status 3$' /run PATH=$PATH:extra; tool a 3; echo status $?",
    "--until-ok /run true || docker-compose ps",
    "--until '^got 0' /run cd extra; ./tool",
    "--until '^got 0' /run PATH=$PATH:extra; my-tool",
    "--until-ok /run if false; then 'a; exit 1' b; fi",
    "--until survived /run set -e; PATH=$PATH:extra; tool a 3 || true; echo survived",
    "--until mine /run tool() { echo mine; }; tool",
  ])("a program that is not run, or is there by then, is not missing in %s", async (args) => {
    expect(await endOf(await inShell(shell), args)).toBe("condition");
  });
});

test.each([
  ["set -euo pipefail; echo $(true | cat)", false],
  ["true | cat && exec nosuch", false],
  [". ./version; true | cat", false],
  ["f() { set -o errexit; }; true | cat", false],
  ["set -o pipefail; echo exec . source | grep -c set", true],
])("in an old bash, whose EXIT trap can turn a failure into 0, %j has one: %s", async (line, hasTrap) => {
  const t = await inShell("an old bash");
  await t.run(`/loop 1ms --count 1 /run trap -p EXIT; ${line}`);
  expect(t.texts("output").join().includes("PIPESTATUS")).toBe(hasTrap);
});

test("an unset variable under set -eu is no success", async () => {
  const line = "set -euo pipefail; f=$READY_FILE; cat $f | grep -q ready";
  expect(await endOf(await chat(), `--until-ok /run ${line}`)).toBe("count");
});

test.each(["an old bash", "sh"])("in %s, a missing path is seen without the statuses of its pipe", async (shell) => {
  const args = "--until '^0$' /run set -e; ./gone.sh 2>/dev/null | wc -l | tr -d ' '";
  expect(await endOf(await inShell(shell), args)).toBe("count");
});

test("a line of very many programs still runs", async () => {
  const programs = Array.from({ length: 9000 }, (_, index) => `p${index}`).join(";");
  expect(await endOf(await inShell("an old bash"), `--until-ok /run true || { ${programs}; }`)).toBe("condition");
});
