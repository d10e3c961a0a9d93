import type { Context, TurnOptions } from "../chat/context.js";
import { Conversation } from "../chat/conversation.js";
import type { Outcome } from "../events/events.js";
import type { Terms } from "../events/terms.js";

export interface LoopContext extends Context {
  /** Runs a line as if typed. */
  dispatch(ctx: LoopContext, line: string, turn?: TurnOptions): Promise<Outcome>;
}

/** What a loop runs in: its id is on its events and records. */
export function contextOf(starter: LoopContext, loop: number, { background }: Terms): LoopContext {
  const ctx: LoopContext = {
    ...starter,
    emit: (event) => starter.emit({ ...event, loop, background }),
    record: (entry) => starter.record({ ...entry, loop }),
    isLooped: true,
  };
  // In the background nobody is asked, and nothing joins the conversation.
  return background ? { ...ctx, ask: undefined, conversation: new Conversation() } : ctx;
}
