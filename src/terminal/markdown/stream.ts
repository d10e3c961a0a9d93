import { type Paint, renderTable } from "./blocks.js";
import { Spans } from "./spans.js";

const COULD_BE_A_BLOCK_MARK =
  /^\s*(?:(?:[-*+>]|\d+\.) +)*(#{0,6}|[+>]|[-*_][-*_ ]*|\d{1,3}\.?|[`~]{1,2}|(```|~~~)[^`]*)$/;
const LINE_START = /^(\s*(?:>(?: +|$))*)(?:(#{1,6}|[-*+]) )?/;
const LIST_ITEM = /^\s*([-*+]|\d+\.) /;
const FENCE = /^\s*((?:(?:[-*+>]|\d+\.) +)*)(`{3,}(?![^`]*`)|~{3,})(.*)/;
const RULE = /^ {0,3}([-*_])( *\1){2,} *$/;
const LONGEST_BLOCK_MARK = 80;
const LONGEST_TABLE = 1 << 16;

/**
 * Renders Markdown as it streams and never repaints, which no Markdown library does: they need a whole block.
 * A table waits to be whole, and a link or a span until it closes or its line ends.
 */
export class MarkdownStream {
  private pending = "";
  /** Renders the rest of the current line. Absent until the line's start has been read. */
  private line?: Pick<Spans, "render">;
  private fence = "";
  private isInList = false;
  /** Rows that wait for the rest of their table. */
  private table = "";

  constructor(
    private readonly paint: Paint,
    private readonly columns: () => number,
  ) {}

  /** What has been taken in and not yet given out. */
  get held(): string {
    return this.table + this.pending;
  }

  push(text: string): string {
    const lines = (this.pending + text).split("\n");
    const unfinished = lines.pop() as string;
    let out = "";
    for (const line of lines) out += this.endLine(line, "\n");
    return out + this.continueLine(unfinished);
  }

  end(): string {
    const out = this.pending ? this.endLine(this.pending, "") : "";
    this.pending = "";
    return out + this.endTable();
  }

  private endLine(text: string, lineBreak: string): string {
    if (!this.line && this.isRow(text)) {
      this.table += `${text}\n`;
      return "";
    }
    const table = this.endTable();
    const label = this.line ? undefined : (this.fenceLabel(text) ?? this.rule(text));
    if (label !== undefined) return table + (label && `${this.paint("dim", label)}\n`);
    const { shown } = this.render(text, true);
    this.line = undefined;
    return table + shown + lineBreak;
  }

  /** Shows as much of an unfinished line as is certain, and holds the rest. */
  private continueLine(text: string): string {
    this.pending = text;
    const couldBeBlockMark = text.length < LONGEST_BLOCK_MARK && COULD_BE_A_BLOCK_MARK.test(text);
    if (!this.line && (couldBeBlockMark || this.isRow(text) || this.isFence(text))) return "";
    const table = this.endTable();
    const { shown, rest } = this.render(text, false);
    this.pending = rest;
    return table + shown;
  }

  private render(text: string, isWhole: boolean): { shown: string; rest: string } {
    if (this.line) return this.line.render(text, isWhole);
    const { margin, content, line } = this.readStart(text);
    this.line = line;
    const { shown, rest } = line.render(content, isWhole);
    return { shown: margin + shown, rest };
  }

  /** Takes the marks of quotes, lists and headings off a line, and chooses how its content is shown. */
  private readStart(text: string) {
    const { paint, renderPiece } = this;
    const code = { render: (content: string) => ({ shown: paint("cyan", content), rest: "" }) };
    if (text.trim()) this.isInList = LIST_ITEM.test(text) || (this.isInList && /^\s/.test(text));
    if (this.fence) return { margin: "", content: text, line: code };

    const [marks = "", indent = "", sign = ""] = LINE_START.exec(text) ?? [];
    if (!marks.trim()) {
      const isIndentedCode = !this.isInList && text.startsWith("    ");
      return { margin: "", content: text, line: isIndentedCode ? code : new Spans(paint, renderPiece) };
    }
    const isHeading = sign.startsWith("#");
    const quotes = indent.replaceAll("\t", "  ").replace(/> ?/g, `${paint("dim", "│")} `);
    const bullet = sign && !isHeading ? "• " : "";
    const line = new Spans(paint, renderPiece, isHeading ? "bold" : undefined);
    return { margin: quotes + bullet, content: text.slice(marks.length), line };
  }

  private isRow(text: string): boolean {
    const rowStart = this.isInList ? /^ *\|/ : /^ {0,3}\|/;
    return !this.fence && rowStart.test(text) && this.table.length + text.length < LONGEST_TABLE;
  }

  private isFence(text: string): boolean {
    const [, container = "", fence, label = ""] = FENCE.exec(text) ?? [];
    if (!this.fence) return fence !== undefined;
    const isAlone = !label.trim() && !/[^> ]/.test(container);
    return isAlone && Boolean(fence?.startsWith(this.fence));
  }

  /** Opens or closes a block of code, if the line is a fence. A closing one has an empty label. */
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

  private endTable(): string {
    const { table } = this;
    if (!table) return "";
    this.table = "";
    return renderTable(table, this.columns(), this.paint, this.renderPiece) ?? this.renderPiece(table);
  }

  /** For text that is whole and has no blocks, such as a cell. */
  private readonly renderPiece = (text: string): string => {
    const lines = text.split("\n").map((line) => new Spans(this.paint, this.renderPiece).render(line, true).shown);
    return lines.join("\n");
  };
}
