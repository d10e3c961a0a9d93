// The build defers loading this until `Lexer` is first used: an event is rendered as it comes, and cannot await it.
import { Lexer, type Tokens } from "marked";
import type { Style } from "../output/screen.js";
import { widthOf } from "../output/width.js";

// The parts of Markdown that have to be whole before they can be shown.

export type Paint = (style: Style, text: string) => string;
export type Render = (markdown: string) => string;

const GAP = "  ";
/** Of a cell's padding. */
const SHARE_BEFORE = { left: 0, center: 0.5, right: 1 };

/** The link or image that `text` starts with, if it does. */
export function renderLink(text: string, paint: Paint, render: Render): { shown: string; length: number } | undefined {
  const [token] = /^<https?:|\]\(.*\)/.test(text) ? Lexer.lexInline(text) : [];
  if (token?.type !== "link" && token?.type !== "image") return undefined;
  const { href, text: label, raw } = token as Tokens.Link;
  const isBare = !label || label.replace(/^`|`$/g, "") === href;
  return { shown: isBare ? href : `${render(label)} ${paint("dim", `(${href})`)}`, length: raw.length };
}

/** In columns if they fit, and otherwise as a short list for each row. Undefined if the lines are no table. */
export function renderTable(lines: string, columns: number, paint: Paint, render: Render): string | undefined {
  // A pipe in code is no border, though models seldom escape it.
  const source = lines.replace(/^ +/gm, "").replace(/`[^`\n]*`/g, (code) => code.replace(/(?<!\\)\|/g, "\\|"));
  const [token, ...more] = Lexer.lex(source.trimEnd());
  if (token?.type !== "table" || more.length > 0) return undefined;
  const { header, rows, align } = token as Tokens.Table;
  // The lexer drops the cells of a row that has too many.
  const cellsIn = (row: string) => row.match(/(?<!\\)\|(?=.*\S)/g)?.length ?? 0;
  if (source.split("\n").some((row) => cellsIn(row) > header.length)) return undefined;
  const [head = [], ...body] = [header, ...rows].map((cells) =>
    cells.map(({ text }) => render(text.replace(/(`[^`]*`)| *<br ?\/?> */g, (_, code) => code ?? " · "))),
  );
  const widths = head.map((title, at) =>
    body.reduce((most, row) => Math.max(most, widthOf(row[at] ?? "")), widthOf(title)),
  );
  const fullWidth = widths.reduce((sum, width) => sum + GAP.length + width);
  if (fullWidth > columns && body.length > 0) {
    const field = (cell: string, at: number) =>
      `${at ? " " : "•"} ${head[at] && `${paint("bold", `${head[at]}:`)} `}${cell}\n`;
    return body.map((row) => row.map(field).join("")).join("");
  }
  const padded = (cell: string, at: number) => {
    const room = Math.max(0, (widths[at] as number) - widthOf(cell));
    const before = Math.floor(room * SHARE_BEFORE[align[at] ?? "left"]);
    return " ".repeat(before) + cell + " ".repeat(room - before);
  };
  const rule = widths.map((width) => paint("dim", "─".repeat(width)));
  return [head.map((title) => paint("bold", title)), rule, ...body]
    .map((row) => `${row.map(padded).join(GAP).trimEnd()}\n`)
    .join("");
}

/** Joins the lines of each paragraph, for text that was wrapped to another width. */
export function unwrapped(markdown: string): string {
  const join = (text: string) =>
    text.replace(/(?<=^(?! {4}|[#|]).*\S)\n(?! {4}| *(?:[-*+>|#]|\d+\.) |\|| *$) */gm, " ");
  return markdown
    .split(/(^```[\s\S]*?^```$)/m)
    .map((part, at) => (at % 2 ? part : join(part)))
    .join("");
}
