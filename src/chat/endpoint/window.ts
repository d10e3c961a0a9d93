import { Failure } from "../../system/failure.js";
import { type Context, notify } from "../context.js";
import type { Draft } from "../draft.js";
import type { Model } from "./model.js";

const WORTH_ASKING_TOKENS = 1000;
/** In characters. No window holds this much. */
const LARGEST_HISTORY = 12 << 20;
const MOST_REPLY_ROOM = 8192;

const sizeOf = (value: unknown) => Buffer.byteLength(JSON.stringify(value));

/** Sheds the oldest turns, then cuts data and tool results, until the request fits with room for a reply. */
export async function fitToWindow<Body>(ctx: Context, draft: Draft, model: Model, build: () => Body) {
  const { gauge } = model;
  shedUnmeasured(draft, gauge.window ? gauge.bytesIn(gauge.window) : LARGEST_HISTORY);
  let body = build();
  let size = sizeOf(body);
  const rebuild = () => {
    body = build();
    size = sizeOf(body);
  };
  if (!gauge.window && gauge.tokensIn(size) > WORTH_ASKING_TOKENS) gauge.window = await model.askWindow(ctx.signal);

  const window = gauge.window ?? Infinity;
  const target = Math.min(
    gauge.bytesIn(window - Math.min(window / 4, MOST_REPLY_ROOM)),
    draft.refusal.size * 0.7,
    gauge.safeBytes,
  );
  while (size > target && draft.history.length > 0) {
    let count = 0;
    for (let excess = size - target; excess > 0 && count < draft.history.length; count++) {
      excess -= sizeOf(draft.history[count]);
    }
    for (const turn of draft.history.splice(0, count)) draft.shed.push(turn);
    rebuild();
  }
  const unsqueezed = size;
  while (size > target && draft.squeeze()) rebuild();

  if (gauge.tokensIn(size) > window || size >= draft.refusal.size) {
    const limit = gauge.window ? ` of ${gauge.window} tokens` : "";
    throw new Failure(
      "context",
      `this prompt alone (about ${gauge.tokensIn(size)} tokens with its set-up) does not fit the context window${limit} of ${model.name}. Shorten it, or use a model with a larger window.${draft.refusal.what && `\n${draft.refusal.what}`}`,
    );
  }
  if (size < unsqueezed && draft.hasLostText)
    notify(ctx, "warning", "command output was cut further to fit the context window");
  if (draft.shed.length > 0 && !ctx.conversation.hasShed) {
    ctx.conversation.hasShed = true;
    notify(ctx, "warning", "the conversation outgrew the context window; its oldest turns are dropped from now on");
  }
  return { body, size };
}

/** Measuring a request blocks the keyboard, so what could never fit goes first, by its length alone. */
function shedUnmeasured({ history, shed }: Draft, most: number): void {
  let [kept, room] = [0, most];
  for (const turn of history.toReversed()) {
    room -= turn.reduce((sum, { content }) => sum + content.length, 0);
    if (room < 0) break;
    kept++;
  }
  for (const turn of history.splice(0, history.length - kept)) shed.push(turn);
}

export function learnFromUsage(ctx: Context, model: Model, size: number, inputTokens: number): void {
  const { gauge, server } = model;
  if (!gauge.looksTruncated(size, inputTokens, server.isOllama)) {
    gauge.calibrate(size, inputTokens);
    return;
  }
  gauge.learnFromTruncation(size, inputTokens);
  notify(
    ctx,
    "warning",
    `${server.label} read only ${inputTokens} tokens: it seems to have truncated the prompt in silence. Raise its context window (for Ollama, OLLAMA_CONTEXT_LENGTH).`,
  );
}
