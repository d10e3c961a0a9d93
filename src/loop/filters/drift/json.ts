import { isObject } from "../../../system/json.js";

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const WRAPPED_NUMBER = /"\\u0000([\d.eE+-]+)"/g;
const ENDS_A_MEMBER = /^\s*(?:"|[}\]])/;

/**
 * Sorts the keys of JSON in a line, and drops the trailing comma of indented JSON, so that key order is not a change.
 */
export function withoutKeyOrder(line: string): string {
  const text = line.endsWith(",") && ENDS_A_MEMBER.test(line) ? line.slice(0, -1) : line;
  const start = text.search(/(?:\[ ?)?\{ ?"/);
  if (start < 0) return text;
  const end = text.lastIndexOf(text[start] === "[" ? "]" : "}") + 1;
  try {
    return text.slice(0, start) + sortKeys(text.slice(start, end)) + text.slice(end);
  } catch {
    return text;
  }
}

/** Numbers are wrapped in strings while the keys are sorted, because parsing would round a long id. */
function sortKeys(json: string): string {
  const wrapped = json.replace(STRING_OR_NUMBER, (token) => (token[0] === '"' ? token : `"\\u0000${token}"`));
  const byKey = ([one]: [string, unknown], [other]: [string, unknown]) => (one < other ? -1 : 1);
  const sorted = (_: string, value: unknown) =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(byKey)) : value;
  return JSON.stringify(JSON.parse(wrapped), sorted).replace(WRAPPED_NUMBER, "$1");
}
