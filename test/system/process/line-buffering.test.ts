import { mkdirSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { findProgram } from "../../../src/system/process/find-program.ts";
import { lineBufferingFor } from "../../../src/system/process/line-buffering.ts";
import { chat } from "../../support/session.ts";

const FILTERS = [
  "grep ERROR",
  "sed s/1/2/ | cut -c1-20 | tr 2 3",
  'awk "/ERROR/"',
  "perl -ne print",
  'python3 -c "import sys; [print(line) for line in sys.stdin]"',
].filter((filter) => findProgram(filter.split(" ")[0], process.env));

test.each(FILTERS)("a followed line comes through `%s` while its stream is still open", async (filter) => {
  const t = await chat();
  t.write("log", "ERROR 1\n");
  await t.run(`/loop 1ms --follow 'tail -f log | ${filter}' --until 'ERROR [0-9]'`);
  expect(t.of("loop_end")).toMatchObject([{ reason: "condition" }]);
});

test("awk keeps a record separator that the line sets", async () => {
  const t = await chat();
  await t.run(`/loop 1ms --follow 'printf a,b,c | awk -v RS=, "END { print NR }"'`);
  expect(t.texts("output")).toEqual(["3\n"]);
});

test("the shell keeps its name in errors, and a system with no stdbuf still follows", async () => {
  const t = await chat();
  await t.run("/loop 1ms --follow 'echo $0'");
  mkdirSync(`${t.cwd}/bin`);
  symlinkSync(findProgram("bash", process.env), `${t.cwd}/bin/bash`);
  const bare = await chat([], { env: { PATH: `${t.cwd}/bin` } });
  await bare.run("/loop 1ms --follow 'echo $0 $PYTHONUNBUFFERED'");
  expect([t.texts("output"), bare.texts("output")]).toEqual([["bash\n"], ["bash 1\n"]]);
});

test("the user's own options for Perl and AddressSanitizer still hold", () => {
  const { env } = lineBufferingFor("true", { PERL5OPT: "-w", ASAN_OPTIONS: "detect_leaks=0" });
  expect(env).toMatchObject({ PERL5OPT: "-Mvars;$|=1 -w", ASAN_OPTIONS: "verify_asan_link_order=0:detect_leaks=0" });
});
