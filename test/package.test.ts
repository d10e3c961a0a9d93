import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, readdirSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { CLI, program } from "./support/program.ts";
import { chunk, stream } from "./support/server.ts";
import { workspace } from "./support/session.ts";

// scripts/test-nodes.mjs names other Nodes.
const NODES = (process.env.NODES_TO_TEST?.split(delimiter) ?? [process.execPath]).map((file) => ({
  file,
  version: execFileSync(file, ["--version"], { encoding: "utf8" }).trim(),
}));
// As on a Node that cannot require an ES module.
const NO_REQUIRE_OF_MODULES = "--no-experimental-require-module";
const ANSWER = ["See [the run](https://ci.exam", "ple/7).\n\n| job | result |\n|-|-|\n", "| lint | passed |\n"];

test.each(NODES)("the built package does a day's work on Node $version", async ({ file }) => {
  const p = await program([stream(...ANSWER.map((content) => chunk({ content })), chunk({}, "stop"))]);
  p.git("init", "--initial-branch", "trunk");
  const term = await p.terminal({ file, args: [NO_REQUIRE_OF_MODULES, CLI, "--idle-timeout", "10m"] });
  const steps = [
    ["hi", /See the run \(https:\/\/ci\.example\/7\)\.\n\njob {3}result\n─+ {2}─+\nlint {2}passed\n/],
    ["/help loop", /Synopsis/],
    ["/loop 50ms --count 3 /git status", /(On branch trunk.*){3}finished after 3\/3/s],
    ["/loop --cron '* * * * * *' --count 1 /run echo on $((6 * 7))", /on 42\nLoop finished after 1\/1/],
    ["/loop 50ms --count 2 --changes /run echo a >>log; cat log", /\n\+a\nLoop finished after 2\/2/],
    ["/loops web", /#token=\w{48}/],
  ];
  for (const [line, expected] of steps) {
    term.type(`${line}\r`);
    await term.shows(expected);
  }

  const [, origin, token] = /(http:\S+)\/#token=(\w+)/.exec(term.text());
  const loops = await fetch(`${origin}/api/loops?ended`, { headers: { authorization: `Bearer ${token}` } });
  expect(await loops.json()).toHaveLength(3);
  expect((await fetch(`${origin}/main.js`)).status).toBe(200);
  expect(term.text()).not.toMatch(/warning/i);
  term.type("/exit\r");
  expect(await term.exited).toBe(0);
});

function copyBuild(folder) {
  const dist = join(folder, "dist");
  cpSync("dist", dist, { recursive: true, filter: (path) => !path.endsWith("types") });
  return dist;
}

test("a failure in rendering costs its styling, but no text and not the screen", async () => {
  const pieces = ["See **this** and", " [the run](https://ci.exam", "ple/7). So **bold**.\n", "| a |\n|-|\n| b |"];
  const p = await program([stream(...pieces.map((content) => chunk({ content })), chunk({}, "stop"))]);
  const dist = copyBuild(p.cwd);
  p.write("dist/marked.cjs", 'throw new Error("no lexer today");');
  p.write("HELP.md", "# Help\n\n## table\n\n| c |\n|-|\n| d |\n");
  const term = await p.terminal({ args: [join(dist, "cli.cjs")] });
  term.type("hi\r/help table\r/run echo still $((6 * 7))\r");
  await term.shows(/still 42/);
  const text = term.text().replaceAll("**", "");
  expect(text).toContain("See this and [the run](https://ci.example/7). So bold.\n| a |\n|-|\n| b |\n");
  expect(text).toContain("| c |\n|-|\n| d |\n");
  expect(text.match(/could not be styled.*no lexer today/g)).toHaveLength(2);
});

/** Runs a copy of the build after `alter` has been at it. */
function runCopy(alter, preload = "") {
  const { cwd, env, write } = workspace();
  alter(copyBuild(cwd));
  write("preload.cjs", preload);
  const args = ["--require", "./preload.cjs", "dist/cli.cjs", "/run echo ran"];
  return spawnSync(process.execPath, args, { cwd, env, encoding: "utf8" });
}

test("it starts without its cache", () => {
  const dropCache = (dist) =>
    rmSync(
      join(
        dist,
        readdirSync(dist).find((name) => name.endsWith(".cache")),
      ),
    );
  expect(runCopy(dropCache)).toMatchObject({ status: 0, stdout: "ran\n" });
});

test.each([
  ["version", process.version, true],
  ["version", "v20.0.0", false],
  ["platform", "sunos", false],
  ["arch", "mips", false],
])("with the %s %s, the cache is used: %s", (name, value, isUsed) => {
  const preload = `Object.defineProperty(process, "${name}", { value: "${value}" });
    require("node:vm").Script = function (_, { cachedData }) { console.log(Boolean(cachedData)); process.exit(); };`;
  expect(runCopy(() => {}, preload).stdout).toBe(`${isUsed}\n`);
});

test("a Node that is too old is told which it needs", () => {
  expect(runCopy(() => {}, "delete process.getBuiltinModule")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("needs Node ^20.19"),
  });
});
