import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { expect, test } from "vitest";
import onChange from "../../examples/on-change.mjs";
import { open } from "../support/browser.ts";
import { chunk, refuse, reply, sse } from "../support/server.ts";
import { lookOnlyAtTicks, panel } from "../support/session.ts";

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

test("a typed loop appears, and is run, paused, resumed and stopped from its row", async () => {
  const t = await open();
  expect(t.page.url()).not.toContain("token");
  t.run("/loop 1h --count 5 check CI");
  await t.shows(t.row(1), /check CI.*every 1h · 1\/5 done.*110 tokens.*next in (1h|59m).*Hello\./s);
  await t.press("Run now #1");
  await t.shows(t.row(1), /2\/5 done/);
  expect(await t.row(1).getByRole("img").getAttribute("aria-label")).toContain("1 quiet, 1 with news, 0 failed");
  await t.press("Pause #1");
  await t.shows(t.row(1), /Paused on request/);
  await t.press("Resume #1");
  await t.shows(t.row(1), /3\/5 done/);
  await t.press("Stop #1");
  await t.shows(t.row(1), /ended/);
  expect(t.of("loop_end")).toMatchObject([{ reason: "stopped", background: true }]);
});

test("the history shows a coloured diff and a streaming answer, and no text becomes markup", async () => {
  let streaming;
  const hostile = '**bold** <img src="http://127.0.0.1:9/a"> ![pic](http://127.0.0.1:9/b) [js](javascript:alert(1)) ';
  const t = await open([
    reply("fine"),
    (response) => (streaming = response).writeHead(200).write(sse(chunk({ content: hostile }))),
  ]);
  t.write("status", "up\n");
  await t.run("/loop --bg 1h --watch 'cat status' <b>how?</b>");
  await t.seen("loop_wait");
  await t.press("<b>how?</b>");
  await t.row(1).locator("details[open] summary").click();
  t.write("status", "<i>down</i>\n");
  await t.session.loops.run();
  await t.shows(t.row(1).locator("strong"), "bold");
  streaming.end(sse(chunk({ content: "the end" }, "stop")));
  await t.shows(t.row(1).locator(".added"), "+<i>down</i>");
  await t.shows(t.row(1).locator(".history"), /fine.*the end/s);
  expect(await t.row(1).locator("img, b, i").count()).toBe(0);
  expect(
    await t
      .row(1)
      .locator("a")
      .evaluateAll((links) => links.map(({ href }) => href)),
  ).toEqual(["http://127.0.0.1:9/a", "http://127.0.0.1:9/b"]);
});

test("the address of a new session on the same port works in the old tab", async () => {
  const { page, ...t } = await open();
  await t.session.dispose();
  await t.shows(page.getByRole("status"), /session ended/);
  const next = await panel([], { webPort: Number(t.port) });
  await next.run("/loop --bg 1h /status");
  await page.goto(next.address);
  await t.shows(t.row(1), /every 1h/);
});

test("fifty ticking loops disturb neither the scroll position, an open section nor a half-filled form", async () => {
  const { page, ...t } = await open();
  for (let count = 0; count < 50; count++) await t.run("/loop --bg 200ms --for 1h /status");
  await t.shows(t.row(50), /Endpoint|Recording/);
  await t.row(30).getByRole("button", { name: "/status" }).click();
  const section = t.row(30).locator("details").last();
  await section.evaluate((details) => Object.assign(details, { open: true }));
  await t.press("New loop");
  expect(await page.evaluate(() => document.activeElement.id)).toBe("interval");
  await page.locator("#body").fill("half a thou");
  await t.row(30).scrollIntoViewIfNeeded();
  const top = () => t.row(30).evaluate((row) => row.getBoundingClientRect().top);
  const [before, ticks] = [await top(), t.session.loops.list()[29].ran];
  await expect.poll(async () => Number(/(\d+) done/.exec(await t.row(30).innerText())[1])).toBeGreaterThan(ticks + 5);
  expect([await top(), await section.evaluate(({ open }) => open), await page.locator("#body").inputValue()]).toEqual([
    before,
    true,
    "half a thou",
  ]);
});

