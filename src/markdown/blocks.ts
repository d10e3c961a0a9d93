// The build loads marked on the first use of `Lexer`, because rendering is synchronous and cannot await an import.
import { Lexer, type Tokens } from "marked";
import type { Link, ReadInline, Table } from "./pieces.js";

// Reads the parts of Markdown that must be complete before they can be shown: links and tables.

/** Reads the link or image at the start of `text`, if there is one. */
export function readLink(text: string, readInline: ReadInline): { link: Link; length: number } | undefined {
  const [token] = /^<https?:|\]\(.*\)/.test(text) ? Lexer.lexInline(text) : [];
  if (token?.type !== "link" && token?.type !== "image") return undefined;
  const { href, text: label, raw } = token as Tokens.Link;
  const isBare = label.replace(/^`|`$/g, "") === href;
  return { link: { kind: "link", label: isBare ? [] : readInline(label), href }, length: raw.length };
}

/** Reads a table, or returns undefined if the lines are not one. */
export function readTable(lines: string, readInline: ReadInline): Table | undefined {
  // A pipe inside code is escaped here, because it is not a cell border and models seldom escape it.
  const source = lines.replace(/^ +/gm, "").replace(/`[^`\n]*`/g, (code) => code.replace(/(?<!\\)\|/g, "\\|"));
  const [token, ...more] = Lexer.lex(source.trimEnd());
  if (token?.type !== "table" || more.length > 0) return undefined;
  const { header, rows, align } = token as Tokens.Table;
  // A table with too many cells in a row is shown as text, because the lexer would drop them.
  const cellsIn = (row: string) => row.match(/^[^|]|(?<!\\)\|(?=.*\S)/g)?.length ?? 0;
  if (source.split("\n").some((row) => cellsIn(row) > header.length)) return undefined;
  const readCell = ({ text }: Tokens.TableCell) =>
    readInline(text.replace(/(`[^`]*`)| *<br ?\/?> */g, (_, code) => code ?? " · "));
  return { kind: "table", head: header.map(readCell), rows: rows.map((cells) => cells.map(readCell)), align };
}
