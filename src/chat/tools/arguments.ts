import { isObject, type Json, parseJson } from "../../system/json.js";
import type { Parameter, ToolShape } from "./tool.js";

/** Returns a call's arguments in the types of the tool's parameters, without unused ones. Throws if any is invalid. */
export function checkArguments({ parameters, required }: ToolShape, args: unknown): Json {
  if (!isObject(args)) throw new Error("invalid arguments: they must be a JSON object");
  const checked: Json = {};
  for (const [name, parameter] of Object.entries(parameters)) {
    const given = args[name] ?? "";
    const isRequired = required.includes(name);
    if (isBlank(given) && isRequired) throw new Error(`invalid arguments: "${name}" is required`);
    const value = inTypeOf(parameter, given);
    // Models fill the parameters that they do not need with null, "" or 0.
    const isUnused = isBlank(given) || (value === 0 && !isRequired);
    if (isUnused) continue;
    const problem = problemWith(parameter, value);
    if (problem) throw new Error(`invalid arguments: "${name}" must be ${problem}`);
    checked[name] = value;
  }
  return checked;
}

const isBlank = (value: unknown) => typeof value === "string" && !value.trim();

/** Models often put a number, a boolean or a list in quotes, or give the only item of a list by itself. */
function inTypeOf({ type }: Parameter, given: unknown): unknown {
  if (type === "string" || typeof given !== "string") return given;
  const parsed = parseJson(given);
  if (type === "array") return Array.isArray(parsed) ? parsed : [given];
  return parsed ?? Number(given);
}

function problemWith(parameter: Parameter, value: unknown): string | undefined {
  const { type, minimum = -Infinity, maximum = Infinity } = parameter;
  if (!hasType(type, value)) return type === "array" ? "a list of strings" : `of type ${type}`;
  if (parameter.enum?.includes(value as string) === false) return `one of ${parameter.enum?.join(", ")}`;
  const isOutOfRange = typeof value === "number" && (value < minimum || value > maximum);
  return isOutOfRange ? `from ${minimum} to ${maximum}, got ${value}` : undefined;
}

function hasType(type: Parameter["type"], value: unknown): boolean {
  if (type === "array") return Array.isArray(value) && value.every((item) => typeof item === "string");
  return type === "integer" ? Number.isInteger(value) : typeof value === type;
}