test("unseen news shows in the title, and --notify raises a notification", async () => {
  const { page, ...t } = await open();
  await page.evaluate(() => {
    window.raised = [];
    window.Notification = Object.assign(
      function raise(_, { body }) {
        window.raised.push(body);
      },
      { permission: "granted" },
    );
    document.hasFocus = () => false;
  });
  await t.run("/loop 1ms --count 3 --notify /run echo same");
  await expect
    .poll(() => page.evaluate(() => [document.title, window.raised]))
    .toEqual(["(1) loopchat", [expect.stringMatching(/^echo, \d\d:\d\d: same · /)]]);
  await page.evaluate(() => {
    document.hasFocus = () => true;
    dispatchEvent(new Event("focus"));
  });
  expect(await page.title()).toBe("loopchat");
});

test("plugins fill slots, a fill that throws spoils only its place, and a launcher needs no fill", async () => {
  const { page, ...t } = await open();
  t.write("broken.mjs", 'export default () => { throw new Error("no luck") }');
  t.write(
    "count.mjs",
    `export default (element, client) => {
      client.subscribe(() => { element.textContent = client.loops().length + " counted" });
      return () => { window.cleanedUp = true };
    }`,
  );
  const { web, launchers } = t.session;
  web.fill("loop.items", { id: "broken", module: "broken.mjs" });
  const counter = web.fill("loop.items", { id: "count", module: "count.mjs" });
  launchers.register({
    id: "plain",
    source: "test",
    label: "say when",
    launch: ({ instanceId }) => ({ instanceId, stop() {} }),
  });
  onChange(t.session);
  await t.shows(page.locator('[data-fill="broken"]'), /no luck/);

  await page.getByLabel("say when").fill("now");
  await page.keyboard.press("Enter");
  await t.shows(t.row(1), /now.*when plain asks/s);
  await page.getByLabel("File").fill(`${t.cwd}/count.mjs`);
  await t.press("Watch the file");
  await t.shows(page.locator('[data-fill="count"]'), "2 counted");
  expect(await page.getByLabel("prompt when a file changes").count()).toBe(0);

  counter.dispose();
  await expect
    .poll(() => page.evaluate(() => [window.cleanedUp, document.querySelector('[data-fill="count"]')]))
    .toEqual([true, null]);
});

test.each([
  ["light", 1200],
  ["dark", 1200],
  ["light", 375],
  ["dark", 375],
])("in the %s theme at %i px, axe finds nothing and nothing overflows", async (colorScheme, width) => {
  lookOnlyAtTicks();
  const answer =
    "The **api** pod restarted:\n\n- see [its log](https://example.com/log)\n\n| pod | state |\n|-|-|\n| api | `Error` |";
  const { page, ...t } = await open([reply("All is well."), reply(answer), refuse(401, { error: "bad key" })], {
    colorScheme,
    viewport: { width, height: 800 },
  });
  await t.run(`/loop 1ms --count 2 --watch 'echo x >> n; wc -l < n; echo ${"long".repeat(60)}' how are the pods?`);
  await t.run("/loop 1h check");
  await t.run("/loop --bg 1h --watch no-such-program check");
  await t.shows(t.row(2), /Paused because the API key was refused.*bad key/s);
  await t.shows(t.row(3), /FAILING.*not found/s);
  await t.press("how are the pods?");
  await page.locator("table").waitFor();
  await page.evaluate(AXE);
  const { violations } = await page.evaluate(() => window.axe.run());
  expect(violations.map(({ id, nodes }) => [id, nodes[0].html])).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
});

test.each([
  ["de-AT", undefined, /Pausiert: der API-Schlüssel wurde abgelehnt/],
  ["de-AT", "ja", /一時停止中：API キー/],
  ["fr", undefined, /Paused because the API key/],
])("a browser in %s, with --lang %s, shows %s", async (locale, lang, words) => {
  const t = await open([refuse(401, {})], { locale }, { lang });
  await t.run("/loop 1h check");
  await t.shows(t.row(1), words);
});
