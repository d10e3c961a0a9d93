import type { Context } from "../context.js";
import type { Draft } from "../draft.js";
import { EndpointFailure } from "./faults/faults.js";
import type { Model } from "./model.js";
import type { Size } from "./token-estimator.js";

// Ollama cuts a prompt that is too long, and says nothing. It drops the oldest messages, and then cuts the last one to
// its window or to half of it. The only sign is the count of tokens that it reports.

/** A usual window is a power of two, of at least this size. */
const MIN_USUAL_WINDOW = 2048;
/** A message is never cut to much less than half of that. */
const MIN_CUT_TOKENS = 1000;
const TOLERANCE = 4;

/** Throws if the server has read only a part of the request, whose reply then counts for nothing. */
export async function refuseTruncated(ctx: Context, draft: Draft, model: Model, size: Size, read: number) {
  const { estimator, server } = model;
  // Ollama tells a model's window only once the model is loaded, which this request may have done.
  const asksAgain = server.isOllama && !estimator.window;
  if (asksAgain) estimator.window = await model.askWindow(ctx.signal);
  const hasOlderMessages = draft.history.length + draft.steps.length > 0;
  const mayHaveDropped =
    server.isOllama && hasOlderMessages && estimator.tokensIn(size) > (estimator.window ?? Infinity);
  if (!mayHaveDropped && !wasCut(model, size, read)) return;

  estimator.learnFromTruncation(size, read);
  const summary = `${server.label} read only ${read} tokens: it seems to have truncated the prompt in silence`;
  const advice = "Raise its context window (for Ollama, OLLAMA_CONTEXT_LENGTH).";
  const hints = { overflow: { window: estimator.window }, isDiscarded: true };
  throw new EndpointFailure("context", `${summary}. ${advice}`, "", hints);
}

function wasCut({ estimator, server }: Model, size: Size, read: number): boolean {
  if (read < MIN_CUT_TOKENS) return false;
  const { window } = estimator;
  const least = estimator.leastTokensIn(size);
  const fromUsualWindow = Math.abs(read - Math.max(MIN_USUAL_WINDOW, 2 ** Math.round(Math.log2(read))));
  // Another server may be a proxy for Ollama, but it may also charge for a second try.
  if (!server.isOllama) return !window && fromUsualWindow <= 1 && least > 1.1 * read;
  if (least > 2 * read) return true;
  if (!window) return fromUsualWindow <= TOLERANCE;

  const wasExpected = estimator.hasReportedOn(size) && least < 1.25 * read;
  const isHalf = size.bytes > window && Math.abs(read - window / 2) <= TOLERANCE && !wasExpected;
  return isHalf || Math.abs(read - window) <= TOLERANCE;
}
