import { expect, test } from "vitest";
import { open, watchPlace } from "../support/browser.ts";

const GROWING = "'echo x >> n; wc -l < n'";
const sized = (width) => ({ viewport: { width, height: 700 } });
const order = (page) => page.locator("[data-loop]").evaluateAll((rows) => rows.map((row) => Number(row.dataset.loop)));

/** Whether the middle and the corners of an element are in the window, with nothing on top of them. */
const isClear = (locator) =>
  locator.evaluate((element) => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    const points = [
      [left + 4, top + 4],
      [(left + right) / 2, (top + bottom) / 2],
      [right - 4, bottom - 4],
    ];
    return points.every((point) => element.contains(document.elementFromPoint(...point)));
  });

test.each([375, 1200])(
  "at %i px, neither an open history nor the form moves while loops come and go",
  async (width) => {
    const { page, ...t } = await open([], sized(width));
    await t.run("/loop --bg 1h /run echo below");
    await t.run(`/loop --bg 100ms --for 1h --watch ${GROWING}`);
    for (let count = 0; count < 12; count++) await t.run("/loop --bg 100ms --for 1h /run seq $((RANDOM % 40))");
    await t.row(2).getByRole("button", { name: "wc -l" }).click();
    const iteration = t.row(2).locator("details[open]");
    await iteration.scrollIntoViewIfNeeded();
    await page.locator("#interval").fill("5");
    const [form, history] = [await watchPlace(page.locator("#interval")), await watchPlace(iteration)];

    for (const line of ["/loop --bg 1h --watch no-such-program", "/loop stop 5", "/loop stop 2"]) await t.run(line);
    await t.shows(t.row(2), /ended/);
    await t.seen("iteration_end", t.of("iteration_end").length + 100);
    expect({ form: await form(), history: await history() }).toEqual({ form: 0, history: 0 });
  },
);

test("rows that end above an open history leave no gap, and take their places when it is closed", async () => {
  const { page, ...t } = await open();
  await t.run("/loop --bg 1h /run echo mine");
  for (let count = 0; count < 5; count++) await t.run("/loop --bg 1h /status");
  await t.row(6).waitFor();
  await t.row(1).getByRole("button", { name: "echo mine" }).press("Enter");
  await t.row(1).locator("details[open]").waitFor();
  await page.locator(".list").evaluate((list) => list.scrollTo(0, 200));
  for (const id of [2, 3, 4, 5, 6]) await t.run(`/loop stop ${id}`);
  await t.shows(t.row(6), /ended/);
  expect(await order(page)).toEqual([6, 5, 4, 3, 2, 1]);
  await page.locator(".list").evaluate((list) => list.scrollTo(0, 0));
  const topOf = async (locator) => (await locator.boundingBox()).y;
  expect((await topOf(t.row(6))) - (await topOf(page.locator(".list")))).toBeLessThanOrEqual(40);

  await t.row(1).getByRole("button", { name: "echo mine" }).press("Enter");
  await expect.poll(() => order(page)).toEqual([1, 6, 5, 4]);
  expect(await topOf(t.row(1))).toBe(await topOf(page.locator(".list")));
});

test("a row that shrinks above an open history leaves only a small gap", async () => {
  const { page, ...t } = await open([], { viewport: { width: 375, height: 1400 } });
  await t.run("/loop --bg 1h /run echo mine");
  t.write("status", "W".repeat(100));
  await t.run("/loop --bg 1h /run cat status");
  await t.shows(t.row(2), "WWW");
  await t.press("echo mine");
  await t.row(1).locator("details[open]").waitFor();
  await page.mouse.move(0, 0);
  await page.evaluate(() => Object.assign(performance, { now: () => 1e9 }));
  t.write("status", "short");
  await t.run("/loop run 2");
  await t.shows(t.row(2), "short");
  const [list, row] = [await page.locator(".list").boundingBox(), await t.row(2).boundingBox()];
  expect(row.y - list.y).toBe(40);
});

test("the upper of two open histories counts the news that it hides, and scrolls to it", async () => {
  const t = await open();
  await t.run("/loop --bg 1h /run echo mine");
  await t.run(`/loop --bg 1h --count 20 --watch ${GROWING}`);
  await t.press("echo mine");
  await t.row(2).getByRole("button", { name: "wc -l" }).click();
  await t.row(2).locator(".held details[open]").waitFor();
  expect(await t.row(2).getByRole("button", { name: "more" }).count()).toBe(0);
  for (let count = 2; count <= 15; count++) {
    await t.session.loops.run(2);
    await t.seen("iteration_end", count + 1);
  }
  await t.shows(t.row(2).locator("summary").last(), "14 → 15");
  await t.press(/↓ \d+ more/);
  expect(await isClear(t.row(2).locator("summary").last())).toBe(true);
});

test("at 375 px, Start says that it has worked, and no notice covers another or the focused control", async () => {
  const { page, ...t } = await open([], sized(375));
  await t.run("/loop --bg 1h --watch no-such-program");
  for (let count = 0; count < 5; count++) await t.run("/loop --bg 1h /status");
  await page.reload();
  await page.getByRole("button", { name: "Start", exact: true }).focus();
  await t.shows(page.locator(".signpost"), /^↑ #1 failing$/);
  await page.locator("#body").fill("/status");
  await t.press("Start");
  const signs = [page.locator(".submit span"), page.locator(".signpost")];
  for (const sign of signs) await t.shows(sign, "#7 started");
  expect(await Promise.all(signs.map(isClear))).toEqual([true, true]);

  await page.route("**/api/view", (route) => route.abort());
  await t.shows(page.getByRole("status"), /Reconnecting/);
  expect(await page.getByRole("button", { name: "New loop" }).count()).toBe(1);
  await t.shows(page.locator(".signpost"), "#1 failing");
  for (let count = 0; count < 14; count++) {
    await page.keyboard.press("Shift+Tab");
    expect(await isClear(page.locator(":focus"))).toBe(true);
  }
  expect(await isClear(page.getByRole("status").locator("p"))).toBe(true);
});
