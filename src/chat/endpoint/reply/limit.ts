import { asAmount, type Json } from "../../../system/json.js";
import type { Draft } from "../../draft.js";
import type { EndpointFailure } from "../faults/faults.js";
import type { Model } from "../model.js";
import type { ReplyBuilder } from "./reply.js";

// Keeps a reply within what is left of a loop's budget.

/** The Responses API refuses a smaller cap. */
const MIN_CAP = 16;
const NAMES_THE_CAP = /max_?\w*tokens/i;

/**
 * Asks the server to stop at the limit, because it may reason without streaming anything. Some servers ignore that, so
 * the stream is also cut when it is about that long.
 */
export function limitReply(reply: ReplyBuilder, model: Model, draft: Draft, extraBody: Json = {}): void {
  const limit = draft.options.replyLimit?.() ?? Infinity;
  const { estimator, largestCap } = model;
  reply.maxSize = limit / estimator.usualRate;

  const usersCap = asAmount(extraBody.max_completion_tokens ?? extraBody.max_tokens ?? extraBody.max_output_tokens);
  const roomInWindow = (estimator.window ?? Infinity) - estimator.tokensIn(reply.requestSize);
  const cap = Math.max(MIN_CAP, limit);
  const isLowest = cap < Math.min(usersCap ?? Infinity, draft.maxTokens ?? Infinity, roomInWindow);
  if (isLowest && cap <= largestCap) reply.sentCap = cap;
}

/** Returns true if the server may have refused the cap. The request can then go again without it. */
export function dropsRefusedCap({ sentCap }: ReplyBuilder, model: Model, { hints, summary }: EndpointFailure): boolean {
  const isAboutCap = hints.overflow !== undefined || NAMES_THE_CAP.test(summary);
  if (!sentCap || !isAboutCap || hints.isDiscarded) return false;
  model.largestCap = sentCap / 2;
  return true;
}
