import { expect, onTestFinished, test } from "vitest";
import { open, visit, watchPlace } from "../support/browser.ts";
import { program } from "../support/program.ts";
import { callTool, heldReply, refuse, reply } from "../support/server.ts";

const PHONE = { viewport: { width: 375, height: 800 } };
const order = (page) => page.locator("[data-loop]").evaluateAll((rows) => rows.map((row) => Number(row.dataset.loop)));
const colourOf = (locator) => locator.evaluate((element) => getComputedStyle(element).color);
const recordNotifications = (page) =>
  page.evaluate(() => {
    window.raised = [];
    function raise(_, { body }) {
      window.raised.push(body);
    }
    window.Notification = Object.assign(raise, { permission: "granted" });
  });

test("a pending pause survives a reload, and the page or the terminal can cancel it", async () => {
  const { page, ...t } = await open([heldReply()]);
  await t.run("/loop --bg 1h check");
  await t.seen("reply");
  await t.press("Pause #1");
  await t.shows(t.row(1), /pauses after this iteration/);
  await t.run("/loop resume");
  await expect.poll(() => t.row(1).innerText()).not.toContain("pauses");

  await t.run("/loop pause");
  await page.reload();
  await t.shows(t.row(1), /pauses after this iteration/);
  await t.press("Resume #1");
  await expect.poll(() => t.session.loops.list()[0].facts.isPausing).toBe(false);
});

test("a row says what its loop waits for, and shows no next time during the last run", async () => {
  const handlers = [callTool("run_command", { command: "true" }), refuse(429, {}, { "retry-after": "50" })];
  const t = await open(handlers, {}, {}, { ask: (_, signal) => new Promise((end) => (signal.onabort = () => end())) });
  await t.run("/loop --bg 1s --count 1 first");
  await t.shows(t.row(1), /waits for your approval in the terminal/);
  expect(await t.row(1).innerText()).not.toMatch(/next in|due now|Run now/);
  await t.run("/loop --bg 1h second");
  await t.shows(t.row(2), /next in \d+s\s+sends no request until/);
});

test("a loop that lets another turn go first says so", async () => {
  const t = await open([heldReply()]);
  t.run("typed");
  await t.seen("reply");
  await t.run("/loop --bg 1h check");
  await t.shows(t.row(1), /waits for its turn at the model/);
});

test("a watch whose model has failed shows its news and the reason, and has not recovered", async () => {
  const t = await open([refuse(401, { error: "bad key" })]);
  await t.run("/loop --bg 1h --keep-going --watch 'echo all up' how?");
  await t.shows(t.row(1), /\d all up\s+still failing: .*bad key/);
  expect(await t.row(1).innerText()).not.toContain("Recovered from");
});

test("an error is red only while it lasts, and each verdict has its own words and colour", async () => {
  const t = await open();
  await t.run("/loop --bg 1h --watch 'if [ -e broken ]; then no-such-program; fi'");
  await t.seen("loop_wait");
  for (const line of ["/run touch broken", "/loop run"]) await t.run(line);
  await t.shows(t.row(1), /FAILING/);
  const red = await colourOf(t.row(1).locator(".last"));
  for (const line of ["/run rm broken", "/loop run"]) await t.run(line);
  await t.shows(t.row(1), /waiting.*OK again after/s);
  expect(await colourOf(t.row(1).locator(".last"))).not.toBe(red);

  const verdicts = { "--until ok": "succeeded", "--fail-on ok": "failed", "--until no": "condition not met" };
  const colours = new Set();
  for (const [index, [option, words]] of Object.entries(verdicts).entries()) {
    await t.run(`/loop 1s --count 1 ${option} /run echo ok`);
    await t.shows(t.row(index + 2).locator(".state"), `ended · ${words}`);
    colours.add(await colourOf(t.row(index + 2).locator(".state")));
  }
  expect(colours.size).toBe(3);
});

test("in a German browser, an exit status and a notification's verdict are German", async () => {
  const { page, ...t } = await open([], { locale: "de" });
  await recordNotifications(page);
  await t.run("/loop 1s --count 1 --notify /run false");
  await t.press("/run false");
  await t.shows(t.row(1).locator("summary"), /Exit-Status 1/);
  await t.shows(t.row(1).locator(".last"), /Exit-Status 1/);
  expect(await page.evaluate(() => window.raised)).toEqual([
    expect.stringMatching(/^false, \d\d:\d\d: Exit-Status 1 · Schleife beendet/),
  ]);
});

