// JavaScript has no `(?i)`, with which patterns start in most other languages, so it is turned into a flag here.

const LEADING_FLAGS = /^\(\?([ims]+)\)/;

/** Compiles a pattern that a user or a model wrote. It throws a SyntaxError for an invalid one. */
export function compilePattern(text: string, flags: string): RegExp {
  const [prefix = "", asked = ""] = LEADING_FLAGS.exec(text) ?? [];
  return new RegExp(text.slice(prefix.length), [...new Set(flags + asked)].join(""));
}

/** Returns the text that `compilePattern` would read as `pattern`. */
export function textOfPattern({ source, flags }: RegExp): string {
  const asked = flags.replace(/[gm]/g, "");
  return asked ? `(?${asked})${source}` : source;
}
