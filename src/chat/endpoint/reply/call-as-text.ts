import { asObject, parseJson } from "../../../system/json.js";
import type { ToolShape } from "../../tools/tool.js";

// Recognizes a tool call that the server's parser has missed. Templates differ, so it goes by shape and not by format.

/** How far from a tool's name its first argument may stand. */
const NEAR = 120;
/** A name that follows a word is in a sentence, which may only speak of the tool. */
const ENDS_IN_A_WORD = /\p{L} ["'`*]*$/u;
/** An object or a quoted text follows the name. */
const HAS_VALUE = /^[`*]*(:? +["']|:?\s*\(?\s*\{|\(\s*["'])/;
/** The name is a field of JSON or of a tag. */
const IS_FIELD = /^(["'] *(\}|,\s*["'])|\/?>|<)/;
/** The name labels a text that does not deny the call. */
const LABELS_TEXT = /^[`*]*:[`* ]*(?![`* ]|not?\b|none\b|false\b)/i;
/** A name that stands alone may have a label, and markup or empty brackets. */
const STANDS_ALONE = /^(\w+:)?[\s"'`*[\]()]*$/;

/** Returns the tool of which `text` holds a call, if any. */
export function toolCalledIn(text: string, tools: ToolShape[]): ToolShape | undefined {
  const unescaped = text.replaceAll("\\_", "_");
  // A reply can also be a verdict's arguments, with no name.
  const keys = Object.keys(asObject(parseJson(text)));
  const isOnlyArguments = ({ givesVerdict, required }: ToolShape) => givesVerdict && keys.join() === required.join();
  return tools.find((tool) => isCalledIn(unescaped, tool) || isOnlyArguments(tool));
}

function isCalledIn(text: string, tool: ToolShape): boolean {
  for (const { 0: name, index } of text.matchAll(new RegExp(`(?<![a-z_])${tool.name}(?!\\w)`, "gi"))) {
    const before = text.slice(Math.max(0, index - NEAR), index);
    const after = text.slice(index + name.length, index + name.length + NEAR);
    const isCall = tool.givesVerdict ? isVerdict(tool, before, after) : isOtherCall(tool, before, after);
    if (isCall) return true;
  }
  return false;
}

const isOtherCall = (tool: ToolShape, before: string, after: string) =>
  !ENDS_IN_A_WORD.test(before) && namesArgument(tool, before + after);

/** A missed verdict is a silent "no", so its call counts even in a sentence, or without the right argument. */
function isVerdict(tool: ToolShape, before: string, after: string): boolean {
  if (namesArgument(tool, before + after) || HAS_VALUE.test(after)) return true;
  if (ENDS_IN_A_WORD.test(before)) return false;
  const restOfLine = `${before.split("\n").at(-1)}${after.split("\n")[0]}`;
  return IS_FIELD.test(after) || LABELS_TEXT.test(after) || STANDS_ALONE.test(restOfLine);
}

/** The first parameter is a key, as in "text":, text=, <parameter=text> and <arg_key>text</arg_key>. */
const namesArgument = ({ required: [name] }: ToolShape, text: string) =>
  new RegExp(String.raw`["']${name}\\?["'] *[:>]|\b${name}(=|[<>]|: *["'<])`).test(text);
