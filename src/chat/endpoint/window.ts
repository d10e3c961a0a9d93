import { Failure } from "../../system/failure.js";
import { type Context, showNotice } from "../context.js";
import type { Draft } from "../draft.js";
import type { Model } from "./model.js";
import { type Size, sizeOf } from "./token-estimator.js";

const WORTH_ASKING_TOKENS = 1000;
/** No context window holds this many characters. */
const MAX_HISTORY_LENGTH = 12 << 20;
const MAX_REPLY_TOKENS_RESERVED = 8192;

/** Drops the oldest turns, then shortens data and tool results, until the request fits with room for a reply. */
export async function fitToWindow<Body>(ctx: Context, draft: Draft, model: Model, build: () => Body) {
  const { estimator } = model;
  const measure = () => {
    const body = build();
    return { body, size: sizeOf(body) };
  };
  dropTurnsThatCannotFit(draft, estimator.window ? estimator.window / estimator.usualRate : MAX_HISTORY_LENGTH);
  let request = measure();
  const isWorthAsking = !estimator.window && estimator.leastTokensIn(request.size) > WORTH_ASKING_TOKENS;
  if (isWorthAsking) estimator.window = await model.askWindow(ctx.signal);

  const excess = () => request.size.bytes - targetBytes(request.size, draft, model);
  while (excess() > 0 && draft.history.length > 0) {
    dropTurnsOfSize(draft, excess());
    request = measure();
  }
  const bytesBeforeShrinking = request.size.bytes;
  while (excess() > 0 && draft.shrinkData()) request = measure();

  checkFits(request.size, draft, model);
  if (request.size.bytes < bytesBeforeShrinking && draft.hasLostText) {
    showNotice(ctx, "warning", "command output was cut further to fit the context window");
  }
  if (draft.droppedTurns.length > 0 && !ctx.conversation.hasDroppedTurns) {
    ctx.conversation.hasDroppedTurns = true;
    showNotice(ctx, "warning", "the conversation outgrew the context window; its oldest turns are dropped from now on");
  }
  return request;
}

function targetBytes(size: Size, { refusedAsTooLong }: Draft, { estimator }: Model): number {
  const window = estimator.window ?? Infinity;
  const replyRoom = Math.min(window / 4, MAX_REPLY_TOKENS_RESERVED);
  const fitting = (size.bytes * (window - replyRoom)) / estimator.tokensIn(size);
  return Math.min(fitting, refusedAsTooLong.size * 0.7, estimator.safeBytes);
}

function checkFits(size: Size, { refusedAsTooLong }: Draft, { estimator, name }: Model): void {
  const tokens = estimator.leastTokensIn(size);
  if (tokens <= (estimator.window ?? Infinity) && size.bytes < refusedAsTooLong.size) return;
  const limit = estimator.window ? ` of ${estimator.window} tokens` : "";
  const problem = `this prompt alone (about ${tokens} tokens with its set-up) does not fit the context window${limit} of ${name}. Shorten it, or use a model with a larger window.`;
  throw new Failure("context", refusedAsTooLong.what ? `${problem}\n${refusedAsTooLong.what}` : problem);
}

function dropTurnsOfSize(draft: Draft, bytes: number): void {
  let count = 0;
  let excess = bytes;
  for (const turn of draft.history) {
    if (excess <= 0) break;
    excess -= Buffer.byteLength(JSON.stringify(turn));
    count++;
  }
  draft.dropOldestTurns(count);
}

/**
 * Drops turns that could never fit by their length alone, because serializing a huge request would block the keyboard.
 */
function dropTurnsThatCannotFit(draft: Draft, most: number): void {
  let kept = 0;
  let room = most;
  for (const turn of draft.history.toReversed()) {
    room -= turn.reduce((sum, { content }) => sum + content.length, 0);
    if (room < 0) break;
    kept++;
  }
  draft.dropOldestTurns(draft.history.length - kept);
}
