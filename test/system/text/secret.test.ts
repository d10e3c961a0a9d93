import fc from "fast-check";
import { expect, test } from "vitest";
import { callTool, chunk, refuse, reply, stream } from "../../support/server.ts";
import { panel } from "../../support/session.ts";

const KEY = `sk-proj-${Array.from({ length: 52 }, (_, at) => (at * 577 + 1400).toString(36)).join("")}`;
const pieces = (text, size) => text.match(new RegExp(`.{1,${size}}`, "gs"));

/** Each puts the key `before` characters into some text, on its way through the program. */
const WAYS = {
  matched: () => ["/loop 1s --count 1 --notify --watch 'cat conf' --until 'API_KEY=.*' how?"],
  clipped: () => ["/run cat conf conf", "why?"],
  diffed: () => ["/loop 1ms --count 2 --changes /run cat conf; echo x >> conf", "why?"],
  followed: () => ["/loop 1ms --ignore-noise --follow 'cat conf conf' --fail-on 'KEY=.*' what?"],
  "timed out": () => ["/loop 1s --count 1 --timeout 100ms --watch 'cat conf; sleep 9' how?"],
  typed: (t, before) => [
    `/loop --bg --count 1 /run : ${"x".repeat(before % 200)} ${KEY}`,
    t.seen("loop_end"),
    "/loops",
    "/loop status 1",
  ],
  asked: () => [`is ${KEY} valid?`],
  read(t, before) {
    t.server.handlers = [callTool("read_file", { path: "conf", start_line: before % 2 ? -1 : 1 }), reply("ok")];
    return ["read it"];
  },
  streamed(t, before) {
    const said = (field) => pieces(`so ${KEY} it is`, 1 + (before % 40)).map((text) => chunk({ [field]: text }));
    // One write for each chunk, since chunks that arrive together are joined.
    t.server.handlers = [
      async (response) => {
        for (const data of [...said("reasoning"), ...said("content")]) {
          await new Promise((resolve) =>
            response.write(`data: ${JSON.stringify(data)}\n\n`, () => setImmediate(resolve)),
          );
        }
        stream(chunk({}, "stop"))({ writeHead: () => response });
      },
    ];
    return ["/loop 1s --count 1 --context last hi"];
  },
  refused(t, before) {
    t.server.handlers = [refuse(400, { error: `${"x".repeat(before % 200)} ${KEY}` })];
    return ["hi"];
  },
};

test.each(Object.keys(WAYS))("no part of a long key gets out when it is %s", async (way) => {
  const place = fc.oneof(fc.nat(200), fc.integer({ min: 32_600, max: 32_760 }));
  const property = fc.asyncProperty(place, async (before) => {
    const t = await panel([], { apiKey: KEY });
    t.write("conf", `${"x".repeat(before)} API_KEY=${KEY} ${"y".repeat(before > 200 ? 40_000 : before * 5)}\n`);
    await t.run("/record t.jsonl");
    for (const step of WAYS[way](t, before)) await (typeof step === "string" ? t.run(step) : step);
    const pages = await Promise.all(["view", "loops/1"].map((path) => t.api("GET", `/api/${path}`)));
    const streamed = [...t.texts("reasoning"), ...t.texts("reply")].join("");
    const everything = JSON.stringify([t.events, streamed, pages, t.read("t.jsonl"), t.server.requests]);
    expect(pieces(KEY.slice(8), 8).filter((piece) => piece.length === 8 && everything.includes(piece))).toEqual([]);
    await t.session.dispose();
  });
  await fc.assert(property, { numRuns: 8 });
});
