import type { Ask, Context, TurnOptions } from "../chat/context.js";
import { Conversation } from "../chat/conversation.js";
import type { Outcome } from "../events/events.js";
import type { LoopConfig } from "../events/loop-config.js";
import type { RunOptions } from "../system/process/children.js";

/** What a loop adds to a line: to its turn if it is a prompt, and to its shell if it has one. */
export type LineOptions = TurnOptions & Pick<RunOptions, "onReport">;

export interface LoopContext extends Context {
  /** Runs a line as if typed. */
  dispatch(ctx: LoopContext, line: string, options?: LineOptions): Promise<Outcome>;
}

/** What a loop runs in: its id is on its events and records. */
export function contextOf(starter: LoopContext, loop: number, { background }: LoopConfig): LoopContext {
  const ctx: LoopContext = {
    ...starter,
    emit: (event) => starter.emit({ ...event, loop, background }),
    record: (entry) => starter.record({ ...entry, loop }),
    isLooped: true,
  };
  // In the background only a first run asks, through `askFirst`, and nothing joins the conversation.
  return background ? { ...ctx, ask: undefined, conversation: new Conversation() } : ctx;
}

/** For the first run of a background loop that a person has just started, and who is likely still there. */
export function askInFirstRun({ ask, session }: LoopContext, loop: number): Ask | undefined {
  if (!ask) return undefined;
  return (question, signal) => ask(`#${loop} ${question}\n${session.wording.laterRunsNeverAsk}`, signal, true);
}
