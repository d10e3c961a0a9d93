import { vi } from "vitest";
import { advance, onFakeClock, SECOND } from "./clock.ts";

/** A loop on a fake clock, over a stream that the test writes. */
export async function following(line, setUp = {}) {
  const t = await onFakeClock(setUp);
  const stream = {};
  vi.spyOn(t.ctx.session.children, "run").mockImplementation(
    (_, { onOutput }) => new Promise((exit) => Object.assign(stream, { write: onOutput, exit })),
  );
  await t.run(`/loop --bg --follow log ${line}`);
  const print = async (text, ms = SECOND) => {
    stream.write(text);
    await advance(ms);
  };
  return { ...t, ...stream, print, shown: () => t.texts("output") };
}

export const batchOf = ({ messages }) => /new lines from[^\n]*\n(.*?)\n<\/data>/s.exec(messages.at(-1).content)[1];

/** Lines of one kind, about `kilobytes` in all. */
export const chatter = (kilobytes) =>
  Array.from({ length: kilobytes * 25 }, (_, at) => `INFO request ${100_000 + at} was served in time\n`).join("");
