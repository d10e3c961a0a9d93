import { expect, test } from "vitest";
import onChange from "../../examples/on-change.mjs";
import { open } from "../support/browser.ts";

async function fill(page, values) {
  for (const [id, value] of Object.entries(values)) await page.locator(`#${id}`).fill(value);
}

const problemAt = (page, id) => page.locator(`.field:has(#${id}) .problem`);

test("by keyboard alone, the form shows its line, puts an error beside its field, and starts a loop", async () => {
  const { page, ...t } = await open();
  const { keyboard } = page;
  while ((await page.evaluate(() => document.activeElement.id)) !== "interval") await keyboard.press("Tab");
  for (const text of ["1h", "30 minutes on, what's new?", "", "echo 'a b'", "", "("]) {
    await keyboard.type(text);
    if (text !== "(") await keyboard.press("Tab");
  }
  await keyboard.press("Enter");
  await t.shows(problemAt(page, "condition"), /invalid --until regex/);
  await keyboard.press("Backspace");
  await t.shows(page.locator(".line-made"), `/loop 1h --watch 'echo '"'"'a b'"'"'' --bg 30 minutes on, what's new?`);
  await keyboard.press("Enter");
  await t.seen("iteration_end");
  expect(t.server.lastPrompt()).toMatch(/\na b\n.*\n30 minutes on, what's new\?\n\nIt is /s);
  expect(t.notices()).toContain("From the panel");
});

test("an invalid interval starts nothing, whatever the prompt ends in", async () => {
  const { page, ...t } = await open();
  await page.getByLabel("Watch or follow", { exact: true }).selectOption("follow");
  for (const interval of ["5x", "soon", "5 mins please", "--notify", "stop"]) {
    await fill(page, { interval, body: "summarise the errors every 5 minutes", command: "tail -F app.log" });
    await t.press("Start");
    await t.shows(problemAt(page, "interval"), /invalid interval/);
  }
  expect(t.of("loop_start")).toEqual([]);
});

test("a prompt stays whole, whatever it starts or ends in", async () => {
  const { page, ...t } = await open();
  const cases = [
    ["", "5 things to check", "every 10m"],
    ["1h..2h", "check it every 5 minutes", "every 1h..2h (now 1h)"],
    ["2 hours", "--notify me", "every 2h"],
    ["1h", '"/run true"', "every 1h"],
  ];
  for (const [index, [interval, prompt, schedule]] of cases.entries()) {
    await fill(page, { interval, body: prompt });
    await t.press("Start");
    expect((await t.seen("loop_start", index + 1)).info).toMatchObject({ prompt, schedule });
    await expect.poll(() => page.locator("#body").inputValue()).toBe("");
  }
});

test("an interval's error stays while the prompt changes, unless the change can fix it", async () => {
  const { page, ...t } = await open([], {}, { minIntervalMs: 10_000 });
  await fill(page, { interval: "9z", body: "check" });
  await t.press("Start");
  await t.shows(problemAt(page, "interval"), /9z/);
  await fill(page, { body: "check CI" });
  expect(await problemAt(page, "interval").count()).toBe(1);

  await fill(page, { interval: "1s" });
  await t.press("Start");
  await t.shows(problemAt(page, "interval"), /too short/);
  await fill(page, { body: "/status" });
  await page.getByRole("alert").waitFor({ state: "detached" });
});

test("an error shows beside its own field, or beside none, and goes when it is corrected", async () => {
  const { page, ...t } = await open();
  await fill(page, { body: "/nosuch" });
  await t.press("Start");
  await t.shows(problemAt(page, "body"), /nosuch/);
  await fill(page, { interval: "2h" });
  expect(await problemAt(page, "body").count()).toBe(1);
  await fill(page, { body: "/status" });
  await page.getByRole("alert").waitFor({ state: "detached" });

  await page.getByLabel("numbers that always move").check();
  await t.press("Start");
  await t.shows(problemAt(page, "drift"), /--ignore-drift needs --watch/);
  await page.getByLabel("numbers that always move").uncheck();

  for (let count = 0; count < 50; count++) await t.run("/loop --bg 1h /status");
  await t.press("Start");
  await t.shows(page.locator("form > .problem"), /already 50 background loops/);
  expect(await page.locator('[aria-invalid="true"]').count()).toBe(0);
});

test("what is typed outlives a reload; a watch needs no prompt, and takes drift and --keep-going", async () => {
  const { page, ...t } = await open();
  await fill(page, { command: "date +%N" });
  await page.getByLabel("numbers that always move").check();
  await page.getByLabel("Keep going").check();
  await page.reload();
  await t.press("Start");
  const { info } = await t.seen("loop_start");
  expect(info.line).toBe("/loop 1m --watch 'date +%N' --ignore-drift --keep-going --bg");
});

test("the form takes a name and --confirm, and shows a wrong count at its field", async () => {
  const { page, ...t } = await open();
  await fill(page, { command: "date", name: "the clock", confirm: "often" });
  await t.press("Start");
  await t.shows(page.locator(".field:has(#confirm) .problem"), /--confirm must be an integer/);
  await fill(page, { confirm: "3" });
  await t.press("Start");
  const { info } = await t.seen("loop_start");
  expect(info.line).toBe("/loop 1m --name 'the clock' --watch date --confirm 3 --bg");
});

test("a second click, before the answer or just after it, starts nothing and shows no error", async () => {
  const { page, ...t } = await open();
  t.session.launchers.register({ id: "a", source: "a", label: "a", launch: () => ({ instanceId: "1", stop() {} }) });
  await page.evaluate(() => Object.assign(performance, { now: () => 0 }));
  const posts = [];
  page.on("request", (request) => request.method() === "POST" && posts.push(request.url()));
  await fill(page, { body: "/status" });
  for (const index of [0, 1]) {
    const form = page.locator("form").nth(index);
    await form.evaluate((element) => [element.requestSubmit(), element.requestSubmit()]);
    await t.shows(t.row(index + 1), /#/);
    await form.getByRole("button").click();
  }
  await t.press("Stop #1");
  await t.shows(t.row(1), /ended/);
  expect({ posts: posts.length, errors: await page.getByRole("alert").count() }).toEqual({ posts: 3, errors: 0 });
});

test("the example watches a name with a space, once for a double click, and shows an error as one", async () => {
  const { page, ...t } = await open();
  onChange(t.session);
  t.write("test", "the wrong file");
  const fill = page.locator('[data-fill="on-change"]');
  await fill.getByLabel("File").fill(`${t.cwd}/test results.txt`);
  await t.press("Watch the file");
  await t.shows(fill.locator(".problem"), /no file ".*test results\.txt"/);

  t.write("test results.txt", "one");
  await fill.getByRole("button").dblclick();
  await t.shows(fill.locator(".facts"), "Started as loop 2.");
  const change = () => {
    t.write("test results.txt", `${Math.random()}`);
    return t.of("turn_start")[0]?.prompt;
  };
  await expect.poll(change, { interval: 500 }).toMatch(/test results\.txt has changed/);
  expect(t.session.loops.list()).toHaveLength(1);
});

test.each([
  [1366, "soon", "interval"],
  [375, "soon", "interval"],
  [375, "1m", "body"],
])(
  "at %i px, a Start that is refused for the interval %s shows why, and #%s takes the focus",
  async (width, interval, field) => {
    const { page, ...t } = await open([], { viewport: { width, height: 650 } });
    await page.fill("#interval", interval);
    await t.press("Start");
    await expect.poll(() => page.evaluate(() => document.activeElement.id)).toBe(field);
    const isInView = (problem) => {
      const { left, top, bottom } = problem.getBoundingClientRect();
      return [top + 2, bottom - 2].every((y) => document.elementFromPoint(left + 2, y) === problem);
    };
    await expect.poll(() => page.locator("#problem").evaluate(isInView)).toBe(true);
  },
);
