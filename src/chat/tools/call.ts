import type { ToolStatus } from "../../events/events.js";
import { messageOf } from "../../system/failure.js";
import { asObject, asText, isObject, type Json, parseJson } from "../../system/json.js";
import type { Context, Tool } from "../context.js";
import type { ToolCall } from "../message.js";
import { Denied } from "./approval.js";
import type { Parameter, ToolResult } from "./tool.js";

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

function checkArguments({ parameters, required }: Tool, args: unknown): Json {
  if (!isObject(args)) throw new Error("invalid arguments: they must be a JSON object");
  const checked: Json = {};
  for (const [name, parameter] of Object.entries(parameters)) {
    const given = args[name] ?? "";
    // Models fill parameters that they do not need with null or "".
    const isAbsent = typeof given === "string" && !given.trim();
    if (!isAbsent) checked[name] = checkArgument(name, parameter, given);
    else if (required.includes(name)) throw new Error(`invalid arguments: "${name}" is required`);
  }
  return checked;
}

function checkArgument(name: string, parameter: Parameter, given: unknown) {
  const { type, minimum = -Infinity, maximum = Infinity } = parameter;
  const isQuoted = type !== "string" && typeof given === "string";
  const value = isQuoted ? (parseJson(given) ?? Number(given)) : given;
  const hasType = type === "integer" ? Number.isInteger(value) : typeof value === type;
  if (!hasType) throw new Error(`invalid arguments: "${name}" must be of type ${type}`);
  if (parameter.enum?.includes(value as string) === false) {
    throw new Error(`invalid arguments: "${name}" must be one of ${parameter.enum?.join(", ")}`);
  }
  if (typeof value === "number" && (value < minimum || value > maximum)) {
    throw new Error(`invalid arguments: "${name}" must be from ${minimum} to ${maximum}, got ${value}`);
  }
  return value;
}
