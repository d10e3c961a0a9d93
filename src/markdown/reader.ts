import { readTable } from "./blocks.js";
import { type Piece, textOf } from "./pieces.js";
import { readInline, Spans } from "./spans.js";

const COULD_BE_A_BLOCK_MARK =
  /^\s*(?:(?:[-*+>]|\d+\.) +)*(#{0,6}|[+>]|[-*_][-*_ ]*|\d{1,3}\.?|[`~]{1,2}|(```|~~~)[^`]*)$/;
const LINE_START = /^(\s*(?:>(?: +|$))*)(?:(#{1,6}|[-*+]) )?/;
const LIST_ITEM = /^\s*([-*+]|\d+\.) /;
const FENCE = /^\s*((?:(?:[-*+>]|\d+\.) +)*)(`{3,}(?![^`]*`)|~{3,})(.*)/;
const RULE = /^ {0,3}([-*_])( *\1){2,} *$/;
const TITLE_WORD = "[^\\s|,.:!?`\\\\]{1,20}";
/**
 * A table may lack its outer pipes. Its first heading must then be a few plain words, as ordinary text cannot be
 * delayed for longer.
 */
const FIRST_TITLE = `^ {0,3}(?![-+>*] |#+ )${TITLE_WORD}(?: ${TITLE_WORD}){0,2} {0,40}`;
const BARE_HEAD = new RegExp(`${FIRST_TITLE}\\|`);
const COULD_BE_A_BARE_HEAD = new RegExp(`${FIRST_TITLE}$`);
const MAX_BLOCK_MARK_LENGTH = 80;
const MAX_TABLE_LENGTH = 1 << 16;

const CODE_LINE = { take: (text: string) => ({ shown: textOf(text, "block"), rest: "" }) };

/**
 * Parses Markdown as it streams, and never revises what it has returned; libraries need a whole block first. A table is
 * buffered until it is complete, and a link or a span until it closes or its line ends.
 */
export class MarkdownReader {
  private pending = "";
  /** The parser for the rest of the current line. It is absent until the line's start has been read. */
  private line?: Pick<Spans, "take">;
  private fence = "";
  private isInList = false;
  /** The rows that wait for the rest of their table. */
  private table = "";

  /** The text that has been received and not yet returned. */
  get buffered(): string {
    return this.table + this.pending;
  }

  push(text: string): Piece[] {
    const lines = (this.pending + text).split("\n");
    const unfinished = lines.pop() as string;
    const whole = lines.flatMap((line) => this.endLine(line, "\n"));
    return [...whole, ...this.continueLine(unfinished)];
  }

  /** Returns the start of a line that was buffered only because it might begin a table. */
  release(): Piece[] {
    return this.continueLine(this.pending, false);
  }

  end(): Piece[] {
    const last = this.pending ? this.endLine(this.pending, "") : [];
    this.pending = "";
    return [...last, ...this.endTable()];
  }

  private endLine(text: string, lineBreak: string): Piece[] {
    if (!this.line && this.isRow(text, true)) {
      this.table += text + lineBreak;
      return [];
    }
    const table = this.endTable();
    const label = this.line ? undefined : (this.fenceLabel(text) ?? this.rule(text));
    if (label === "") return table;
    if (label) return [...table, ...textOf(label, "faint"), ...textOf("\n")];
    const { shown } = this.take(text, true);
    this.line = undefined;
    return [...table, ...shown, ...textOf(lineBreak)];
  }

  /** Returns as much of an unfinished line as is certain, and buffers the rest. */
  private continueLine(text: string, waitsForTable = true): Piece[] {
    this.pending = text;
    const couldBeBlockMark = text.length < MAX_BLOCK_MARK_LENGTH && COULD_BE_A_BLOCK_MARK.test(text);
    const couldBeHead = waitsForTable && !this.fence && COULD_BE_A_BARE_HEAD.test(text);
    if (!this.line && (couldBeBlockMark || couldBeHead || this.isRow(text, false) || this.isFence(text))) return [];
    const table = this.endTable();
    const { shown, rest } = this.take(text, false);
    this.pending = rest;
    return [...table, ...shown];
  }

  private take(text: string, isWhole: boolean): { shown: Piece[]; rest: string } {
    if (this.line) return this.line.take(text, isWhole);
    const { margin, content, line } = this.readStart(text);
    this.line = line;
    const { shown, rest } = line.take(content, isWhole);
    return { shown: [...margin, ...shown], rest };
  }

  /** Removes the markers of quotes, lists and headings from a line, and chooses the parser for its content. */
  private readStart(text: string) {
    if (text.trim()) this.isInList = LIST_ITEM.test(text) || (this.isInList && /^\s/.test(text));
    if (this.fence) return { margin: [], content: text, line: CODE_LINE };

    const [marks = "", indent = "", sign = ""] = LINE_START.exec(text) ?? [];
    if (!marks.trim()) {
      const isIndentedCode = !this.isInList && text.startsWith("    ");
      return { margin: [], content: text, line: isIndentedCode ? CODE_LINE : new Spans() };
    }
    const isHeading = sign.startsWith("#");
    const margin = [...quoteBars(indent), ...textOf(sign && !isHeading ? "• " : "")];
    return { margin, content: text.slice(marks.length), line: new Spans(isHeading ? ["bold"] : []) };
  }

  private isRow(text: string, isWhole: boolean): boolean {
    const { table } = this;
    if (this.fence || table.length + text.length >= MAX_TABLE_LENGTH) return false;
    const rowStart = this.isInList ? /^ *\|/ : /^ {0,3}\|/;
    if (rowStart.test(text)) return true;
    if (!table) return BARE_HEAD.test(text);
    if (/^ *\|/.test(table)) return false;
    // Without outer pipes, only the separator row under the headings shows that this is a table.
    const isRuleDue = table.indexOf("\n") === table.length - 1;
    if (isRuleDue && !/^[-:| ]*$/.test(text)) return false;
    return !isWhole || text.includes("|");
  }

  private isFence(text: string): boolean {
    const [, container = "", fence, label = ""] = FENCE.exec(text) ?? [];
    if (!this.fence) return fence !== undefined;
    const isAlone = !label.trim() && !/[^> ]/.test(container);
    return isAlone && Boolean(fence?.startsWith(this.fence));
  }

  /** Opens or closes a code block if the line is a fence, and returns its label. A closing fence has an empty label. */
  private fenceLabel(text: string): string | undefined {
    if (!this.isFence(text)) return undefined;
    const [, , fence = "", label = ""] = FENCE.exec(text) ?? [];
    const opens = !this.fence;
    this.fence = opens ? fence : "";
    return opens ? label.trim() || "─" : "";
  }

  private rule(text: string): string | undefined {
    return !this.fence && RULE.test(text) ? "───" : undefined;
  }

  private endTable(): Piece[] {
    const lines = this.table;
    // Returning early keeps text without tables from loading the lexer.
    if (!lines) return [];
    this.table = "";
    const table = readTable(lines, readInline);
    return table ? [table] : readInline(lines);
  }
}

function quoteBars(indent: string): Piece[] {
  const parts = indent.replaceAll("\t", "  ").replace(/> ?/g, "> ").split(/(>)/);
  return parts.flatMap((part) => (part === ">" ? textOf("│", "faint") : textOf(part)));
}

/** Reads a text that is already complete. */
export function piecesOf(text: string): Piece[] {
  const reader = new MarkdownReader();
  return [...reader.push(text), ...reader.end()];
}
