import { chromium } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { findProgram } from "../../src/system/process/find-program.ts";
import { panel, workspace } from "./session.ts";

const executablePath = ["chromium", "chromium-browser", "google-chrome"]
  .map((name) => findProgram(name, process.env))
  .find(Boolean);
if (!executablePath) throw new Error("These tests need Chromium on PATH.");

/** A tab on the panel at `address`. The test fails if the page throws, or asks anything of another port. */
export async function visit(address, options = {}) {
  const browser = await chromium.launch({ executablePath, env: workspace().env });
  onTestFinished(() => browser.close());
  const context = await browser.newContext(options);
  const page = await context.newPage();
  const errors = [];
  const ports = new Set();
  page.on("pageerror", (error) => errors.push(error));
  page.on("request", (request) => ports.add(new URL(request.url()).port));
  onTestFinished(() => expect({ errors, ports: [...ports] }).toEqual({ errors: [], ports: [new URL(address).port] }));
  // The form is drawn before the page listens, and an event in between would never reach it.
  await Promise.all([page.waitForResponse("**/api/events"), page.goto(address)]);
  await page.locator("#interval").waitFor();
  return {
    page,
    context,
    row: (id) => page.locator(`[data-loop="${id}"]`),
    shows: (locator, expected) => expect.poll(() => locator.innerText()).toMatch(expected),
    press: (name) => page.getByRole("button", { name }).click(),
  };
}

/** A session, and a tab on its panel. */
export async function open(handlers = [], options = {}, settings = {}, host = {}) {
  const t = await panel(handlers, settings, host);
  return { ...t, ...(await visit(t.address, options)) };
}

/** Records the places that an element takes in the window. Gives a function that tells how far apart they were. */
export async function watchPlace(locator) {
  const seen = await locator.evaluateHandle((element) => {
    const tops = [];
    const note = () => {
      tops.push(element.isConnected ? element.getBoundingClientRect().top : Infinity);
      requestAnimationFrame(note);
    };
    note();
    return tops;
  });
  return () => seen.evaluate((tops) => Math.floor(Math.max(...tops) - Math.min(...tops)));
}