test("when the session ends, its rows stay with their verdicts, marked as past", async () => {
  const { page, ...t } = await open();
  for (let count = 0; count < 4; count++) await t.run("/loop --bg 1h /status");
  await t.run("/loop 1s --fail-on bad /run echo bad");
  await t.session.dispose();
  await t.shows(page.getByRole("status"), /session ended.*how things stood at \d/);
  await t.shows(t.row(5), /ended · failed.*--fail-on matched "bad"/s);
  expect(await order(page)).toHaveLength(5);
  expect(await page.getByRole("button", { name: /Stop|Start/ }).count()).toBe(0);
  await t.press("echo bad");
  await t.shows(t.row(5), /history went with the session/);
});

test("a request that fails after the session has ended does not make it look merely unreachable", async () => {
  const { page, ...t } = await open();
  // The page is left first, or the awaited response could be that of the stream which the reload closes.
  await page.goto("about:blank");
  await Promise.all([page.waitForResponse("**/api/events"), page.goto(t.address)]);
  const held = await new Promise((resolve) => page.route("**/api/view", resolve));
  await t.session.dispose();
  await t.shows(page.getByRole("status"), /session ended/);
  await Promise.all([page.waitForEvent("requestfailed"), held.abort()]);
  await page.evaluate(() => new Promise(requestIdleCallback));
  expect(await page.getByRole("status").innerText()).toMatch(/session ended/);
});

test("a loopchat that cannot be reached shows as such, and so does a click on it", async () => {
  const { page, ...t } = await open();
  await t.run("/loop --bg 1h /status");
  await t.shows(t.row(1), /next in/);
  await page.route("**/api/**", (route) => route.abort());
  await t.shows(page.getByRole("status"), /Reconnecting.*how things stood/);
  await t.press("Stop #1");
  await t.shows(t.row(1).getByRole("alert"), "loopchat could not be reached.");
  expect(await t.row(1).innerText()).not.toContain("next in");
  await page.unrouteAll();
  await t.shows(t.row(1), /next in/);
});

test("a page that gets no events says so, even if its other requests work", async () => {
  const { page, ...t } = await open();
  await page.route("**/api/events", (route) => route.abort());
  await page.reload();
  await t.shows(page.getByRole("status"), /Reconnecting/);
  await page.unrouteAll();
  await t.shows(page.getByRole("status"), /^$/);
});

test("a suspended loopchat shows as such, and carries out a click when it wakes", async () => {
  const { child, seen } = (await program()).start(["--web", "/loop --bg 1h /status"]);
  onTestFinished(() => child.kill("SIGCONT"));
  await expect.poll(() => seen.stderr).toMatch(/token=\w+/);
  const { page, ...t } = await visit(/http\S+/.exec(seen.stderr)[0]);
  await t.shows(t.row(1), /1\/10 done/);
  child.kill("SIGSTOP");
  await t.press("Run now #1");
  await t.shows(page.getByRole("status"), /may be suspended/);
  await t.shows(t.row(1).getByRole("alert"), /No answer yet/);
  child.kill("SIGCONT");
  await t.shows(t.row(1), /2\/10 done/);
  expect(await page.getByRole("alert").count()).toBe(0);
});

test("eight tabs share one stream, which outlives the tab that held it", async () => {
  const { page, context, ...t } = await open();
  const tabs = [];
  for (let count = 0; count < 7; count++) {
    tabs.push(await context.newPage());
    await tabs.at(-1).goto(t.address);
  }
  const last = tabs.at(-1);
  await last.locator("div.empty").waitFor();
  await recordNotifications(last);
  const handedOver = context.waitForEvent("response", (response) => response.url().endsWith("/api/events"));
  await page.close();
  await handedOver;
  await t.run("/loop 1s --count 1 --notify /run echo hi");
  await expect
    .poll(() => last.evaluate(() => window.raised))
    .toEqual([expect.stringMatching(/^echo, \d\d:\d\d: hi · /)]);
  await t.shows(last.locator('[data-loop="1"]'), /succeeded/);
});

test("loops in trouble come first, then the other live ones, newest first, and old ended ones fold away", async () => {
  const { page, ...t } = await open();
  await t.run("/loop --bg 1h --watch no-such-program");
  await t.run("/loop --bg 1h /status");
  for (let count = 0; count < 12; count++) await t.run(`/loop 1s --count 1 /run exit ${count === 0 ? 1 : 0}`);
  await t.run("/loop --bg 1h /status");
  await t.run("/loop --bg 1h /status");
  await t.run("/loop stop 2");
  await expect.poll(() => order(page)).toEqual([1, 16, 15, 2, 14, 13]);
  await t.press("Ended before: 10, of which 1 failed or unmet");
  await expect.poll(async () => (await order(page)).length).toBe(16);
});

