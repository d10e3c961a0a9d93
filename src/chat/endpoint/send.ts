import type { Usage } from "../../events/events.js";
import { type Context, showNotice } from "../context.js";
import type { Draft } from "../draft.js";
import { addUsage } from "../usage.js";
import { CallAsText } from "./faults/faults.js";
import type { Model } from "./model.js";
import { requestOf } from "./outgoing.js";
import { loadPrices, usageOfReply } from "./price.js";
import { toolCalledIn } from "./reply/call-as-text.js";
import { limitReply } from "./reply/limit.js";
import { CUT_BY_BUDGET, type Reply, type ReplyBuilder } from "./reply/reply.js";
import { streamReply } from "./reply/stream.js";
import { refuseTruncated } from "./truncation.js";
import { fitToWindow } from "./window.js";
import { chatCompletions } from "./wire/chat.js";
import { responses } from "./wire/responses.js";

const CUT_BY = new Map([
  ["length", "the model's length limit"],
  ["content_filter", "a content filter"],
  [CUT_BY_BUDGET, "the budget"],
]);

/** Makes one attempt at a reply, and charges for it. */
export async function send(ctx: Context, draft: Draft, model: Model, reply: ReplyBuilder): Promise<Reply> {
  const wire = model.api === "responses" ? responses : chatCompletions;
  const { body, size } = await fitToWindow(ctx, draft, model, () => wire.body(requestOf(ctx, draft, model)));
  await draft.options.beforeRequest?.(model, size);
  ctx.signal.throwIfAborted();
  reply.requestSize = size;
  limitReply(reply, model, draft, ctx.session.settings.extraBody);
  const request = reply.sentCap ? wire.body({ ...requestOf(ctx, draft, model), maxTokens: reply.sentCap }) : body;
  // Prices load while the server works, so that neither the reply nor a cancel waits for them.
  const prices = loadPrices(model);
  try {
    await streamReply(ctx, model, wire, request, reply);
    // Reading does not notice a cancel once the whole body has arrived, so it is checked here.
    ctx.signal.throwIfAborted();
    const read = reply.inputTokens;
    if (read) {
      await refuseTruncated(ctx, draft, model, size, read);
      model.estimator.calibrate(size, read);
    }
    const isSilentByChoice = draft.options.mayBeSilent === true && reply.hasStatedFinish && !reply.wasCut;
    const whole = reply.finish(draft.steps.length > 0 || isSilentByChoice);
    model.quirks.hasUsedResponses ||= wire === responses;
    // At the prompt, the user sees a call that came as text for what it is. A loop would take it for an answer.
    if (ctx.isLooped && model.offersTools) refuseCallAsText(ctx, draft, whole, reply);
    if (reply.wasCut) noteCut(ctx, draft, reply);
    return whole;
  } finally {
    model.servedAs = reply.servedAs || model.servedAs;
    model.serviceTier = reply.serviceTier || model.serviceTier;
    if (reply.mayBeBilled) charge(ctx, draft, usageOfReply(model, reply, await prices));
  }
}

function noteCut(ctx: Context, draft: Draft, reply: ReplyBuilder): void {
  const reason = reply.hasReachedCap ? CUT_BY_BUDGET : reply.finishReason;
  const cause = CUT_BY.get(reason) ?? `the server (${reason})`;
  showNotice(ctx, "warning", `the reply was cut short by ${cause}`);
  draft.isCut = true;
}

function refuseCallAsText({ tools }: Context, draft: Draft, { text, calls }: Reply, reply: ReplyBuilder): void {
  if (calls.length > 0) return;
  // A verdict that has been given already may be quoted.
  const open = tools.filter(({ name, givesVerdict }) => !(givesVerdict && draft.hasCalled(name)));
  const tool = toolCalledIn(text || reply.textWithReasoning, open);
  if (tool) throw new CallAsText(tool.name);
}

function charge({ session }: Context, draft: Draft, usage: Usage): void {
  draft.usage = addUsage(draft.usage, usage);
  session.usage = addUsage(session.usage, usage);
  draft.options.afterRequest?.(usage);
}
