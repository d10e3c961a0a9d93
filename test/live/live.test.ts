import { expect, onTestFinished, test } from "vitest";
import { createSession } from "../../src/index.ts";

if (!process.env.OPENAI_BASE_URL) throw new Error("Set OPENAI_BASE_URL to the endpoint to test.");

function open(options = {}) {
  const session = createSession({ tools: false, minIntervalMs: 0, ...options });
  onTestFinished(() => session.dispose());
  const events = [];
  session.subscribe((event) => events.push(event));
  return { session, of: (type) => events.filter((event) => event.type === type) };
}

test("a reply streams, with the server's usage, also when tools are offered", async () => {
  const { session, of } = open({ tools: true, approval: "deny" });
  const outcome = await session.run("Say that the build is green.");
  expect(outcome).toMatchObject({ status: "done" });
  expect(
    of("reply")
      .map(({ text }) => text)
      .join(""),
  ).toContain(outcome.text);
  expect(of("turn_end")[0].usage.estimated).toBe(false);
  expect(of("turn_end")[0].usage.outputTokens).toBeGreaterThan(0);
});

test("a turn can be cancelled in mid-stream, and the next one works", async () => {
  const { session } = open();
  const cancel = new AbortController();
  session.subscribe(({ type }) => type === "reply" && cancel.abort());
  expect(await session.run("Count to fifty.", cancel)).toEqual({ status: "cancelled" });
  expect(await session.run("Say ok.")).toMatchObject({ status: "done" });
});

test("a loop goes on past the context window", async () => {
  // A large window would be slow and dear to fill, so the test then sets a small one.
  const probe = open();
  const filler = Array.from({ length: 200 }, (_, number) => number * 7919).join(" ");
  for (let turn = 0; turn < 3; turn++) await probe.session.run(`Say ok. ${filler}`);
  const window = /window of ([\d,]+)/.exec((await probe.session.run("/status")).text)?.[1].replaceAll(",", "");
  const { session, of } = open(Number(window) <= 4096 ? {} : { contextWindow: 4096 });

  await session.run(`/loop 10ms --count 12 Say ok. ${filler}`);
  expect(of("loop_end")[0].info).toMatchObject({ ran: 12, failed: 0 });
  const notices = of("notice").map(({ text }) => text);
  expect(notices.filter((text) => /oldest turns|truncated/.test(text))).toEqual([
    expect.stringContaining("oldest turns"),
  ]);
});
