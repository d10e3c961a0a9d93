import type { Ask, Context, TurnOptions } from "../../chat/context.js";
import { Conversation } from "../../chat/conversation.js";
import type { Outcome } from "../../events/events.js";
import type { LoopConfig } from "../../events/loop-config.js";
import { Failure, withBrief } from "../../system/failure.js";
import type { RunOptions } from "../../system/process/children.js";
import { formatDuration } from "../../system/time/duration.js";
import { Scope } from "../../system/time/scope.js";

/** The options that a loop adds to a line: to its turn if it is a prompt, and to its shell if it is a command. */
export type LineOptions = TurnOptions & Partial<Pick<RunOptions, "isCheck" | "onOutput" | "onReport">>;

export interface LoopContext extends Context {
  /** Runs a line as if typed. */
  dispatch(ctx: LoopContext, line: string, options?: LineOptions): Promise<Outcome>;
}

/** Returns the context that a loop runs in, which adds the loop's id to its events and transcript entries. */
export function contextOf(starter: LoopContext, loop: number, { background, allow }: LoopConfig): LoopContext {
  const ctx: LoopContext = {
    ...starter,
    emit: (event) => starter.emit({ ...event, loop, background }),
    record: (entry) => starter.record({ ...entry, loop }),
    isLooped: true,
    ownRules: allow?.map((text) => ({ text, exact: false })),
  };
  // A background loop has its own conversation, and asks for approval only in its first run, through `askInFirstRun`.
  return background ? { ...ctx, ask: undefined, conversation: new Conversation() } : ctx;
}

/** Lets a background loop ask for approval in its first run, when the person who started it is probably still there. */
export function askInFirstRun({ ask, session }: LoopContext, loop: number): Ask | undefined {
  if (!ask) return undefined;
  return (question, signal) => ask(`#${loop} ${question}\n${session.wording.laterRunsNeverAsk}`, signal, true);
}

/** Runs `step` under --timeout, of which `usedMs` have passed already. */
export function withTimeout<T>(
  ctx: LoopContext,
  { timeoutMs }: LoopConfig,
  step: (ctx: LoopContext) => Promise<T>,
  usedMs = 0,
): Promise<T> {
  const brief = `timed out after ${formatDuration(timeoutMs)}`;
  const timeout = withBrief(new Failure("timeout", `the iteration ${brief} (--timeout)`), brief);
  const scope = new Scope(ctx.signal).abortAfter(timeoutMs - usedMs, timeout);
  return scope.run((signal) => step({ ...ctx, signal }));
}
