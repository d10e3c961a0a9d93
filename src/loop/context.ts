import { Conversation } from "../chat/conversation.js";
import { oneLine } from "../system/plain-text.js";
import type { Terms } from "./parse/spec.js";
import type { LoopContext, Plan, Tick } from "./parts.js";
import type { Progress } from "./progress.js";

/** What a loop runs in: its name on its events, and the session's model of this moment. */
export function contextOf(starter: LoopContext, loop: number, { background }: Terms): LoopContext {
  return {
    ...starter,
    emit: (event) => starter.emit({ ...event, loop, background }),
    model: starter.session.endpoint.choice,
    isLooped: true,
    // In the background nobody is asked, and nothing joins the conversation.
    ...(background && { ask: undefined, conversation: new Conversation() }),
  };
}

/** A background loop's new answer goes with the next typed prompt. */
export function passOn(ctx: LoopContext, id: number, { terms, body }: Plan, before: Progress, tick: Tick): void {
  const { outcome, news } = tick;
  if (!body.waitsInLine || !news || outcome.status !== "done" || outcome.text === before.lastAnswer?.text) return;
  ctx.session.conversation.attach(`loop ${id}`, {
    source: `latest answer of background loop ${id} to: ${oneLine(terms.body, 200)}`,
    text: outcome.text,
    note: ctx.session.wording.goesWithPrompt(id),
  });
}
