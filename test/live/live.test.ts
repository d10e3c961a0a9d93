import { describe, expect, onTestFinished, test } from "vitest";
import { createSession } from "../../src/index.ts";
import { workspace } from "../support/session.ts";

if (!process.env.OPENAI_BASE_URL) throw new Error("Set OPENAI_BASE_URL to the endpoint to test.");

/** Set for a model that calls tools. The small one of the real-server set-up then does so on every prompt. */
const callsTools = Boolean(process.env.LIVE_TOOLS);

describe.each(["chat", "responses"])("through %s", (api) => {
  function open(options = {}) {
    const place = workspace();
    place.write("status.txt", "The build is green.");
    const session = createSession({ api, cwd: place.cwd, tools: false, minIntervalMs: 0, ...options });
    onTestFinished(() => session.dispose());
    const events = [];
    session.subscribe((event) => events.push(event));
    return { session, of: (type) => events.filter((event) => event.type === type) };
  }

  test.skipIf(callsTools)("a reply streams, with the server's usage, also when tools are offered", async () => {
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

  test.skipIf(callsTools)("a turn can be cancelled in mid-stream, and the next one works", async () => {
    const { session } = open();
    const cancel = new AbortController();
    session.subscribe(({ type }) => type === "reply" && cancel.abort());
    expect(await session.run("Count to fifty.", cancel)).toEqual({ status: "cancelled" });
    expect(await session.run("Say ok.")).toMatchObject({ status: "done" });
  });

  test.skipIf(callsTools)("a loop goes on past the context window", async () => {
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

  test.runIf(callsTools)("a tool round, and a second turn on top of it", async () => {
    const { session, of } = open({ tools: true });
    expect(await session.run("Read status.txt, and say what it says.")).toMatchObject({
      text: expect.stringContaining("green"),
    });
    expect(of("tool_end")).toMatchObject([{ name: "read_file", subject: "status.txt", status: "done" }]);
    expect(of("turn_end")[0].usage).toMatchObject({ requests: 2, estimated: false });
    expect(await session.run("Say it again.")).toMatchObject({ status: "done" });
  });
});
