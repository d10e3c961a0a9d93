import { readLink } from "./blocks.js";
import { MAX_SPAN_LENGTH, roleOf } from "./marks.js";
import { type Piece, type TextStyle, textOf } from "./pieces.js";

/** Matches the start of a path, a pattern or a URL, in which a backslash is not an escape. */
const LITERAL = /^\W*[A-Za-z]:$|^[("]?(\.\.?|~|%\w+%)$|\\[\w.]|:\/\/|^\^/;
/** A backslash escapes only these characters. Before any other, it is more often LaTeX or a pattern. */
const ESCAPED_MARK = /^\\[*_`|]/;
const COULD_BE_A_LINK = /^(!|!?\[[^\]]*(\](\(.*)?)?|<(h(t(t(p[^\s>]*)?)?)?)?)$/;
const ADDRESS_WITH_PARENTHESES = /^!?\[[^\]]*\]\([^\s)]*\([^\s)]*\)[^\s)]*$/;
const MARKS = /`+|\*+|_+|\\|!?\[|!$|</g;
const MAX_WORD_LENGTH = 100;
const STYLES_OF_MARK: Record<string, TextStyle[]> = {
  "***": ["bold", "italic"],
  "**": ["bold"],
  "*": ["italic"],
  _: ["italic"],
};

/** What to show for the `length` characters at a marker. It is "unknown" until more text has arrived. */
type MarkResult = { shown: Piece[]; length: number } | "text" | "unknown";

/** Parses the emphasis, code, links and escapes of one line. */
export class Spans {
  /** The markers of the spans that are open, outermost first. */
  private open: string[] = [];
  /** The text that has been shown since the last blank. */
  private word = "";
  /** The parser is between LaTeX's `\(` and `\)`, or `\[` and `\]`. */
  private isInMaths = false;

  constructor(private readonly outerStyles: TextStyle[] = []) {}

  /** Parses as much as is certain. `rest` starts at a marker whose meaning depends on text that has not arrived. */
  take(text: string, isWhole: boolean): { shown: Piece[]; rest: string } {
    const shown: Piece[] = [];
    let position = 0;
    for (const { 0: mark, index } of text.matchAll(MARKS)) {
      if (index < position) continue;
      shown.push(...this.show(text.slice(position, index)));
      position = index;
      const result = this.read(mark, text.slice(index, index + mark.length + MAX_SPAN_LENGTH), isWhole);
      if (result === "unknown") return { shown, rest: text.slice(index) };
      if (result === "text") continue;
      shown.push(...result.shown);
      position += result.length;
    }
    shown.push(...this.show(text.slice(position)));
    return { shown, rest: "" };
  }

  /** Decides what a marker means. `text` starts with `mark`. */
  private read(mark: string, text: string, isWhole: boolean): MarkResult {
    if (/^[`*_]/.test(mark)) return this.readRun(mark, text.slice(mark.length), isWhole);
    const isInCode = this.open.at(-1)?.startsWith("`");
    if (isInCode) return "text";
    return mark === "\\" ? this.readEscape(text, isWhole) : this.readLink(text.slice(0, MAX_SPAN_LENGTH), isWhole);
  }

  private readRun(run: string, after: string, isWhole: boolean): MarkResult {
    const role = roleOf(run, { word: this.word, after, open: this.open }, isWhole);
    if (role === "text" || role === "unknown") return role;
    const isClosedBy = (mark: string) => mark === run || (run === "***" && mark[0] === "*");
    if (role === "opens") this.open.push(run);
    else this.open = this.open.filter((mark) => !isClosedBy(mark));
    return { shown: [], length: run.length };
  }

  private readEscape(text: string, isWhole: boolean): MarkResult {
    if (!isWhole && text === "\\") return "unknown";
    if (/^\\[()[\]]/.test(text)) this.isInMaths = "([".includes(text.charAt(1));
    if (this.isInMaths || LITERAL.test(this.word)) return "text";
    return ESCAPED_MARK.test(text) ? { shown: this.styled(text.charAt(1)), length: 2 } : "text";
  }

  private readLink(text: string, isWhole: boolean): MarkResult {
    // A bracket right after a word is code, as in `items[0](x)`, and not a link.
    if (text[0] === "[" && /[\w\]]$/.test(this.word)) return "text";
    const mayLackItsEnd = !isWhole && ADDRESS_WITH_PARENTHESES.test(text);
    const found = !mayLackItsEnd && readLink(text, (label) => readInline(label, this.styles));
    if (found) return { shown: [found.link], length: found.length };
    const mayGrow = !isWhole && text.length < MAX_SPAN_LENGTH;
    return mayGrow && COULD_BE_A_LINK.test(text) ? "unknown" : "text";
  }

  private show(text: string): Piece[] {
    this.word = (this.word + text).slice(-MAX_WORD_LENGTH).replace(/^.*\s/s, "");
    return this.styled(text);
  }

  private styled(text: string): Piece[] {
    return textOf(text, ...this.styles);
  }

  private get styles(): TextStyle[] {
    return [...this.open.flatMap((mark): TextStyle[] => STYLES_OF_MARK[mark] ?? ["code"]), ...this.outerStyles];
  }
}

/** Parses complete text that has no blocks, such as a table cell. */
export const readInline = (text: string, styles?: TextStyle[]): Piece[] =>
  text.split(/(\n)/).flatMap((line) => new Spans(styles).take(line, true).shown);
