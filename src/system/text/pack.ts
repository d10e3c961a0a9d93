import { oneLine } from "./plain-text.js";

export const SEPARATOR = " | ";

/** Joins `texts`, in order, into as few lines of at most `limit` characters as hold them. */
export function packLines(texts: string[], limit: number): string[] {
  const lines: string[] = [];
  for (const text of texts.map((whole) => oneLine(whole, limit))) {
    const last = lines.at(-1);
    const fits = last !== undefined && last.length + SEPARATOR.length + text.length <= limit;
    if (fits) lines[lines.length - 1] = last + SEPARATOR + text;
    else lines.push(text);
  }
  return lines;
}
