import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { ShellDiagnostics } from "../../../src/loop/output/diagnostics/shell-diagnostics.ts";
import { parseLoopArgs } from "../../../src/loop/parse/line.ts";
import { keyOf } from "../../../src/loop/state/folder.ts";
import { chat } from "../../support/session.ts";

const hasOldBash = Number(execFileSync("bash", ["-c", "echo $BASH_VERSINFO"])) < 5;

const PROGRAMS = {
  check: "echo checked; exit 1",
  status: "echo inactive; exit 3",
  fetch: "printf 000; echo 'curl: (28) Operation timed out after 2001 milliseconds' >&2; exit 28",
  probe: "echo not ready >&2; exit 1",
  chatty: "echo ready >&2",
  dies: "echo ready >&2; kill -9 $$",
  dropped: "echo 'client_loop: send disconnect: Broken pipe' >&2; exit 255",
  writer: "echo 1; echo 'BrokenPipeError: [Errno 32] Broken pipe' >&2; exit 1",
  curl: "echo 1; echo 'curl: (23) Failure writing output to destination' >&2; exit 23",
  jq: "cat",
};

async function withPrograms(options = {}) {
  const t = await chat([], options);
  for (const [name, text] of Object.entries(PROGRAMS)) {
    writeFileSync(`${t.cwd}/${name}`, `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  }
  t.write("log", "INFO fine\n");
  return t;
}

/** Returns how a condition on `line` ends, as a looped command, under --changes and as a watched one. */
async function endsOf(condition, line) {
  const t = await withPrograms();
  const forms = [`/run ${line}`, `--changes /run ${line}`, `--watch '${line}'`];
  for (const form of forms) await t.run(`/loop 1ms --count 1 ${condition} ${form}`);
  return [...new Set(t.of("loop_end").map(({ reason }) => reason))];
}

test.each([
  ["--until-ok", "./check | tail"],
  ["--until-ok", "true | ./check | cat | tail"],
  ["--until-ok", "grep ERROR log | wc -l"],
  ["--until-ok", "./check | ./jq ."],
  ["--until-ok", "cat log | { true; ./check; } | tail"],
  ["--until-ok", "./dropped | tail"],
  ["--until '^ *0$'", "ls nosuch | wc -l"],
  ["--until '^ *0$'", "cat nosuch | wc -l"],
  ["--until '^0$'", "ls nosuch | grep -c x"],
  ["--until '^ *0$'", "./dropped | wc -l"],
  ["--until-ok", "./check | grep -v noise"],
  ["--until-ok", "IFS=,; ./check | tail"],
  ["--until-ok", "./check | tail || ./status | grep -q x"],
  ["--until '^ *0$'", "echo nosuch | xargs grep x | wc -l"],
  ["--until '^ *0$'", "ls nosuch | wc -l || echo failed"],
  ["--until 200", "./fetch"],
  ["--until 200", "./fetch || echo down"],
  ["--until 200", "./fetch | grep -v 200"],
  ["--until ready", "./probe"],
  ["--until ready", "./dies"],
])("%s does not hold on %s", async (condition, line) => {
  expect(await endsOf(condition, line)).toEqual(["count"]);
});

test.skipIf(hasOldBash).each([
  ["--until-ok", "./check | tail && echo ok"],
  ["--until-ok", "true | tail && ./check | tail && true"],
  ["--until '^ *0$'", "ls nosuch | wc -l; echo counted"],
  ["--until 200", "./fetch; echo"],
  ["--until '^0$'", "ls nosuch | grep -c x || true"],
  ["--until-ok", "if true; then ./check | tail; else true | tail; fi"],
  ["--until-ok", "trap true EXIT; ./check | tail"],
])("%s does not hold on %s, where the failure is not in the last pipeline", async (condition, line) => {
  expect(await endsOf(condition, line)).toEqual(["count"]);
});

test.each([
  ["--until-ok", "yes | head -n 1"],
  ["--until-ok", "./writer | head -n 1"],
  ["--until-ok", "./curl | head -n 1"],
  ["--until-ok", "./status | grep -q inactive"],
  ["--until-ok", "./status | grep -q inactive && echo stopped"],
  ["--until-ok", "./status | ./jq -e ."],
  ["--until-ok", "! false | false"],
  ["--until gone", "! ls nosuch | false && echo gone"],
  ["--until-ok", "./check | tail; true"],
  ["--until-ok", "{ ./check || true; } | tail"],
  ["--until-ok", "./chatty"],
  ["--until-ok", "./status | command grep -q inactive"],
  ["--until-ok", "./status | grep -q inactive || echo down | cat"],
  ["--until-ok", "if true; then ./status | grep -q inactive; else ./check | tail; fi"],
  ["--until-ok", "if ./check | false; then false; fi"],
  ["--until-ok", "seq 100000 | xargs -n 1 echo | head -n 1"],
  ["--until '^ *0$'", "echo log | xargs grep ERROR | wc -l"],
  ["--until '^5000$'", "for ((n = 0; n < 5000; n++)); do :; done; echo $n"],
  ["--until-ok", "false | false && false || true"],
  ["--until y", "yes | head -n 1"],
  ["--until inactive", "./status"],
  ["--until checked", "./check | tail"],
  ["--until '^ *0$'", "grep ERROR log | wc -l"],
  ["--until '^ *0$'", "./chatty | grep ERROR | wc -l"],
  ["--until gone", "./status | grep -q running || echo gone"],
  ["--until ready", "./chatty"],
  ["--until ready", "test -e nosuch || ./chatty"],
  ["--until 'not ready'", "./probe 2>&1"],
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is the shell's syntax
  ["--until '^1 0 x$'", "false | true x; echo ${PIPESTATUS[*]} x"],
  ["--until '^1 x$'", "false x; echo $? $_"],
])("%s holds on %s", async (condition, line) => {
  expect(await endsOf(condition, line)).toEqual(["condition"]);
});

test.each([
  ["./fetch || echo down", true],
  ["test -e x || echo down", false],
])("where bash reports only the end of %s, the fallback shows whether a command has failed", (line, hasFailed) => {
  const diagnostics = new ShellDiagnostics(line, { cwd: ".", env: {} });
  diagnostics.onReport({ kind: "end", statuses: [0], command: "echo down" });
  expect(diagnostics.hasFailure(0)).toBe(hasFailed);
});

test("in a shell that reports no statuses, you are told that a pipe can hide a failure", async () => {
  const t = await withPrograms({ env: { PATH: "/nowhere" } });
  await t.run("/loop 1ms --count 1 --until-ok /run ./check | ./chatty");
  expect(t.notices()).toBe("if ./check fails, this shell hides that from --until-ok");
});

test("a long shell loop is reported on only at its start", async () => {
  const t = await chat();
  let steps = 0;
  const options = { signal: t.ctx.signal, isCheck: true, onOutput() {}, onReport: () => steps++ };
  await t.ctx.session.children.run({ script: "for ((n = 0; n < 5000; n++)); do :; done" }, options);
  expect(steps).toBeLessThanOrEqual(1000);
});

test("a failed command's stderr meets --fail-on", async () => {
  expect(await endsOf("--until ready --fail-on 'not ready'", "./probe")).toEqual(["fail_on"]);
});

test.each([
  ["--until-ok /run ./check | tail", "./check exited with status 1 in a pipe, so --until-ok does not hold"],
  [
    "--until 0 --watch './status | wc -l; echo 0' /status",
    hasOldBash ? "" : expect.stringContaining("./status exited"),
  ],
  ["--until never /run ./status | tail", ""],
])("/loop %s says once what stands in its way", async (args, notice) => {
  const t = await withPrograms();
  await t.run(`/loop 1ms --count 2 ${args}`);
  expect(t.notices()).toEqual(notice);
});

test.each(["--watch 'sh racy'", "--changes /run sh racy", "--until never --notify /run sh racy"])(
  "the order in which two streams arrive is no change for %s",
  async (args) => {
    const t = await chat();
    const [out, err] = ["echo out; sleep 0.05", "echo err >&2; sleep 0.05"];
    t.write("racy", `if [ -e flip ]; then rm flip; ${out}; ${err}; else touch flip; ${err}; ${out}; fi`);
    await t.run(`/loop 1ms --count 3 ${args}`);
    expect(t.of("iteration_end").map(({ quiet }) => quiet)).toEqual([false, true, true]);
  },
);

test.each([
  ["", "warning: old\nup\nwarning: slow\nup\n", 0],
  ["", "upwarning: old\n\nwarning: slow\nup\n", 0],
  ["--ignore-noise", "upwarning: old\n\nwarning: slow\nup\n", 0],
  ["--ignore-drift", "warning: old\nup\nwarning: slow\nup\n", 0],
  ["", "warning: old\nup\nwarning: slow\npu\n", 1],
  ["", "warning: old\nup\nwarning: slow\nup\n", 1, 3],
])(
  "a state of version 2 %s that holds both streams as %j gives %i change(s)",
  async (option, text, changes, exitCode = 0) => {
    const t = await chat([], { stateDir: "state" });
    const args = `1m --count 1 ${option} --watch 'sh site' what changed?`;
    const { journal, ...state } = JSON.parse(readFileSync("test/fixtures/state-v2.json", "utf8"));
    Object.assign(state.observed.watched[0].told, { text, exitCode });
    t.write(`state/${keyOf(t.cwd, parseLoopArgs(args))}.json`, JSON.stringify(state));
    t.write("site", "echo warning: old >&2; echo up; echo warning: slow >&2; echo up");
    for (let start = 0; start < 3; start++) await t.run(`/loop ${args}`);
    expect(t.server.requests).toHaveLength(changes);
  },
);
