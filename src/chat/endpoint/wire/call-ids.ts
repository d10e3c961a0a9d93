import { createHash } from "node:crypto";
import type { Message, ToolCall } from "../../message.js";

/** This is the only form that Mistral takes, and every other provider takes it too. */
const PORTABLE_ID = /^[a-zA-Z\d]{9}$/;

/**
 * The id follows from the call, so that each request starts as the last did, and a provider's cache still serves
 * it.
 */
const portableIdOf = (call: ToolCall) =>
  PORTABLE_ID.test(call.id) ? call.id : createHash("sha256").update(JSON.stringify(call)).digest("hex").slice(0, 9);

/** Renames the tool calls that another endpoint or model has made. Those of the model with `modelId` keep their ids. */
export function withPortableIds(messages: Message[], modelId: string): Message[] {
  const renamed = new Map<string, string>();
  return messages.map((message) => {
    if (message.role === "tool") return { ...message, callId: renamed.get(message.callId) ?? message.callId };
    renamed.clear();
    if (message.role === "user" || !message.calls || message.echo?.from === modelId) return message;
    for (const call of message.calls) renamed.set(call.id, portableIdOf(call));
    return { ...message, calls: message.calls.map((call) => ({ ...call, id: renamed.get(call.id) ?? call.id })) };
  });
}
