import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parseArguments } from "../src/cli/flags.ts";
import { helpTopics } from "../src/commands/built-in/help.ts";
import { BUILT_INS } from "../src/commands/table.ts";
import { lineFromWords } from "../src/commands/typing/argv.ts";
import { OPTION_NAMES } from "../src/loop/parse/options.ts";
import { splitWords } from "../src/system/text/words.ts";
import { advance, fakeShell, onFakeClock, SECOND, standingStill } from "./support/clock.ts";
import { program } from "./support/program.ts";
import { recordings } from "./support/recordings.ts";
import { chat } from "./support/session.ts";

const read = (path) => readFileSync(path, "utf8");
const PAGES = [
  "README.md",
  "HELP.md",
  "CONTRIBUTING.md",
  ...readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

test.each(BUILT_INS)("HELP.md has a page for /$name, with its usage", ({ name, usage }) => {
  const expected = name === "loops" ? "/loops launch" : `/${name} ${usage}`.trim();
  expect(helpTopics().get(name)).toContain(expected);
});

test("/help lists every command and topic, and /help loop names every option", async () => {
  const t = await chat();
  const { text } = await t.run("/help");
  for (const { name } of BUILT_INS) expect(text).toContain(`\`/${name}`);
  expect(text).toContain([...helpTopics().keys()].join(", "));
  const page = (await t.run("/help /loop")).text;
  for (const name of OPTION_NAMES) expect(page).toContain(`\`--${name}`);
});

// Lines of code blocks and cells of tables that start a loop, at the prompt or from a shell. A synopsis has words in capitals.
const EXAMPLE = /^(?: {4}|> )?(?:\/loop |loopchat .*\/loop ).*|(?<=^\| [a-z, ]+ \| `)\/loop .*(?=` \|$)/gm;
const examples = PAGES.flatMap(
  (page) =>
    read(page)
      .replace(/\\\n +/g, "")
      .match(EXAMPLE) ?? [],
)
  .map((line) => line.replace(/^\s*(> )?/, "").replace(/(?<=['"]) && .*| \|$/, ""))
  .map((line) => (line.startsWith("/") ? line : lineFromWords(parseArguments(splitWords(line).slice(1)).words)))
  .filter((line) => !/PROMPT|\[ID\]|FILE/.test(line));

test("the docs have examples", () => {
  expect(examples.length).toBeGreaterThan(20);
});

test.each(examples)("the example %s starts a loop", async (line) => {
  // With tools, a prompt that starts later would get the hint about /allow.
  const t = await chat([], { tools: !/--bg.*--(cron|at)|--(cron|at).*--bg/.test(line) });
  // Stopped on its plan, before anything in it runs.
  t.on("loop_start", () => t.session.loops.stop());
  await t.run(line);
  await t.session.dispose();
  expect(t.events.map(({ type }) => type)).toEqual(["loop_start", "loop_end"]);
});

test("every event type is documented", () => {
  const types = [...read("src/events/events.ts").matchAll(/type: "(\w+)"/g)].map(([, type]) => type);
  expect(types.filter((type) => !read("docs/scripting.md").includes(`| \`${type}\` |`))).toEqual([]);
});

test.each([...PAGES, "CHANGELOG.md"])("the links in %s lead to headings that exist", (page) => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/^#+ |[^\w -]/g, "")
      .replaceAll(" ", "-");
  const anchorsIn = (path) => (read(path).match(/^#+ .*/gm) ?? []).map(anchorOf);
  const links = [...read(page).matchAll(/\]\((?!https:)([^)#]*)#([^)]+)/g)];
  const isBroken = ([, path, anchor]) => !anchorsIn(path ? join(dirname(page), path) : page).includes(anchor);
  expect(links.filter(isBroken).map(([link]) => link)).toEqual([]);
});

test.each(PAGES)("the links in %s lead somewhere", (page) => {
  const links = [...read(page).matchAll(/\]\((?!https:)([^)#]+)/g)].map(([, path]) => join(dirname(page), path));
  expect(links.filter((path) => !existsSync(path))).toEqual([]);
});

const GREEN = (output) => output.replaceAll(/^( *)X /gm, "$1✓ ");

test.each([
  ["gh run view", "gh-run-view", String, { reason: "fail_on", info: { ran: 3, skipped: 22 } }],
  ["gh run view", "gh-run-view", GREEN, { reason: "condition", info: { ran: 3, skipped: 22 } }],
  ["kubectl", "kubectl-get-pods", String, { reason: "count", info: { ran: 5, skipped: 25 } }],
])("the recipe for %s calls the model only for the changes in its recording", async (words, name, alter, ending) => {
  const t = await onFakeClock();
  const looks = recordings()[name];
  fakeShell(t, () => ({ output: alter(looks[Math.round(performance.now() / 4000)].output) }));
  const recipe = read("docs/recipes.md").match(`/loop .*${words}.*`)[0];
  await t.run(recipe.replace(/^\/loop (--bg )?\S+/, "/loop --bg 4s --count 30"));
  for (let ticks = 1; t.of("loop_end").length === 0; ticks++) {
    await standingStill(t.seen("iteration_end", ticks));
    await advance(4 * SECOND);
  }
  expect(t.of("loop_end")).toMatchObject([ending]);
});

test("/help loop fits two screens of 80 by 24, with its tables in columns", async () => {
  const term = await (await program()).terminal({ cols: 80 });
  term.type("/help loop\r");
  await term.shows(/taken as typed\.\n>$/);
  expect(term.text()).toMatch(/\nleave overnight +\/loop /);
  expect(term.screen.buffer.active.length).toBeLessThanOrEqual(48);
});

test("the recipe for tests on save runs them when a file is edited, whether git tracks it or not", async () => {
  const t = await chat();
  t.git("init");
  t.write(".gitignore", "built\n");
  t.write("tracked", "1");
  t.git("add", ".");
  t.write("new file", "1");
  t.write("-x", "1");
  const recipe = /\/loop .*ls-files.*/.exec(read("docs/recipes.md"))[0];
  await t.run(recipe.replace("1s", "1h").replace("npm test", "echo tested"));
  const edits = [
    () => t.write("new file", "2"),
    () => t.write("tracked", "2"),
    () => t.write("built", "1"),
    () => rmSync(join(t.cwd, "tracked")),
    () => t.write("new file", "3"),
  ];
  for (const [index, edit] of edits.entries()) {
    await t.seen("iteration_end", index + 1);
    edit();
    await t.session.loops.run();
  }
  await t.seen("iteration_end", edits.length + 1);
  expect(t.of("iteration_end").map(({ result }) => result)).toEqual(["ran", "ran", "ran", "skipped", "ran", "ran"]);
});

test.each(PAGES.filter((page) => page !== "CONTRIBUTING.md"))("%s links only to files that are shipped", (page) => {
  const shipped = [...JSON.parse(read("package.json")).files, "README.md"];
  const links = [...read(page).matchAll(/\]\((?!https:)([^)#]+)/g)].map(([, path]) => join(dirname(page), path));
  expect(links.filter((path) => !shipped.includes(path.split("/")[0]))).toEqual([]);
});

test("the files that the architecture names exist", () => {
  const sources = readdirSync("src", { recursive: true }).map((path) => `/src/${path}`);
  const named = read("docs/architecture.md").match(/(?<=`)[\w/-]+\.tsx?(?=`)/g);
  expect(named.filter((name) => !sources.some((path) => path.endsWith(`/${name}`)))).toEqual([]);
});

test("the recipe for a flaky test goes by the exit status, and its output reaches the next prompt", async () => {
  const t = await chat();
  t.write("tests", "echo >> runs; echo 0 FAILED, run $(grep -c '' runs); [ $(grep -c '' runs) != 3 ]\n");
  const recipe = /\/loop .*npm test 2>&1.*/.exec(read("docs/recipes.md"))[0];
  const outcome = await t.run(recipe.replace("1s", "1ms").replace("npm test", "sh tests"));
  await t.run("why did it fail?");
  expect([outcome.cause, t.notified().length]).toEqual(["fail_on", 1]);
  expect(t.server.lastPrompt()).toContain("FAILED (1): 0 FAILED, run 3");
});

test("the line for a night in /help loop rings once as a site goes down, and once as it is back", async () => {
  const t = await chat();
  const recipe = /(?<=leave overnight \| `).*(?=`)/.exec(read("HELP.md"))[0];
  const statuses = [200, 502, 502, 200, 200];
  t.server.pages["/up"] = (response) => response.writeHead(statuses.shift()).end("ok");
  await t.run(recipe.replace("1m", "1ms --count 5").replace("localhost", new URL(t.server.url).host));
  expect(t.notified().slice(0, 2)).toEqual([
    expect.stringMatching(/^FAILING.*502/),
    expect.stringMatching(/^OK again/),
  ]);
});

test("the recipe for a limit gives the value that crossed it, and is silent while that stays over", async () => {
  const t = await chat();
  const recipe = /\/loop .*llen jobs.*/.exec(read("docs/recipes.md"))[0];
  const lengths = [5, 900, 1200, 1500, 20, 20];
  t.on("iteration_end", ({ iteration }) => t.write("jobs", `${lengths[iteration]}`));
  t.write("jobs", `${lengths[0]}`);
  await t.run(recipe.replace("--bg 30s", "1ms --count 6").replace("redis-cli llen", "cat"));
  expect(t.notified().slice(0, 2)).toEqual(["new: 1200 jobs wait", "gone: 1200 jobs wait"]);
});

test("the manual stays short", () => {
  const words = PAGES.filter((page) => page !== "CONTRIBUTING.md").flatMap((page) => read(page).match(/\S+/g));
  expect(words.length).toBeLessThan(12_000);
});

test("the crontab line runs with a space in PATH", async () => {
  const p = await program();
  const bin = join(p.cwd, "Program Files (x86)");
  mkdirSync(bin);
  mkdirSync(join(p.home, "shop"));
  writeFileSync(join(bin, "loopchat"), '#!/bin/sh\necho "$OPENAI_API_KEY $OPENAI_BASE_URL $OPENAI_MODEL $2" >&2\n', {
    mode: 0o755,
  });
  const page = read("docs/overnight.md");
  const shell = (script, env) =>
    spawnSync("/bin/sh", ["-c", script], { env: { HOME: p.home, ...env }, encoding: "utf8" });
  const endpoint = { OPENAI_API_KEY: "key", OPENAI_BASE_URL: "http://other/v1?a&b", OPENAI_MODEL: "small" };
  shell(/mkdir -p ~.*?(?=\nsystemctl)/s.exec(page)[0], { PATH: `${bin}:${p.env.PATH}`, ...endpoint });
  const { stderr } = shell(/(?<=^\*\/5( \*){4} ).*/m.exec(page)[0], { PATH: "/nowhere" });
  expect(stderr).toBe(`key http://other/v1?a&b small ${p.home}/.local/state/shop\n`);
});
