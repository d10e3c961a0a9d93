import { type DataBlock, outputAsData } from "../../chat/message.js";
import { LIMITS } from "../../system/limits.js";
import { abridge } from "../../system/text/abridge.js";
import { oneLine } from "../../system/text/plain-text.js";
import { formatDateTime } from "../../system/time/duration.js";
import type { Tick } from "../base/tick.js";
import type { Loop } from "../core/loop.js";
import { describeStatus } from "./for-model.js";

const keyOf = (id: number) => `loop ${id}`;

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
  const answer = isAnswer ? [{ source: `latest answer of loop ${id} to: ${line}`, text: outcome.text }] : [];
  if (config.secretFile) {
    conversation.attach(keyOf(id), { data: answer, note: wording.staysOutOfPrompt(config.secretFile) });
    return;
  }
  data.push(...answer);
  if (isOutput && (outcome.text || outcome.exitCode))
    data.push(ofLoop(outputAsData(line, outcome.text, outcome.exitCode)));

  const note = isAnswer ? wording.answerAttached(id) : wording.outputAttached(id);
  if (data.length > 0) conversation.attach(keyOf(id), { data, note, loopId: id });
}

/** Adds to a loop's news that it has ended, paused or resumed, or the model would go by what it last heard. */
export function attachStatus(loop: Loop): void {
  const { conversation } = loop.ctx.session;
  const { background, context } = loop.plan.config;
  const news = conversation.attachments.get(keyOf(loop.id));
  if (context === "fresh" || !(background || news)) return;
  const source = `status of loop ${loop.id}`;
  const otherData = news?.data.filter((block) => block.source !== source) ?? [];
  const status = { source, text: `As of ${formatDateTime(new Date())}: ${describeStatus(loop)}` };
  conversation.attach(keyOf(loop.id), { ...news, data: [...otherData, status] });
}
