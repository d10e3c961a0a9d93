import { asArray, asObject, asText, type Json } from "../../../system/json.js";
import type { ReplyBuilder } from "../reply/reply.js";

/** Converts the events of one Responses API reply into chat completion chunks. */
export class ResponsesReader {
  private readonly finishedItems: Json[] = [];
  /** The last piece of text, and the message that it belonged to. */
  private last?: { text: string; message: unknown };
  private hasMessageEnded = false;

  constructor(private readonly reply: ReplyBuilder) {}

  readonly take = (event: Json): void => {
    const { reply } = this;
    const type = event.object === "response" ? "whole" : asText(event.type).replace("response.", "");
    switch (type) {
      case "output_text.delta":
      case "refusal.delta":
        // Copilot gives every event an item id of its own, so the index comes first.
        this.addText(asText(event.delta), event.output_index ?? event.item_id);
        break;
      case "reasoning_summary_part.done":
        reply.addReasoning("\n");
        break;
      case "output_item.done":
        this.endItem(asObject(event.item));
        break;
      case "completed":
      case "incomplete":
      case "failed":
      case "whole":
        this.end(asObject(event.response ?? event), type);
        break;
      default:
        if (/^reasoning\w*\.delta$/.test(type)) reply.addReasoning(asText(event.delta));
        else if (type) reply.addProgress(asText(event.delta).length);
    }
  };

  /** Adds text to the reply, and starts a new line when a new message begins. */
  private addText(text: string, message: unknown): void {
    if (!text) return;
    const { last } = this;
    const isNewMessage = last && (this.hasMessageEnded || last.message !== message);
    const needsBreak = isNewMessage && !last.text.endsWith("\n") && !text.startsWith("\n");
    this.addDelta({ content: needsBreak ? `\n${text}` : text });
    this.last = { text, message };
    this.hasMessageEnded = false;
  }

  private endItem(item: Json): void {
    this.finishedItems.push(item);
    this.hasMessageEnded ||= item.type === "message";
    this.reply.addProgress(JSON.stringify(item).length);
  }

  private end(response: Json, type: string): void {
    const { reply, finishedItems } = this;
    reply.add({ usage: usageOf(response), model: response.model, service_tier: response.service_tier });
    if (type === "failed" || response.status === "failed" || response.error) {
      // `items` stays unset so that reading continues, because Azure gives the reason only in the next event.
      this.addDelta({}, "error");
      return;
    }

    const output = asArray(response.output).map(asObject);
    const items = output.length >= finishedItems.length ? output : finishedItems;
    const hasStreamed = this.last !== undefined;
    if (!hasStreamed) for (const [index, item] of items.entries()) this.addText(textOf(item), index);
    reply.items = items;
    // Calls are taken from the finished items, since not every server ends their deltas.
    const calls = items.filter((item) => item.type === "function_call");
    const deltas = calls.map((call, index) => ({ index, id: call.call_id, function: call }));
    this.addDelta({ tool_calls: deltas }, finishReasonOf(response, type));
  }

  private addDelta(delta: Json, finishReason?: string): void {
    this.reply.add({ choices: [{ delta, finish_reason: finishReason }] });
  }
}

function textOf(item: Json): string {
  const parts = item.type === "message" ? asArray(item.content).map(asObject) : [];
  return parts.map((part) => asText(part.text ?? part.refusal)).join("");
}

function finishReasonOf(response: Json, type: string): string {
  const cutBy = asText(asObject(response.incomplete_details).reason);
  if (cutBy) return cutBy === "max_output_tokens" ? "length" : cutBy;
  return type === "incomplete" ? type : asText(response.status) || "stop";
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
