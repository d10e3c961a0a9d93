const SEPARATOR = " | ";

/** Joins the first of `texts` into one line of at most `limit` characters, and says how many it took: at least one. */
export function packLine(texts: string[], limit: number): { line: string; count: number } {
  let [line = ""] = texts;
  let count = 1;
  for (const text of texts.slice(1)) {
    const longer = line + SEPARATOR + text;
    if (longer.length > limit) break;
    line = longer;
    count++;
  }
  return { line, count };
}
