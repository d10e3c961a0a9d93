import { done } from "./chat/context.js";
import type { LastLine } from "./exit-status.js";
import type { Line, OpenSession } from "./session.js";
import { unlessAborted } from "./system/time/scope.js";

/** Runs lines in order until they end or one asks to exit. */
export async function runRepl(opened: OpenSession, lines: AsyncIterable<Line> | Line[]): Promise<LastLine> {
  let last: LastLine = { outcome: done(), firstLoopId: 1 };
  for await (const line of lines) {
    if (!line.text.trim()) continue;
    // Output that nobody reads must not pile up, nor be paid for.
    const unread = opened.ctx.session.host.drained?.();
    if (unread) await unlessAborted(unread, line.signal ?? opened.ctx.signal).catch(() => {});
    const firstLoopId = opened.ctx.loops.lastId + 1;
    last = { outcome: await opened.run(line), firstLoopId };
    if (opened.wantsExit || opened.ctx.signal.aborted) break;
  }
  return last;
}
