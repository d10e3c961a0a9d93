import { asArray, asObject, asText, type Json } from "../../../system/json.js";
import type { Message } from "../../message.js";
import { schemaOf } from "../../tools/tool.js";
import { Refusal } from "../refusal.js";
import type { ReplyBuilder } from "../reply.js";
import { contentOf, type WireFormat } from "./format.js";
import type { Request } from "./request.js";

/** The Responses API, with no state on the server. Its events are retold as chat chunks. */
export const responses: WireFormat = {
  path: "/responses",
  reader,
  body(request) {
    const { model, system, messages, tools, effort, mostTokens, asksForEncryptedReasoning } = request;
    // What was written for chat completions still holds when the server moves us here.
    const { max_tokens, max_completion_tokens, reasoning_effort, ...extra } = request.extra;
    return {
      model,
      input: [
        ...(system ? [{ role: "system", content: system }] : []),
        ...messages.flatMap((message) => toItems(message, request)),
      ],
      tools: tools?.map((tool) => ({ type: "function", ...schemaOf(tool), strict: false })),
      include: asksForEncryptedReasoning ? ["reasoning.encrypted_content"] : undefined,
      max_output_tokens: max_completion_tokens ?? max_tokens,
      stream: true,
      store: false,
      ...extra,
      ...(effort && { reasoning: { ...asObject(extra.reasoning), effort } }),
      ...(mostTokens && { max_output_tokens: mostTokens }),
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
  // Every item goes back, in order. The calls are those that were stored, whose ids and arguments are sound.
  if (items) return items.map((item) => (item.type === "function_call" ? { ...item, ...calls.shift() } : item));
  const said = { type: "message", role: "assistant", content: [{ type: "output_text", text: content }] };
  return [...(content ? [said] : []), ...calls];
}

function reader(reply: ReplyBuilder): (event: Json) => void {
  const finished: Json[] = [];
  let hasStreamed = false;
  const add = (delta: Json, reason?: string) => reply.add({ choices: [{ delta, finish_reason: reason }] });

  return (event) => {
    const type = asText(event.type).replace("response.", "");
    if (type === "output_text.delta" || type === "refusal.delta") {
      hasStreamed = true;
      add({ content: event.delta });
    } else if (/^reasoning\w*\.delta$/.test(type)) reply.addReasoning(asText(event.delta));
    else if (type === "reasoning_summary_part.done") reply.addReasoning("\n");
    else if (type === "output_item.done") {
      finished.push(asObject(event.item));
      reply.addProgress(JSON.stringify(event).length);
    } else if (/^(completed|incomplete|failed)$/.test(type) || event.object === "response") {
      const response = asObject(event.response ?? event);
      const output = asArray(response.output).map(asObject);
      reply.add({ usage: usageOf(response), model: response.model });
      if (type === "failed" || response.error)
        throw new Refusal(200, { error: response.error ?? "the response failed" }, new Headers());
      reply.items = output.length >= finished.length ? output : finished;
      const reason =
        asText(asObject(response.incomplete_details).reason) ||
        (type === "incomplete" ? type : asText(response.status)) ||
        "stop";
      add(deltaOf(reply.items, hasStreamed), reason === "max_output_tokens" ? "length" : reason);
    } else if (type) reply.addProgress(asText(event.delta).length);
  };
}

/** Calls are taken from the finished items, since not every server ends their deltas. */
function deltaOf(items: Json[], hasStreamed: boolean): Json {
  const parts = items
    .flatMap((item) => (item.type === "message" && !hasStreamed ? asArray(item.content) : []))
    .map(asObject);
  const calls = items.filter(({ type }) => type === "function_call");
  return {
    content: parts.map((part) => asText(part.text ?? part.refusal)).join(""),
    tool_calls: calls.map((call, index) => ({ index, id: call.call_id, function: call })),
  };
}

function usageOf(response: Json): Json {
  const { input_tokens, output_tokens, input_tokens_details, ...rest } = asObject(response.usage);
  return {
    ...rest,
    prompt_tokens: input_tokens,
    completion_tokens: output_tokens,
    prompt_tokens_details: input_tokens_details,
  };
}
