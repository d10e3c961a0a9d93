import type { Style } from "../output/screen.js";
import { type Paint, renderLink, renderTable } from "./blocks.js";
import { LONGEST_SPAN, type Mode, roleOf } from "./marks.js";

const COULD_BE_A_BLOCK_MARK =
  /^\s*(?:(?:[-*+>]|\d+\.) +)*(#{0,6}|[+>]|[-*_][-*_ ]*|\d{1,3}\.?|[`~]{1,2}|(```|~~~)[^`]*)$/;
const LINE_START = /^(\s*(?:>(?: +|$))*)(?:(#{1,6}|[-*+]) )?/;
const FENCE = /^\s*((?:(?:[-*+>]|\d+\.) +)*)(`{3,}(?![^`]*`)|~{3,})(.*)/;
/** The start of a path, a pattern or an address, whose backslashes are its own. */
const LITERAL = /^\W*[A-Za-z]:$|^[("]?(\.\.?|~|%\w+%)$|\\[\w.]|:\/\/|^\^/;
const COULD_BE_A_LINK = /^(!|!?\[[^\]]*(\](\(.*)?)?|<(h(t(t(p[^\s>]*)?)?)?)?)$/;
const MARKS = /`+|\*+|_+|\\|!?\[|!$|</g;
const LONGEST_TABLE = 1 << 16;
const LONGEST_WORD = 100;
const SPAN_STYLES: Record<string, Style> = { "`": "cyan", "**": "bold", "*": "italic", _: "italic" };

/**
 * Renders Markdown as it streams and never repaints, which no Markdown library does: they need a whole block.
 * Only tables and links wait to be whole. Text after an opening mark is held until its closing mark, its line's end, or `release`.
 */
export class MarkdownStream {
  private pending = "";
  private atLineStart = true;
  private fence = "";
  private isInList = false;
  private lineStyle: "bold" | "code" | undefined;
  /** Marks of spans that are open, outermost first. */
  private open: string[] = [];
  /** What has been shown since the last blank. */
  private word = "";
  /** Rows that wait for the rest of their table. */
  private table = "";

  /** Without `columns`, the text is a piece of a line, such as a cell, and has no blocks. */
  constructor(
    private readonly paint: Paint,
    private readonly columns?: () => number,
  ) {}

  /** What has been taken in and not yet given out. */
  get held(): string {
    return this.table + this.pending;
  }

  push(text: string): string {
    this.pending += text;
    return this.drain("wait");
  }

  /** Stops waiting for a closing mark. Bold and code are then taken on trust. */
  release(): string {
    return this.drain("guess");
  }

  end(): string {
    return this.drain("end") + this.endTable();
  }

  private drain(mode: Mode): string {
    let out = "";
    while (this.pending) {
      const newline = this.pending.indexOf("\n");
      const line = newline < 0 ? this.pending : this.pending.slice(0, newline);
      const isWhole = newline >= 0 || mode === "end";
      const startsBlock = this.atLineStart && this.columns !== undefined;
      const rowStart = this.isInList ? /^ *\|/ : /^ {0,3}\|/;
      const isRow =
        startsBlock && !this.fence && rowStart.test(line) && this.table.length + line.length < LONGEST_TABLE;
      if (startsBlock && !isWhole && (isRow || (line.length < 80 && COULD_BE_A_BLOCK_MARK.test(line)))) break;
      if (isRow) this.table += `${line}\n`;
      else out += this.endTable();
      const label = startsBlock ? (this.fenceLabel(line) ?? (isWhole ? this.rule(line) : undefined)) : undefined;
      if (isRow || label !== undefined) {
        if (label) out += `${this.paint("dim", label)}\n`;
        this.pending = this.pending.slice(line.length + 1);
        continue;
      }
      const start = startsBlock ? this.startLine(line) : { shown: "", rest: line };
      const { shown, rest } = this.inline(start.rest, isWhole ? "end" : mode);
      out += start.shown + shown;
      if (newline < 0) {
        this.pending = rest;
        break;
      }
      out += "\n";
      this.pending = this.pending.slice(newline + 1);
      [this.atLineStart, this.lineStyle, this.open, this.word] = [true, undefined, [], ""];
    }
    return out;
  }

  /** Defined for a line that opens or closes a block of code. */
  private fenceLabel(line: string): string | undefined {
    const [, container = "", fence, label = ""] = FENCE.exec(line) ?? [];
    if (!fence?.startsWith(this.fence) || (this.fence && (label.trim() || /[^> ]/.test(container)))) return undefined;
    this.fence = this.fence ? "" : fence;
    return this.fence && (label.trim() || "─");
  }

  private rule(line: string): string | undefined {
    return !this.fence && /^ {0,3}([-*_])( *\1){2,} *$/.test(line) ? "───" : undefined;
  }

  private endTable(): string {
    const { table } = this;
    if (!table) return "";
    this.table = "";
    return renderTable(table, this.columns?.() ?? Infinity, this.paint, this.renderPiece) ?? this.renderPiece(table);
  }

  private readonly renderPiece = (text: string): string => {
    const piece = new MarkdownStream(this.paint);
    piece.pending = text;
    return piece.end();
  };

  private startLine(line: string): { shown: string; rest: string } {
    this.atLineStart = false;
    const [mark = "", margin = "", sign = ""] = (!this.fence && LINE_START.exec(line)) || [];
    if (line.trim()) this.isInList = /^\s*([-*+]|\d+\.) /.test(line) || (this.isInList && /^\s/.test(line));
    const isMarked = mark.trim() !== "";
    if (sign[0] === "#") this.lineStyle = "bold";
    else if (this.fence || (!isMarked && !this.isInList && line.startsWith("    "))) this.lineStyle = "code";
    if (!isMarked) return { shown: "", rest: line };
    const shown = margin.replaceAll("\t", "  ").replace(/> ?/g, `${this.paint("dim", "│")} `);
    return { shown: sign && !this.lineStyle ? `${shown}• ` : shown, rest: line.slice(mark.length) };
  }

  private inline(text: string, mode: Mode): { shown: string; rest: string } {
    if (this.lineStyle === "code") return { shown: this.paint("cyan", text), rest: "" };
    let shown = "";
    let at = 0;
    const show = (end: number) => {
      this.word = (this.word + text.slice(at, end)).slice(-LONGEST_WORD).replace(/^.*\s/s, "");
      shown += this.styled(text.slice(at, end));
      at = end;
    };
    for (const { 0: run, index } of text.matchAll(MARKS)) {
      if (index < at) continue;
      show(index);
      if (!/^[`*_]/.test(run)) {
        const whole = this.escapeOrLink(text.slice(index, index + LONGEST_SPAN), mode);
        if (whole === "unknown") return { shown, rest: text.slice(index) };
        if (whole) [shown, at] = [shown + whole.shown, index + whole.length];
        continue;
      }
      const after = text.slice(index + run.length, index + run.length + LONGEST_SPAN);
      const role = roleOf(run, { word: this.word, after, open: this.open }, mode);
      if (role === "unknown") return { shown, rest: text.slice(index) };
      if (role === "text") continue;
      if (role === "opens") this.open.push(run);
      else this.open = this.open.filter((mark) => !(run === mark || (run === "***" && mark[0] === "*")));
      at = index + run.length;
    }
    show(text.length);
    return { shown, rest: "" };
  }

  private escapeOrLink(text: string, mode: Mode): { shown: string; length: number } | "unknown" | undefined {
    if (this.open.at(-1)?.startsWith("`")) return undefined;
    if (/^\\{1,2}$/.test(text) && mode !== "end") return "unknown";
    if (text[0] === "\\" && LITERAL.test(this.word)) return undefined;
    if (!this.word && /^\\\\\w/.test(text)) return { shown: this.styled("\\\\"), length: 2 };
    if (text[0] === "\\")
      return /^.[!-/:-@[-`{-~]/.test(text) ? { shown: this.styled(text.charAt(1)), length: 2 } : undefined;
    // `items[0](x)` is code, and a parenthesis that is still open belongs to the address.
    if (text[0] === "[" && /[\w\]]$/.test(this.word)) return undefined;
    const isOpen = mode !== "end" && /^!?\[[^\]]*\]\([^\s)]*\([^\s)]*\)[^\s)]*$/.test(text);
    const link = isOpen ? undefined : renderLink(text, this.paint, (label) => this.styled(this.renderPiece(label)));
    return link ?? (mode !== "end" && text.length < LONGEST_SPAN && COULD_BE_A_LINK.test(text) ? "unknown" : undefined);
  }

  private styled(text: string): string {
    const styles = this.open.flatMap((mark): Style[] =>
      mark === "***" ? ["bold", "italic"] : [SPAN_STYLES[mark] ?? "cyan"],
    );
    if (this.lineStyle === "bold") styles.push("bold");
    return styles.reduce((inner, style) => this.paint(style, inner), text);
  }
}
