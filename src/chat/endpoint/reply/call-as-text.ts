import type { ToolShape } from "../../tools/tool.js";

// Recognizes a tool call that the server's parser has missed. Templates differ, so it goes by shape and not by format.

/** How far from a tool's name its first argument may stand. */
const NEAR = 120;
/**
 * What follows a name in the syntax of a call. After another word it must touch the name, or it may be a
 * sentence's.
 */
const OPENS_ARGUMENTS = /^["'`*]*\s*[({[<>:}]|^\/>|^["'],\s*["']/;
const TOUCHES_ARGUMENTS = /^[({]/;
const ENDS_IN_A_WORD = /\p{L} ["'`*]*$/u;
const ONLY_MARKUP = /^[\s"'`*[\]]*$/;

/** Returns the tool of which `text` holds a call, if any. */
export const toolCalledIn = (text: string, tools: ToolShape[]): ToolShape | undefined =>
  tools.find((tool) => isCalledIn(text, tool));

function isCalledIn(text: string, { name, required: [parameter], givesVerdict }: ToolShape): boolean {
  // The parameter is a key, as in "text":, text=, <parameter=text> and <arg_key>text</arg_key>.
  const key = new RegExp(String.raw`["']${parameter}\\?["'] *[:>]|\b${parameter}(=|[<>]|: *["'<])`);
  for (const { index } of text.matchAll(new RegExp(`(?<![a-z_])${name}(?!\\w)`, "g"))) {
    const before = text.slice(Math.max(0, index - NEAR), index);
    const after = text.slice(index + name.length, index + name.length + NEAR);
    if (key.test(after) || key.test(before)) return true;
    // A missed verdict is a silent "no", so such a tool needs no argument for its call to count.
    const standsAlone = ONLY_MARKUP.test(`${before.split("\n").at(-1)}${after.split("\n")[0]}`);
    const hasArguments = (ENDS_IN_A_WORD.test(before) ? TOUCHES_ARGUMENTS : OPENS_ARGUMENTS).test(after);
    if (givesVerdict && (standsAlone || hasArguments)) return true;
  }
  return false;
}
