import type { ToolStatus } from "../../events/events.js";
import { messageOf } from "../../system/failure.js";
import { asObject, asText, isObject, type Json, parseJson } from "../../system/json.js";
import type { Context, Tool } from "../context.js";
import type { ToolCall } from "../message.js";
import { Denied } from "./approval.js";

/** Arguments that are not JSON, or an odd name, would make some servers refuse every later turn. */
export const storableCall = (call: ToolCall): ToolCall => ({
  id: call.id,
  name: /^[\w-]{1,64}$/.test(call.name) ? call.name : "unknown",
  arguments: isObject(parseJson(call.arguments)) ? call.arguments : "{}",
});

/** Runs one call and returns what the model is told, errors and denials included. Only an abort rejects. */
export async function callTool(ctx: Context, offered: Tool[], call: ToolCall): Promise<string> {
  const { name } = call;
  const tool = offered.find((candidate) => candidate.name === name);
  const args = parseJson(call.arguments.trim() || "{}");
  const subject = asText(asObject(args)[tool?.required[0] ?? ""]);
  const finish = (status: ToolStatus, text: string, content: string) => {
    ctx.record({ type: "tool", name, subject, status });
    ctx.emit({ type: "tool_end", name, subject, status, text });
    ctx.signal.throwIfAborted();
    return ctx.session.redact(content);
  };

  ctx.signal.throwIfAborted();
  ctx.emit({ type: "tool_start", name, subject });
  let ending: Parameters<typeof finish>;
  try {
    if (!tool) throw new Error(`unknown tool "${name}" (tools: ${offered.map((t) => t.name).join(", ") || "none"})`);
    const { content, summary, couldNotRun } = await tool.run(ctx, checkArguments(tool, args));
    ending = [couldNotRun ? "failed" : "done", summary, content];
  } catch (error) {
    const why = messageOf(error);
    if (ctx.signal.aborted) ending = ["cancelled", "cancelled", ""];
    else if (error instanceof Denied) ending = ["denied", "denied", `Denied: ${why}. Do not work around it; say so.`];
    else ending = ["failed", why, `Error: ${why}`];
  }
  return finish(...ending);
}

function checkArguments({ parameters, required }: Tool, args: unknown): Json {
  if (!isObject(args)) throw new Error("invalid arguments: they must be a JSON object");
  const checked: Json = {};
  for (const [name, { type, minimum = -Infinity, maximum = Infinity }] of Object.entries(parameters)) {
    const given = args[name];
    // Models fill parameters that they do not need with null or "", and quote their numbers.
    if (given === undefined || given === null || (typeof given === "string" && !given.trim())) {
      if (required.includes(name)) throw new Error(`invalid arguments: "${name}" is required`);
      continue;
    }
    const value = type === "integer" && typeof given === "string" ? Number(given) : given;
    if (type === "string" ? typeof value !== "string" : !Number.isInteger(value)) {
      throw new Error(`invalid arguments: "${name}" must be of type ${type}`);
    }
    if (typeof value === "number" && (value < minimum || value > maximum)) {
      throw new Error(`invalid arguments: "${name}" must be from ${minimum} to ${maximum}, got ${value}`);
    }
    checked[name] = value;
  }
  return checked;
}
