import { done } from "./chat/context.js";
import type { Line, OpenSession } from "./session.js";

/** Runs lines in order until they end or one asks to exit. Returns the outcome of the last. */
export async function runRepl(opened: OpenSession, lines: AsyncIterable<Line> | Line[], beforeLine?: () => void) {
  let outcome = done();
  for await (const line of lines) {
    if (!line.text.trim()) continue;
    // A script waits for a slow reader, so that unread output does not pile up or cost money.
    await opened.ctx.session.waitForReader(line.signal ?? opened.ctx.signal);
    beforeLine?.();
    outcome = await opened.run(line);
    if (opened.wantsExit || opened.ctx.signal.aborted) break;
  }
  return outcome;
}
