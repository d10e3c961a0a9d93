import { type DataBlock, outputAsData } from "../../chat/message.js";
import { LIMITS } from "../../system/limits.js";
import { abridge } from "../../system/text/abridge.js";
import { oneLine } from "../../system/text/plain-text.js";
import type { Loop } from "../loop.js";
import type { Tick } from "../tick.js";

/** Attaches a loop's latest news to the next typed prompt, so that the user can ask about it. */
export function attachToNextPrompt({ id, ctx, plan }: Loop, tick: Tick): void {
  const { conversation, wording } = ctx.session;
  const { config, body } = plan;
  const { outcome, news } = tick;
  // With `--context chat` the conversation has the news already, and with `fresh` it must not get it.
  if (!news || (body.callsModel && config.context !== "last")) return;

  const ofLoop = ({ source, text }: DataBlock): DataBlock => ({ source: `loop ${id}: ${source}`, text });
  const data = news.data.map(({ source, text }) => ofLoop({ source, text: abridge(text, LIMITS.output) }));
  const line = oneLine(config.body, 200) || "what is new?";
  const isAnswer = outcome.status === "done" && body.callsModel && !tick.ranWithoutModel && outcome.text !== "";
  // A foreground command attaches its own output, so only a background one's is added here.
  const isOutput = outcome.status === "done" && config.kind === "program" && config.background && !tick.showsNews;
  if (isAnswer) data.push({ source: `latest answer of loop ${id} to: ${line}`, text: outcome.text });
  if (isOutput && (outcome.text || outcome.exitCode))
    data.push(ofLoop(outputAsData(line, outcome.text, outcome.exitCode)));

  const note = isAnswer ? wording.answerAttached(id) : wording.outputAttached(id);
  if (data.length > 0) conversation.attach(`loop ${id}`, { data, note, loopId: id });
}