test("no row moves under the pointer, whether another fails or starts, or its own is stopped", async () => {
  const { page, ...t } = await open();
  t.write("check", "echo up");
  await t.run("/loop --bg 1h --watch 'sh check'");
  for (let count = 0; count < 3; count++) await t.run("/loop --bg 1h /status");
  await t.run("/loop --bg 1h --confirm 3 --watch 'cat check'");
  await expect.poll(() => order(page)).toEqual([5, 4, 3, 2, 1]);
  await t.shows(t.row(3), /1\/10 done/);
  await page.getByRole("button", { name: "Stop #3" }).hover();
  const movements = await Promise.all([3, 2].map((id) => watchPlace(t.row(id))));
  t.write("check", "exit 2");
  for (const line of ["/loop run 1", "/loop run 5", "/loop stop 4", "/loop --bg 1h /status"]) await t.run(line);
  await t.shows(t.row(5), /not confirmed/);
  await page.mouse.down();
  await page.mouse.up();
  await t.shows(t.row(3), /stopped/);
  await page.evaluate(() => Object.assign(performance, { now: () => 1e9 }));
  await t.shows(t.row(6), /1\/10 done/);
  await page.waitForResponse("**/api/view");
  expect([await order(page), await Promise.all(movements.map((movement) => movement()))]).toEqual([
    [5, 4, 3, 2, 1, 6],
    [0, 0],
  ]);
  await page.mouse.move(0, 0);
  await page.evaluate(() => Object.assign(performance, { now: () => 2e9 }));
  await expect.poll(() => order(page)).toEqual([1, 6, 5, 2, 3, 4]);
});

test("Run now is offered neither for a launcher's loop nor for a paused one, and a double click pauses", async () => {
  const { page, ...t } = await open();
  t.session.launchers.register({ id: "a", source: "a", label: "a", launch: () => ({ instanceId: "1", stop() {} }) });
  await t.run("/loops launch a");
  await t.run("/loop --bg 1h /status");
  await page.getByRole("button", { name: "Pause #2" }).click();
  await page.getByRole("button", { name: "Resume #2" }).dispatchEvent("click", { detail: 2 });
  await t.press("Pause #1");
  await t.press("Resume #1");
  await t.shows(t.row(1), /waiting/);
  expect(t.session.loops.list()[1].state).toBe("paused");
  expect(await page.getByRole("button", { name: "Run now" }).count()).toBe(0);
});

test("the focus stays in a row whose button goes, or that moves, whoever caused it", async () => {
  const { page, ...t } = await open();
  for (let count = 0; count < 3; count++) await t.run("/loop --bg 1h /status");
  const focusedRow = () => page.evaluate(() => document.activeElement.closest(".row")?.dataset.loop);
  await page.getByRole("button", { name: "Run now #3" }).focus();
  await t.run("/loop pause 3");
  await t.shows(t.row(3), /paused/);
  expect(await focusedRow()).toBe("3");
  await page.getByRole("button", { name: "Stop #3" }).press("Enter");
  await expect.poll(() => order(page)).toEqual([2, 1, 3]);
  expect(await focusedRow()).toBe("3");
});

test("at 375 px no text of a row is cut", async () => {
  const { page, ...t } = await open([], PHONE);
  t.write("pods", "worker-58c7d4f6b-9qzt7   1/1     Running   0\n");
  await t.run(`/loop --bg 1ms --for 1h --watch 'cat pods # ${"long ".repeat(40)}' how are the pods?`);
  await t.seen("iteration_end", 3);
  await t.press("how are the pods?");
  await t.shows(t.row(1).locator("li.quiet"), /until/);
  const cut = await page
    .locator(".row *:not(svg, svg *)")
    .evaluateAll((all) => all.filter((each) => each.scrollWidth > each.clientWidth + 1 && each.clientWidth > 0));
  expect(cut).toEqual([]);
});

test("a failing watch keeps its reason when news comes, until a request has succeeded", async () => {
  const t = await open([refuse(429, { error: "slow down" }, { "retry-after": "3600" })]);
  t.write("count", "four\n");
  await t.run("/loop --bg 1h --keep-going --watch 'cat count' how?");
  await t.shows(t.row(1), /failing.*sends no request until .*, as the endpoint has asked/s);
  t.write("count", "five\n");
  await t.press("Run now #1");
  await t.shows(t.row(1), /failing.*four → five\s+still failing: .*slow down/s);
  expect(await t.row(1).innerText()).not.toContain("Recovered");
});

