import type {
  ResponseCreateParamsStreaming,
  ResponseFunctionToolCall,
  ResponseInputItem,
} from "openai/resources/responses/responses";
import { asObject, type Json } from "../../../system/json.js";
import type { Message, ToolCall } from "../../message.js";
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
    const ours: ResponseCreateParamsStreaming = {
      model,
      tools: tools?.map((tool) => ({ type: "function", ...schemaOf(tool, request.allowsNulls), strict: false })),
      include: asksForEncryptedReasoning ? ["reasoning.encrypted_content"] : undefined,
      stream: true,
      store: false,
    };
    const start: ResponseInputItem[] = system ? [{ role: "system", content: system }] : [];
    const itemsOf = (message: Message): object[] => echoedItems(message, request) ?? toItems(message, request);
    return {
      ...ours,
      input: [...start, ...messages.flatMap(itemsOf)],
      max_output_tokens: max_completion_tokens ?? max_tokens,
      ...extra,
      ...(effort && { reasoning: { ...asObject(extra.reasoning), effort } }),
      ...(maxTokens && { max_output_tokens: maxTokens }),
    };
  },
};

function toItems(message: Message, { tools }: Request): ResponseInputItem[] {
  const content = contentOf(message);
  if (message.role === "user") return [{ role: "user", content }];
  if (message.role === "tool")
    return tools ? [{ type: "function_call_output", call_id: message.callId, output: content }] : [];
  if (message.calls && !tools) return [];
  // The text is a plain string, because parts would make it an output item, which needs an id from the server.
  const said: ResponseInputItem[] = content ? [{ role: "assistant", content }] : [];
  return [...said, ...(message.calls ?? []).map(callItemOf)];
}

/** A model gets its own output items back, in order. Calls take their stored form, which is known to be valid. */
function echoedItems(message: Message, { tools, echoTo }: Request): Json[] | undefined {
  if (message.role !== "assistant" || message.echo?.from !== echoTo || (message.calls && !tools)) return undefined;
  const calls = (message.calls ?? []).map(callItemOf);
  return message.echo?.items?.map((item) => (item.type === "function_call" ? { ...item, ...calls.shift() } : item));
}

const callItemOf = ({ id, ...call }: ToolCall): ResponseFunctionToolCall => ({
  type: "function_call",
  call_id: id,
  ...call,
});
