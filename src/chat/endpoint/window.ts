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
  const measure = () => {
    const body = build();
    return { body, size: sizeOf(body) };
  };
  shedUnmeasured(draft, gauge.window ? gauge.bytesIn(gauge.window) : LARGEST_HISTORY);
  let request = measure();
  const isWorthAsking = !gauge.window && gauge.tokensIn(request.size) > WORTH_ASKING_TOKENS;
  if (isWorthAsking) gauge.window = await model.askWindow(ctx.signal);

  const target = targetBytes(draft, model);
  while (request.size > target && draft.history.length > 0) {
    shedBytes(draft, request.size - target);
    request = measure();
  }
  const unsqueezed = request.size;
  while (request.size > target && draft.squeeze()) request = measure();

  checkFits(request.size, draft, model);
  if (request.size < unsqueezed && draft.hasLostText) {
    notify(ctx, "warning", "command output was cut further to fit the context window");
  }
  if (draft.shed.length > 0 && !ctx.conversation.hasShed) {
    ctx.conversation.hasShed = true;
    notify(ctx, "warning", "the conversation outgrew the context window; its oldest turns are dropped from now on");
  }
  return request;
}

function targetBytes({ refusal }: Draft, { gauge }: Model): number {
  const window = gauge.window ?? Infinity;
  const replyRoom = Math.min(window / 4, MOST_REPLY_ROOM);
  return Math.min(gauge.bytesIn(window - replyRoom), refusal.size * 0.7, gauge.safeBytes);
}

function checkFits(size: number, { refusal }: Draft, { gauge, name }: Model): void {
  const tokens = gauge.tokensIn(size);
  if (tokens <= (gauge.window ?? Infinity) && size < refusal.size) return;
  const limit = gauge.window ? ` of ${gauge.window} tokens` : "";
  const problem = `this prompt alone (about ${tokens} tokens with its set-up) does not fit the context window${limit} of ${name}. Shorten it, or use a model with a larger window.`;
  throw new Failure("context", refusal.what ? `${problem}\n${refusal.what}` : problem);
}

function shedBytes(draft: Draft, bytes: number): void {
  let count = 0;
  let excess = bytes;
  for (const turn of draft.history) {
    if (excess <= 0) break;
    excess -= sizeOf(turn);
    count++;
  }
  draft.shedOldest(count);
}

/** Measuring a request blocks the keyboard, so what could never fit goes first, by its length alone. */
function shedUnmeasured(draft: Draft, most: number): void {
  let kept = 0;
  let room = most;
  for (const turn of draft.history.toReversed()) {
    room -= turn.reduce((sum, { content }) => sum + content.length, 0);
    if (room < 0) break;
    kept++;
  }
  draft.shedOldest(draft.history.length - kept);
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
