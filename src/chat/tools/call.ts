import type { ToolStatus } from "../../events/events.js";
import { messageOf } from "../../system/failure.js";
import { asObject, asText, isObject, parseJson } from "../../system/json.js";
import type { Context, Tool } from "../context.js";
import type { ToolCall } from "../message.js";
import { Denied } from "./approval.js";
import { checkArguments } from "./arguments.js";
import type { ToolResult } from "./tool.js";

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
  const run = async (): Promise<CallResult> => {
    if (!tool) throw new Error(`unknown tool "${name}" (tools: ${offered.map((t) => t.name).join(", ") || "none"})`);
    const { content, summary, couldNotRun } = await tool.run(ctx, checkArguments(tool, args));
    return { status: couldNotRun ? "failed" : "done", summary, content };
  };

  ctx.signal.throwIfAborted();
  ctx.emit({ type: "tool_start", name, subject });
  const { status, summary, content } = await run().catch((error) => resultOfError(ctx, error));
  ctx.record({ type: "tool", name, subject, status });
  ctx.emit({ type: "tool_end", name, subject, status, text: summary });
  ctx.signal.throwIfAborted();
  return ctx.session.redact(content);
}

type CallResult = ToolResult & { status: ToolStatus };

function resultOfError(ctx: Context, error: unknown): CallResult {
  const why = messageOf(error);
  if (ctx.signal.aborted) return { status: "cancelled", summary: "cancelled", content: "" };
  if (error instanceof Denied) {
    return { status: "denied", summary: "denied", content: `Denied: ${why}. Do not work around it; say so.` };
  }
  return { status: "failed", summary: why, content: `Error: ${why}` };
}
