import { expect, onTestFinished, test } from "vitest";
import { createSession } from "../../src/index.ts";
import { workspace } from "../support/session.ts";

const { OPENAI_BASE_URL: url = "", OPENAI_MODEL: model, LIVE_TOOLS } = process.env;
const LINES = Array.from(
  { length: 250 },
  (_, n) => `081109 2036${n % 60} INFO dfs.DataNode: line ${n} of blk_${n * 7919};`,
);

/** Ollama tells its window only while the model is loaded. Any other server refuses this request. */
async function unload() {
  const root = url.replace(/\/v1\/?$/, "");
  const response = await fetch(`${root}/api/generate`, {
    method: "POST",
    body: JSON.stringify({ model, keep_alive: 0 }),
  });
  const loaded = async () => (await (await fetch(`${root}/api/ps`)).json()).models;
  if (response.ok) await expect.poll(loaded, { timeout: 30_000 }).toEqual([]);
}

test.skipIf(LIVE_TOOLS).each(["chat", "responses"])(
  "through %s, each line of a log that overflows a cold server is in a request that was read whole",
  async (api) => {
    await unload();
    const { cwd, write, read } = workspace();
    write("log", `${LINES.join("\n")}\n`);
    const session = createSession({ api, cwd, tools: false, minIntervalMs: 0 });
    onTestFinished(() => session.dispose());
    await session.run("/record chat.jsonl");
    await session.run("/loop 1ms --follow 'cat log' what is new?");

    const entries = read("chat.jsonl").trim().split("\n").map(JSON.parse);
    const turns = entries.filter(({ type }) => type === "turn");
    const asked = turns.map(({ messages }) => messages[0].content).join("");
    expect(LINES.filter((line) => !asked.includes(line))).toEqual([]);
    expect(turns.map(({ status }) => status)).toEqual(turns.map(() => "done"));
    const window = Number(/window of ([\d,]+)/.exec((await session.run("/status")).text)?.[1].replaceAll(",", ""));
    // A turn's usage includes the requests that were cut, so only a turn of one request shows its size.
    const sizes = turns.filter(({ usage }) => usage.requests === 1).map(({ usage }) => usage.inputTokens);
    expect(Math.max(...sizes)).toBeLessThan(window);
    // The small model of the real-server set-up takes a token for each byte, so no longer prompt was read whole.
    const longest = Math.max(...turns.map(({ messages }) => messages[0].content.length));
    expect(longest).toBeLessThan(model === "tiny" ? window : 5 * window);
  },
);
