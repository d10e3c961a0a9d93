import type { Usage } from "../../events/events.js";
import type { Mask } from "../../system/masking/masker.js";
import { type Context, showNotice, type TurnOptions } from "../context.js";
import type { Draft } from "../draft.js";
import type { Message } from "../message.js";
import { systemPrompt } from "../system-prompt.js";
import { storableCall } from "../tools/call.js";
import { addUsage } from "../usage.js";
import type { ModelChoice } from "./endpoint.js";
import { diagnose } from "./faults/diagnose.js";
import { CallAsText, EndpointFailure } from "./faults/faults.js";
import { Retries } from "./faults/retries.js";
import type { Model } from "./model.js";
import { loadPrices, usageOfReply } from "./price.js";
import { toolCalledIn } from "./reply/call-as-text.js";
import { dropsRefusedCap, limitReply } from "./reply/limit.js";
import { CUT_BY_BUDGET, type Reply, ReplyBuilder } from "./reply/reply.js";
import { streamReply } from "./reply/stream.js";
import { fitToWindow, learnFromUsage } from "./window.js";
import { withPortableIds } from "./wire/call-ids.js";
import { chatCompletions } from "./wire/chat.js";
import type { Request } from "./wire/request.js";
import { responses } from "./wire/responses.js";

const CUT_BY = new Map([
  ["length", "the model's length limit"],
  ["content_filter", "a content filter"],
  [CUT_BY_BUDGET, "the budget"],
]);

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
    const attempt = { reply: new ReplyBuilder(ctx.session.secrets), quirksBefore: model.quirks.count };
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
    draft.refusedAsTooLong = { size: reply.requestSize, what: fault.summary };
    model.estimator.learnFromOverflow(reply.requestSize, overflow);
    return true;
  }
  const isCapped = affordable !== undefined && draft.capReply(affordable);
  if (isCapped)
    showNotice(ctx, "warning", `the credit is nearly spent: this reply is capped at ${draft.maxTokens} tokens`);
  return isCapped;
}

async function send(ctx: Context, draft: Draft, model: Model, reply: ReplyBuilder): Promise<Reply> {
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
    const isSilentByChoice = draft.options.mayBeSilent === true && reply.hasStatedFinish && !reply.wasCut;
    const whole = reply.finish(model, draft.steps.length > 0 || isSilentByChoice);
    model.quirks.hasUsedResponses ||= wire === responses;
    // At the prompt, the user sees a call that came as text for what it is. A loop would take it for an answer.
    if (ctx.isLooped && model.offersTools) refuseCallAsText(ctx, draft, whole, reply);
    if (reply.wasCut) noteCut(ctx, draft, reply);
    return whole;
  } finally {
    model.servedAs = reply.servedAs || model.servedAs;
    model.serviceTier = reply.serviceTier || model.serviceTier;
    if (reply.mayBeBilled) {
      const usage = usageOfReply(model, reply, await prices);
      charge(ctx, draft, usage);
      if (!usage.estimated) learnFromUsage(ctx, model, size, usage.inputTokens);
    }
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

function requestOf(ctx: Context, draft: Draft, model: Model): Request {
  const { reasoningEffort, extraBody = {} } = ctx.session.settings;
  const { forSending } = ctx.session.masker;
  const messages = withPortableIds([...draft.history.flat(), ...draft.messages()], model.id);
  return model.quirks.adapt({
    model: model.name,
    system: forSending(systemPrompt(ctx, model.offersTools)),
    messages: messages.map((message) => masked(message, forSending)),
    tools: model.offersTools ? ctx.tools : undefined,
    echoTo: model.id,
    alwaysEchoes: false,
    asksForUsage: true,
    asksForEncryptedReasoning: true,
    effort: reasoningEffort,
    maxTokens: draft.maxTokens,
    extra: extraBody,
  });
}

/** A message's echo stays as it is, because it goes back only to the model that wrote it, and may be signed. */
function masked(message: Message, mask: Mask): Message {
  const content = mask(message.content);
  if (message.role !== "assistant") return { ...message, content };
  const calls = message.calls?.map((call) => storableCall({ ...call, arguments: mask(call.arguments) }));
  return { ...message, content, calls };
}
