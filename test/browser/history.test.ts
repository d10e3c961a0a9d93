import { expect, test } from "vitest";
import { open, watchPlace } from "../support/browser.ts";
import { MARKDOWN_CASES } from "../support/markdown.ts";
import { callTool, chunk, hang, heldReply, reply, stream } from "../support/server.ts";

const GROWING = "'echo x >> n; wc -l < n'";
const openedNumbers = (row) => row.locator("details[open] .number").allInnerTexts();

test("an open iteration does not move while its loop ticks", async () => {
  const t = await open();
  await t.run("/loop --bg 400ms --for 1h /run sleep 0.3; echo healthy");
  await t.press("echo healthy");
  const movement = await watchPlace(t.row(1).locator("details[open]"));
  await t.shows(t.row(1), /the same again ×[4-9]/);
  expect(await movement()).toBe(0);
});

test("later answers neither open by themselves nor move the open one, and 200 more do not remove it", async () => {
  const handlers = Array.from({ length: 230 }, (_, index) => reply(`answer ${index} ${"word ".repeat(index % 40)}`));
  const t = await open(handlers);
  await t.run(`/loop --bg 1h --for 1d --budget 1m --watch ${GROWING} how?`);
  await t.seen("loop_wait");
  await t.press("how?");
  const movement = await watchPlace(t.row(1).locator("details[open]"));
  for (let count = 2; count <= 230; count++) {
    await t.session.loops.run(1);
    await t.seen("iteration_end", count);
    // The session keeps 100 rows, and the page has to see each.
    if (count % 90 === 0 || count === 230) await t.shows(t.row(1).locator("summary").last(), `answer ${count - 1}`);
  }
  expect({ movement: await movement(), opened: await openedNumbers(t.row(1)) }).toEqual({ movement: 0, opened: ["1"] });

  // Those in the window stay too, and the gap below them is counted.
  const numbers = (await t.row(1).locator("details .number").allInnerTexts()).map(Number);
  const inWindow = numbers.slice(0, -201);
  expect(inWindow.length).toBeGreaterThan(5);
  expect(inWindow).toEqual(inWindow.map((_, index) => index + 1));
  await t.shows(t.row(1), `… ${230 - numbers.length} iteration(s) no longer kept`);
});

test("a history that grows does not push away one that is open below it", async () => {
  const t = await open();
  await t.run("/loop --bg 1h /run echo mine");
  await t.run(`/loop --bg 100ms --for 1h --watch ${GROWING}`);
  await t.press("echo mine");
  await t.row(1).locator("details[open]").waitFor();
  await t.row(2).getByRole("button", { name: "wc -l" }).click();
  await t.row(2).locator("details[open]").waitFor();
  const upper = await watchPlace(t.row(2).locator("details[open]"));
  const lower = await watchPlace(t.row(1).locator("details[open]"));
  const count = await t.row(2).locator("details").count();
  await expect.poll(() => t.row(2).locator("details").count()).toBeGreaterThan(count + 15);
  expect({ upper: await upper(), lower: await lower() }).toEqual({ upper: 0, lower: 0 });
});

test.each([375, 1200])("at %i px, the form that is being typed in stays where it is", async (width) => {
  const { page, ...t } = await open([], { viewport: { width, height: 700 } });
  await t.run(`/loop --bg 100ms --for 1h --watch ${GROWING}`);
  await t.row(1).getByRole("button", { name: "wc -l" }).click();
  await t.row(1).locator("details[open]").waitFor();
  await page.locator("#body").fill("/status");
  const movement = await watchPlace(page.locator("#body"));
  await page.keyboard.press("Enter");
  await t.row(2).waitFor();
  const count = await t.row(1).locator("details").count();
  await expect.poll(() => t.row(1).locator("details").count()).toBeGreaterThan(count + 5);
  expect(await movement()).toBe(0);
});

