import { isObject } from "../../../system/json.js";

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const WRAPPED_NUMBER = /"\\u0000([\d.eE+-]+)"/g;
const ENDS_A_MEMBER = /^\s*(?:"|[}\]])/;

/** A line without what the order of JSON's keys puts there: that order, or in indented JSON, its last comma. */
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

/** Numbers pass as strings, since a long id would lose its last digits. */
function sortKeys(json: string): string {
  const wrapped = json.replace(STRING_OR_NUMBER, (token) => (token[0] === '"' ? token : `"\\u0000${token}"`));
  const byKey = ([one]: [string, unknown], [other]: [string, unknown]) => (one < other ? -1 : 1);
  const sorted = (_: string, value: unknown) =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(byKey)) : value;
  return JSON.stringify(JSON.parse(wrapped), sorted).replace(WRAPPED_NUMBER, "$1");
}
