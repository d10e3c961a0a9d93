import type { CallResult } from "../../events/events.js";
import { messageOf } from "../../system/failure.js";
import { asObject, asText, isObject, parseJson } from "../../system/json.js";
import { oneLine } from "../../system/text/plain-text.js";
import type { Context, Tool } from "../context.js";
import type { ToolCall } from "../message.js";
import { Denied } from "./approval.js";
import { checkArguments } from "./arguments.js";
import type { ToolResult } from "./tool.js";

const MAX_REASON_LENGTH = 200;

/** Replaces an invalid name or invalid arguments, which would make some servers refuse every later turn. */
export const storableCall = (call: ToolCall): ToolCall => ({
  id: call.id,
  name: /^[\w-]{1,64}$/.test(call.name) ? call.name : "unknown",
  arguments: isObject(parseJson(call.arguments)) ? call.arguments : "{}",
});

/** Runs one tool call and returns the text for the model, also for an error or a denial. It rejects only on abort. */
export async function callTool(ctx: Context, offered: Tool[], call: ToolCall): Promise<string> {
  const { name } = call;
  const tool = offered.find((candidate) => candidate.name === name);
  const args = parseJson(call.arguments.trim() || "{}");
  const subject = asText(asObject(args)[tool?.required[0] ?? ""]);
  const run = async (): Promise<FinishedCall> => {
    if (!tool) throw new Error(`unknown tool "${name}" (tools: ${offered.map((t) => t.name).join(", ") || "none"})`);
    const { error, ...result } = await tool.run(ctx, checkArguments(tool, args));
    return { ...result, status: error === undefined ? "done" : "failed", reason: error };
  };

  ctx.signal.throwIfAborted();
  ctx.emit({ type: "tool_start", name, subject });
  const { status, summary, content, exitCode, reason } = await run().catch((error) => resultOfError(ctx, error));
  ctx.record({ type: "tool", name, subject, status });
  const shortReason = reason && oneLine(reason, MAX_REASON_LENGTH);
  ctx.emit({ type: "tool_end", name, subject, status, text: summary, exitCode, reason: shortReason });
  ctx.signal.throwIfAborted();
  return content;
}

type FinishedCall = ToolResult & CallResult;

function resultOfError(ctx: Context, error: unknown): FinishedCall {
  const why = messageOf(error);
  if (ctx.signal.aborted) return { status: "cancelled", summary: "cancelled", content: "" };
  if (error instanceof Denied) {
    const content = `Denied: ${why}. Do not work around it; say so.`;
    return { status: "denied", summary: "denied", reason: why, content };
  }
  return { status: "failed", summary: why, reason: why, content: `Error: ${why}` };
}
