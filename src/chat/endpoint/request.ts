import { type Context, showNotice, type TurnOptions } from "../context.js";
import type { Draft } from "../draft.js";
import type { ModelChoice } from "./endpoint.js";
import { diagnose } from "./faults/diagnose.js";
import { EndpointFailure } from "./faults/faults.js";
import { Retries } from "./faults/retries.js";
import type { Model } from "./model.js";
import { dropsRefusedCap } from "./reply/limit.js";
import { type Reply, ReplyBuilder } from "./reply/reply.js";

import { send } from "./send.js";

/** Connects to the model at the start of a turn, with retries. */
export async function resolveModel(ctx: Context, choice: ModelChoice, options: TurnOptions): Promise<Model> {
  const { endpoint, masker } = ctx.session;
  const retries = new Retries(ctx, options);
  for (;;) {
    try {
      return await endpoint.connect(choice, ctx.signal);
    } catch (error) {
      await retries.waitOut(diagnose(error, endpoint, masker.mask));
    }
  }
}

/**
 * Gets one complete reply. It adapts the request when the server refuses a part of it, and retries transient errors.
 */
export async function requestReply(ctx: Context, model: Model, draft: Draft): Promise<Reply> {
  const retries = new Retries(ctx, draft.options);
  for (;;) {
    const attempt = { reply: new ReplyBuilder(ctx.session.secrets, model), quirksBefore: model.quirks.count };
    try {
      return await send(ctx, draft, model, attempt.reply);
    } catch (error) {
      ctx.signal.throwIfAborted();
      const fault = diagnose(error, model, ctx.session.masker.mask);
      if (!(fault instanceof EndpointFailure)) throw fault;
      if (!mayRepeat(attempt.reply, fault)) retries.giveUp(fault);
      if (!adapt(ctx, model, draft, attempt, fault)) await retries.waitOut(fault);
    }
  }
}

/** A request is not repeated once a part of its reply has been shown, unless only reasoning led to a malformed call. */
function mayRepeat(reply: ReplyBuilder, { hints }: EndpointFailure): boolean {
  if (hints.isDiscarded) return true;
  return hints.isBadCall ? !reply.hasText : !reply.wasShown;
}

interface Attempt {
  reply: ReplyBuilder;
  quirksBefore: number;
}

/** Changes the next request so that it avoids `fault`. Returns false if no change would help. */
function adapt(
  ctx: Context,
  model: Model,
  draft: Draft,
  { reply, quirksBefore }: Attempt,
  fault: EndpointFailure,
): boolean {
  const { overflow, quirks = [], affordable } = fault.hints;
  // Another turn may have learned a quirk during this request, and that is tried before a further one.
  if (quirks.length > 0 && model.quirks.count > quirksBefore) return true;
  const remedy = model.quirks.learn(quirks, fault.summary);
  if (remedy?.warning) showNotice(ctx, "warning", `${model.name} ${remedy.warning}`);
  if (remedy) return true;

  if (dropsRefusedCap(reply, model, fault)) return true;
  if (overflow) {
    if (fault.hints.isDiscarded) showNotice(ctx, "warning", `${fault.summary} That reply does not count.`);
    draft.refusedAsTooLong = { size: reply.requestSize.bytes, what: fault.summary };
    model.estimator.learnFromOverflow(reply.requestSize, overflow);
    return true;
  }
  const isCapped = affordable !== undefined && draft.capReply(affordable);
  if (isCapped)
    showNotice(ctx, "warning", `the credit is nearly spent: this reply is capped at ${draft.maxTokens} tokens`);
  return isCapped;
}
