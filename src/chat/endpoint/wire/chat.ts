import type {
  ChatCompletionCreateParamsStreaming,
  ChatCompletionMessageParam,
} from "openai/resources/chat/completions";
import { asArray, asObject } from "../../../system/json.js";
import type { Message } from "../../message.js";
import { schemaOf } from "../../tools/tool.js";
import { contentOf, type WireFormat } from "./format.js";
import type { Request } from "./request.js";

export const chatCompletions: WireFormat = {
  path: "/chat/completions",
  reader: (reply) => (chunk) => reply.add(chunk),
  errorIn: ({ choices }) => asObject(asArray(choices)[0]).error,
  body(request) {
    const { model, system, messages, tools, effort, maxTokens, asksForUsage, extra } = request;
    const ours: ChatCompletionCreateParamsStreaming = {
      model,
      messages: messages.flatMap((message) => toWire(message, request)),
      tools: tools?.map((tool) => ({ type: "function", function: schemaOf(tool, request.allowsNulls) })),
      stream: true,
      stream_options: asksForUsage ? { include_usage: true } : undefined,
    };
    if (system) ours.messages.unshift({ role: "system", content: system });
    return {
      ...ours,
      ...extra,
      ...(effort && { reasoning_effort: effort }),
      ...(maxTokens && { ["max_completion_tokens" in extra ? "max_completion_tokens" : "max_tokens"]: maxTokens }),
    };
  },
};

function toWire(message: Message, { tools, echoTo, alwaysEchoes }: Request): ChatCompletionMessageParam[] {
  const { role } = message;
  const content = contentOf(message);
  if (role === "user") return [{ role, content }];
  if (role === "tool") return tools ? [{ role, content, tool_call_id: message.callId }] : [];
  const echo = tools && message.echo?.from === echoTo ? message.echo : undefined;
  // Kimi takes an empty text for a missing one.
  const reasoning = { ...(alwaysEchoes && { reasoning_content: " " }), ...echo?.message };
  if (!message.calls) return [{ role, content, ...reasoning }];
  const calls = message.calls.map(({ id, ...call }) => ({
    id,
    type: "function" as const,
    function: call,
    extra_content: echo?.calls[id],
  }));
  return tools ? [{ role, content: content || null, tool_calls: calls, ...reasoning }] : [];
}
