// The build defers loading this until `Lexer` is first used: an event is rendered as it comes, and cannot await it.
import { Lexer, type Tokens } from "marked";
import type { Link, ReadInline, Table } from "./pieces.js";

// The parts of Markdown that have to be whole before they can be shown.

/** The link or image that `text` starts with, if it does. */
export function readLink(text: string, readInline: ReadInline): { link: Link; length: number } | undefined {
  const [token] = /^<https?:|\]\(.*\)/.test(text) ? Lexer.lexInline(text) : [];
  if (token?.type !== "link" && token?.type !== "image") return undefined;
  const { href, text: label, raw } = token as Tokens.Link;
  const isBare = label.replace(/^`|`$/g, "") === href;
  return { link: { kind: "link", label: isBare ? [] : readInline(label), href }, length: raw.length };
}

/** Undefined if the lines are no table. */
export function readTable(lines: string, readInline: ReadInline): Table | undefined {
  // A pipe in code is no border, though models seldom escape it.
  const source = lines.replace(/^ +/gm, "").replace(/`[^`\n]*`/g, (code) => code.replace(/(?<!\\)\|/g, "\\|"));
  const [token, ...more] = Lexer.lex(source.trimEnd());
  if (token?.type !== "table" || more.length > 0) return undefined;
  const { header, rows, align } = token as Tokens.Table;
  // The lexer drops the cells of a row that has too many.
  const cellsIn = (row: string) => row.match(/^[^|]|(?<!\\)\|(?=.*\S)/g)?.length ?? 0;
  if (source.split("\n").some((row) => cellsIn(row) > header.length)) return undefined;
  const readCell = ({ text }: Tokens.TableCell) =>
    readInline(text.replace(/(`[^`]*`)| *<br ?\/?> */g, (_, code) => code ?? " · "));
  return { kind: "table", head: header.map(readCell), rows: rows.map((cells) => cells.map(readCell)), align };
}
