import { done } from "./chat/context.js";
import type { LastLine } from "./exit-status.js";
import type { Line, OpenSession } from "./session.js";

/** Runs lines in order until they end or one asks to exit. */
export async function runRepl(opened: OpenSession, lines: AsyncIterable<Line> | Line[]): Promise<LastLine> {
  let last: LastLine = { outcome: done(), firstLoopId: 1 };
  for await (const line of lines) {
    if (!line.text.trim()) continue;
    // Output that nobody reads must not pile up, nor be paid for.
    await opened.ctx.session.waitForReader(line.signal ?? opened.ctx.signal);
    const firstLoopId = opened.ctx.loops.lastId + 1;
    const outcome = await opened.run(line);
    last = { outcome, firstLoopId };
    if (opened.wantsExit || opened.ctx.signal.aborted) break;
  }
  return last;
}
