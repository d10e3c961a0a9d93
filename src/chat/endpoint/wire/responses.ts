import { asObject, type Json } from "../../../system/json.js";
import type { Message } from "../../message.js";
import { schemaOf } from "../../tools/tool.js";
import { contentOf, type WireFormat } from "./format.js";
import type { Request } from "./request.js";
import { ResponsesReader } from "./responses-reader.js";

/** The wire format of the Responses API, used without any state on the server. */
export const responses: WireFormat = {
  path: "/responses",
  reader: (reply) => new ResponsesReader(reply).take,
  errorIn: ({ response }) => asObject(response).error,
  body(request) {
    const { model, system, messages, tools, effort, maxTokens, asksForEncryptedReasoning } = request;
    // Fields that the user wrote for chat completions are translated, as the server may have switched us to this API.
    const { max_tokens, max_completion_tokens, reasoning_effort, ...extra } = request.extra;
    return {
      model,
      input: [
        ...(system ? [{ role: "system", content: system }] : []),
        ...messages.flatMap((message) => toItems(message, request)),
      ],
      tools: tools?.map((tool) => ({ type: "function", ...schemaOf(tool, request.allowsNulls), strict: false })),
      include: asksForEncryptedReasoning ? ["reasoning.encrypted_content"] : undefined,
      max_output_tokens: max_completion_tokens ?? max_tokens,
      stream: true,
      store: false,
      ...extra,
      ...(effort && { reasoning: { ...asObject(extra.reasoning), effort } }),
      ...(maxTokens && { max_output_tokens: maxTokens }),
    };
  },
};

function toItems(message: Message, { tools, echoTo }: Request): Json[] {
  const content = contentOf(message);
  if (message.role === "user") return [{ role: "user", content }];
  if (message.role === "tool")
    return tools ? [{ type: "function_call_output", call_id: message.callId, output: content }] : [];
  if (message.calls && !tools) return [];
  const calls = (message.calls ?? []).map(({ id, ...call }) => ({ type: "function_call", call_id: id, ...call }));
  const items = message.echo?.from === echoTo ? message.echo?.items : undefined;
  // Every output item is sent back in order. Calls use their stored form, whose ids and arguments are known to be
  // valid.
  if (items) return items.map((item) => (item.type === "function_call" ? { ...item, ...calls.shift() } : item));
  const said = { type: "message", role: "assistant", content: [{ type: "output_text", text: content }] };
  return [...(content ? [said] : []), ...calls];
}
