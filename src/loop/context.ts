import { Conversation } from "../chat/conversation.js";
import { type Data, outputAsData } from "../chat/message.js";
import type { Terms } from "../events/terms.js";
import { LIMITS } from "../system/limits.js";
import { clip } from "../system/text/clip.js";
import { oneLine } from "../system/text/plain-text.js";
import type { LoopContext, Plan, Tick } from "./parts.js";

/** What a loop runs in: its id on its events and records. */
export function contextOf(starter: LoopContext, loop: number, { background }: Terms): LoopContext {
  return {
    ...starter,
    emit: (event) => starter.emit({ ...event, loop, background }),
    record: (entry) => starter.record({ ...entry, loop }),
    isLooped: true,
    // In the background nobody is asked, and nothing joins the conversation.
    ...(background && { ask: undefined, conversation: new Conversation() }),
  };
}

/** A loop's latest news goes with the next typed prompt, so that the user can ask about it. */
export function passOn({ session }: LoopContext, id: number, { terms, body }: Plan, tick: Tick): void {
  const { outcome, news } = tick;
  // `chat` has it already, and `fresh` keeps to itself.
  if (!news || (body.callsModel && terms.context !== "last")) return;
  const data: Data[] = news.data.map(({ source, text }) => ({
    source: `loop ${id}: ${source}`,
    text: clip(text, LIMITS.output),
  }));
  const isAnswer = body.callsModel && outcome.status === "done";
  const line = oneLine(terms.body, 200);
  if (isAnswer) data.push({ source: `latest answer of loop ${id} to: ${line}`, text: outcome.text });
  // In the foreground, a command leaves its output for the next prompt itself.
  else if (outcome.status === "done" && terms.kind === "program" && terms.background && !tick.showsNews) {
    const { source, text } = outputAsData(line, outcome.text, outcome.exitCode);
    if (text || outcome.exitCode) data.push({ source: `loop ${id}: ${source}`, text });
  }
  const note = (isAnswer ? session.wording.answerGoesAlong : session.wording.outputGoesAlong)(id);
  if (data.length > 0) session.conversation.attach(`loop ${id}`, { data, note });
}