test("a loop that its budget has cut short, or has left without a model, does not look healthy", async () => {
  const t = await open();
  await t.run("/loop 1ms --count 100 --budget 2k check");
  await t.run("/loop --bg 1h --keep-going --budget 10 --watch 'echo up' how?");
  await t.run("/loop --bg 1h /status");
  await t.run("/loop pause 3");
  await t.shows(t.row(1), /ended · cut short.*would cross the budget/s);
  await t.shows(t.row(2), /going on without the model/);
  await t.shows(t.row(3), /paused/);
  const colours = await Promise.all([1, 2, 3].map((id) => colourOf(t.row(id).locator(".state"))));
  expect(new Set(colours).size).toBe(1);
});

test("among twenty watches, one whose check fails stands out by its shape, says since when, and is in the title", async () => {
  const { page, ...t } = await open();
  for (let count = 1; count <= 20; count++)
    await t.run(`/loop --bg 1h --watch '${count === 7 ? "exit 7" : "echo up"}' how?`);
  await t.shows(t.row(7).locator(".state"), /^FAILING since \d\d:\d\d$/);
  const shapeOf = (id) =>
    t
      .row(id)
      .evaluate((row) => [
        getComputedStyle(row).borderWidth,
        getComputedStyle(row.querySelector(".state"), "::before").content,
      ]);
  const [failing, working] = [await shapeOf(7), await shapeOf(8)];
  expect([failing[0] !== working[0], failing[1] !== working[1], (await order(page))[0]]).toEqual([true, true, 7]);
  expect(await page.title()).toContain("1 failing");
  await t.run("/loop run 7");
  await expect
    .poll(() => t.row(7).getByRole("img").getAttribute("aria-label"))
    .toContain("0 quiet, 0 with news, 2 failed");
  await t.run("/loop stop 7");
  await expect.poll(() => page.title()).not.toContain("failing");
});

test("a watch with a prompt that ends while its check fails has not succeeded", async () => {
  const t = await open();
  await t.run("/loop 1s --count 1 --watch 'exit 7' how?");
  await t.shows(t.row(1), /ended · failed.*FAILING since/s);
});

test("in a German browser, a watch's news is German, in its row and in its history", async () => {
  const t = await open([], { locale: "de" });
  t.write("check", "echo a");
  await t.run("/loop --bg 1h --watch 'sh check'");
  for (const [count, script] of ["echo a; echo b", "echo a; echo b; exit 1", "exit 2"].entries()) {
    await t.seen("iteration_end", count + 1);
    t.write("check", script);
    await t.run("/loop run");
  }
  await t.shows(t.row(1).locator(".last"), /FEHLER: Exit-Status 2$/);
  await t.press("sh check");
  await t.shows(t.row(1).locator(".history"), /neu: b.*Exit-Status 0 → Exit-Status 1/s);
});

test("Resume on a --cron loop that failures have paused tries again at once", async () => {
  const t = await open([refuse(401, { error: "bad key" }), reply("Back.")]);
  await t.run("/loop --bg --cron '0 9 1 1 *' check");
  await t.press("Run now #1");
  await t.press("Resume #1");
  await t.shows(t.row(1).locator(".last"), "Back.");
});

test("a row with --at has its time of day", async () => {
  const t = await open();
  await t.run("/loop --bg --at 'tomorrow 9:41' check");
  await t.shows(t.row(1).locator(".facts"), /09:41:00 \(in /);
});

test("a loop that is paused while it waits for the model does not read as interrupted", async () => {
  const t = await open([heldReply()]);
  t.run("typed");
  await t.seen("reply");
  await t.run("/loop --bg 1h check");
  await t.shows(t.row(1), /waits for its turn/);
  await t.press("Pause #1");
  await t.shows(t.row(1), /Paused on request/);
  expect(await t.row(1).innerText()).not.toContain("interrupted");
});

test("a command that is denied to a loop from the form names the /allow line that permits it", async () => {
  const { page, ...t } = await open([callTool("run_command", { command: "ls -l" }), reply("I could not look.")]);
  await page.fill("#body", "check");
  await t.press("Start");
  await t.shows(t.row(1), "/allow ls -l");
  await t.run("/allow ls");
  await expect.poll(() => t.row(1).innerText()).not.toContain("/allow");
});
