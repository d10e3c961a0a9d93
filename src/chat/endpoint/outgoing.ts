import type { Mask } from "../../system/masking/masker.js";
import type { Context } from "../context.js";
import type { Draft } from "../draft.js";
import type { Message } from "../message.js";
import { systemPrompt } from "../system-prompt.js";
import { storableCall } from "../tools/call.js";
import type { Model } from "./model.js";
import { withPortableIds } from "./wire/call-ids.js";
import type { Request } from "./wire/request.js";

/** Builds what goes to the model. Every request passes here, and has its secrets masked. */
export function requestOf(ctx: Context, draft: Draft, model: Model): Request {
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