test("the header names a failing row that is held above the window, and stops when the failure ends", async () => {
  const { page, ...t } = await open();
  await t.run("/loop --bg 1h /run echo mine");
  await t.press("echo mine");
  await t.row(1).locator("details[open]").waitFor();
  await page.mouse.move(0, 0);
  await t.run("/loop --bg 1h --watch no-such-program");
  await t.run("/loop --bg 1h /status");
  await expect.poll(() => page.locator(".row").last().getAttribute("data-loop")).toBe("1");
  await t.press(/↑ .*#2 failing/);
  await page.locator(".trouble").waitFor({ state: "detached" });

  const header = await watchPlace(page.locator("header"));
  const mine = await watchPlace(t.row(1).locator("details[open]"));
  await t.run("/loop stop 2");
  await t.shows(t.row(2), /ended/);
  expect({ header: await header(), mine: await mine() }).toEqual({ header: 0, mine: 0 });
});

test("a tool call shows while it runs, and a history that was open outlasts the session", async () => {
  const call = { index: 0, id: "call_1", function: { name: "run_command", arguments: '{"command":"sleep 300"}' } };
  const { page, ...t } = await open([stream(chunk({ tool_calls: [call] }, "tool_calls"))], {}, { approval: "auto" });
  await t.run("/loop --bg 1h check");
  await t.press("check");
  await t.shows(t.row(1).locator(".body"), /^● run_command sleep 300$/);
  await t.session.dispose();
  await t.shows(page.getByRole("status"), /session ended/);
  await t.shows(t.row(1).locator("summary"), /interrupted/);
  await t.press("check");
  await t.row(1).locator(".history").waitFor({ state: "detached" });
  await t.press("check");
  await t.shows(t.row(1).locator(".body"), "● run_command sleep 300 → cancelled");
});

test("an open iteration does not move when rows come and go above it, or when its loop ends and is forgotten", async () => {
  const { page, ...t } = await open();
  await t.run("/loop --bg 1h /run echo mine");
  await t.run("/loop --bg 1h /status");
  await t.row(2).waitFor();
  await t.row(1).getByRole("button", { name: "echo mine" }).press("Enter");
  const movement = await watchPlace(t.row(1).locator("details[open]"));

  await t.run("/loop stop 2");
  await t.shows(t.row(2), /ended/);
  for (let count = 0; count < 8; count++) await t.run("/loop --bg 1h /status");
  await t.shows(page.locator(".row").first(), /#10/);
  await t.run("/loop stop 1");
  for (let count = 0; count < 22; count++) await t.run("/loop 1s --count 1 /status");
  await t.row(32).waitFor();
  expect(t.session.loops.list({ ended: true }).map(({ id }) => id)).not.toContain(1);
  expect(await movement()).toBe(0);
});

test("a long history shows its last rows, with the latest news open, and the rest when asked", async () => {
  const t = await open();
  await t.run("/loop 1ms --count 25 /run echo x >> n; wc -l < n");
  await t.press("wc -l");
  await expect.poll(() => openedNumbers(t.row(1))).toEqual(["25"]);
  expect(await t.row(1).locator("details").count()).toBe(10);
  await t.press("Show 15 earlier");
  await expect.poll(() => t.row(1).locator("details").count()).toBe(25);
});

test("a history loads even if each fetch takes longer than the interval", async () => {
  const { page, ...t } = await open();
  await page.route("**/api/loops/1?*", async (route) => {
    await t.seen("iteration_end", t.of("iteration_end").length + 6);
    await route.continue();
  });
  await t.run("/loop --bg 100ms --for 1h /run echo healthy");
  await t.press("echo healthy");
  await t.shows(t.row(1).locator("pre"), "healthy");
});

test("a run that repeats the last one gets no row of its own while the history is loading", async () => {
  const { page, ...t } = await open();
  await t.run("/loop --bg 1h /run echo healthy");
  await t.press("echo healthy");
  await t.shows(t.row(1).locator("pre"), "healthy");
  await page.route("**/api/loops/1?*", () => {});
  await t.session.loops.run(1);
  await t.shows(t.row(1), /2\/10 done/);
  await expect.poll(() => t.row(1).locator("details").count()).toBe(1);
});

test("a failed fetch is reported, and is retried even if no loop ticks", async () => {
  const { page, ...t } = await open();
  await page.route("**/api/loops/1?*", (route) => route.abort());
  await t.run("/loop 1s --count 1 /run echo healthy");
  await t.press("echo healthy");
  await t.shows(t.row(1), /could not be fetched/);
  await page.unrouteAll();
  await t.shows(t.row(1).locator("pre"), "healthy");
});

test("Stop during an answer keeps its text, with the tool call and what was written before that", async () => {
  const call = { index: 0, id: "call_1", function: { name: "run_command", arguments: '{"command":"ls"}' } };
  const first = stream(chunk({ content: "Let me look." }), chunk({ tool_calls: [call] }, "tool_calls"));
  const { page, ...t } = await open([first, hang(chunk({ content: "So far so good" }))]);
  const whole = /Let me look\.\s+● run_command ls → denied: nobody can be asked\s+So far so good/;
  await t.run("/loop --bg 1h check");
  await t.press("check");
  await t.shows(t.row(1).locator(".body"), whole);
  await t.press("Stop #1");
  await t.shows(t.row(1).locator("details[open] summary"), /interrupted/);
  await page.reload();
  await t.press("check");
  await t.shows(t.row(1).locator(".body"), whole);
});

test("the page shows each of the terminal's cases of Markdown with the same characters", async () => {
  const t = await open(MARKDOWN_CASES.map(([text]) => reply(text)));
  await t.run(`/loop 1ms --count ${MARKDOWN_CASES.length} --context fresh check`);
  await t.press("check");
  await t.press(/Show \d+ earlier/);
  await t
    .row(1)
    .locator("details")
    .evaluateAll((all) => all.map((details) => Object.assign(details, { open: true })));
  const answers = t.row(1).locator(".markdown");
  await expect.poll(() => answers.count()).toBe(MARKDOWN_CASES.length);

  // A table has borders in place of a rule.
  const linesOf = (text) =>
    text
      .split("\n")
      .map((line) => line.replace(/\s+/g, " ").trim())
      .filter((line) => !/^[─ ]*$/.test(line));
  const onTerminal = MARKDOWN_CASES.map(([text, shown = text]) => shown.replace(/<\/?(bold|italic|cyan|dim)>/g, ""));
  expect((await answers.allInnerTexts()).map(linesOf)).toEqual(onTerminal.map(linesOf));
});

test("a bare address is a link, without the punctuation around it", async () => {
  const t = await open([reply("See https://a.example/x_(y), or (https://b.example/z). `https://c.example`")]);
  await t.run("/loop 1s --count 1 check");
  await t.press("check");
  const links = t.row(1).getByRole("link");
  await expect.poll(() => links.allInnerTexts()).toEqual(["https://a.example/x_(y)", "https://b.example/z"]);
});

test("a long diff opens on its two ends, and whole when asked", async () => {
  const t = await open();
  await t.run("/loop 1ms --count 2 --watch 'test -e seen && seq 3000; touch seen'");
  await t.press("seq 3000");
  const lines = async () => (await t.row(1).locator("details[open] pre").innerText()).split("\n");
  await expect.poll(lines).toContain("+3000");
  expect((await lines()).length).toBeLessThan(50);
  await t.press(/Show [\d,]+ more lines/);
  await expect.poll(lines).toContain("+1500");
  expect(await t.row(1).locator("pre *").count()).toBeLessThan(10);
});

test("a code block with blank lines is one block, and an answer is copied with its blank lines", async () => {
  const code = "def a():\n    pass\n\n\ndef b():\n    pass";
  const t = await open([reply(`First.\n\nSecond.\n\`\`\`py\n${code}\n\`\`\`\n\n\`\`\`sh\nls\n\`\`\``)]);
  await t.run("/loop 1s --count 1 check");
  await t.press("check");
  await expect.poll(() => t.row(1).locator(".block").allInnerTexts()).toEqual([code, "ls"]);
  const copied = await t
    .row(1)
    .locator(".markdown")
    .evaluate((element) => {
      getSelection().selectAllChildren(element);
      return getSelection().toString();
    });
  expect(copied).toContain(`First.\n\nSecond.\npy\n${code}\n`);
});

test("a cut reply, a call that exited non-zero and a command that did are marked", async () => {
  const cut = stream(chunk({ content: "All is" }, "length"));
  const t = await open([callTool("run_command", { command: "exit 3" }), cut], {}, { approval: "auto" });
  await t.run("/loop 1s --count 1 check");
  await t.run("/loop 1s --count 1 /run echo fine; exit 4");
  for (const name of ["check", "echo fine"]) await t.press(name);
  const flaws = (id) => t.row(id).locator("p.flawed").allInnerTexts();
  await expect.poll(() => flaws(1)).toEqual(["● run_command exit 3 → exit status 3", "(the reply was cut short)"]);
  await expect.poll(() => flaws(2)).toEqual(["exit status 4"]);
});

test("a history says how many iterations the session no longer has", async () => {
  const t = await open();
  t.run(`/loop 1ms --for 1h --watch ${GROWING} --until '^105$'`);
  await t.seen("loop_end");
  await t.press("wc -l");
  await t.row(1).locator("details[open]").waitFor();
  expect(await t.row(1).innerText()).not.toContain("no longer kept");
  await t.press("Show 90 earlier");
  await t.shows(t.row(1), "… 5 iteration(s) no longer kept");
});

test("a change that waits for a hung request has its row at once, which then gets the answer", async () => {
  const slow = heldReply();
  const t = await open([reply("Up."), slow]);
  t.write("status", "200");
  await t.run("/loop --bg 1h --watch 'cat status' how?");
  await t.seen("iteration_end");
  await t.press("how?");
  // A history that loads only after the change would open on the change's row.
  await t.row(1).locator("details[open]").waitFor();
  t.write("status", "502");
  await t.run("/loop run");
  await t.shows(t.row(1).locator(".history"), /\d waiting: 200 → 502$/);
  slow.finish();
  await t.shows(t.row(1).locator(".history"), /\d 200 → 502\. slow$/);
  expect(await t.row(1).locator("summary").count()).toBe(2);
});

test("a row shows a change that --confirm holds back", async () => {
  const t = await open();
  t.write("status", "200");
  await t.run("/loop --bg 1h --confirm 3 --watch 'cat status'");
  await t.seen("iteration_end");
  t.write("status", "502");
  await t.press("Run now #1");
  await t.shows(t.row(1), "not confirmed (1 of 3): 200 → 502");
});

test.each([1366, 375])("at %i px, an open history stays put while answers differ in length", async (width) => {
  const answers = ["Fine.", "A far longer answer. ".repeat(9), "Ok.", "Another long answer. ".repeat(9), "Yes."];
  const t = await open(
    answers.map((text) => reply(text)),
    { viewport: { width, height: 650 } },
  );
  await t.run(`/loop --bg 1h --watch ${GROWING} how?`);
  await t.seen("loop_wait");
  await t.press("how?");
  await t.row(1).locator("details[open] summary").click();
  await t.page.mouse.move(0, 0);
  const movement = await watchPlace(t.row(1).locator(".history"));
  for (const [index, answer] of answers.slice(1).entries()) {
    await t.session.loops.run(1);
    await t.seen("iteration_end", index + 2);
    await t.shows(t.row(1).locator(".last"), answer.slice(0, 10));
  }
  expect(await movement()).toBe(0);
});

test("a table is whole, although twenty small tool calls follow it", async () => {
  const table = `| host | state |\n| - | - |\n${Array.from({ length: 200 }, (_, at) => `| web-server-${at} | running |\n`).join("")}`;
  const calls = Array.from({ length: 19 }, (_, at) => callTool("run_command", { command: `echo ${at}` }));
  const t = await open(
    [callTool("run_command", { command: "true" }, table), ...calls, reply("Done.")],
    {},
    { approval: "auto" },
  );
  await t.run("/loop 1s --count 1 check");
  await t.press("check");
  await expect.poll(() => t.row(1).locator("tbody tr").count()).toBe(200);
});
