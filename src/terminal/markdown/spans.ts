import type { Style } from "../output/screen.js";
import { type Paint, type Render, renderLink } from "./blocks.js";
import { LONGEST_SPAN, roleOf } from "./marks.js";

/** The start of a path, a pattern or an address, whose backslashes are its own. */
const LITERAL = /^\W*[A-Za-z]:$|^[("]?(\.\.?|~|%\w+%)$|\\[\w.]|:\/\/|^\^/;
const ESCAPED_PUNCTUATION = /^\\[!-/:-@[-`{-~]/;
const COULD_BE_A_LINK = /^(!|!?\[[^\]]*(\](\(.*)?)?|<(h(t(t(p[^\s>]*)?)?)?)?)$/;
const ADDRESS_WITH_PARENTHESES = /^!?\[[^\]]*\]\([^\s)]*\([^\s)]*\)[^\s)]*$/;
const MARKS = /`+|\*+|_+|\\|!?\[|!$|</g;
const LONGEST_WORD = 100;
const STYLES: Record<string, Style[]> = { "***": ["bold", "italic"], "**": ["bold"], "*": ["italic"], _: ["italic"] };

/** What to show for the `length` characters at a mark. "unknown" until more has come. */
type Reading = { shown: string; length: number } | "text" | "unknown";

/** The spans, links and escapes of one line. */
export class Spans {
  /** Marks of spans that are open, outermost first. */
  private open: string[] = [];
  /** What has been shown since the last blank. */
  private word = "";

  constructor(
    private readonly paint: Paint,
    private readonly renderLabel: Render,
    private readonly lineStyle?: Style,
  ) {}

  /** `rest` starts at a mark whose meaning depends on what is still to come. */
  render(text: string, isWhole: boolean): { shown: string; rest: string } {
    let shown = "";
    let at = 0;
    for (const { 0: mark, index } of text.matchAll(MARKS)) {
      if (index < at) continue;
      shown += this.show(text.slice(at, index));
      at = index;
      const reading = this.read(mark, text.slice(index, index + mark.length + LONGEST_SPAN), isWhole);
      if (reading === "unknown") return { shown, rest: text.slice(index) };
      if (reading === "text") continue;
      shown += reading.shown;
      at += reading.length;
    }
    return { shown: shown + this.show(text.slice(at)), rest: "" };
  }

  /** `text` starts with `mark`. */
  private read(mark: string, text: string, isWhole: boolean): Reading {
    if (/^[`*_]/.test(mark)) return this.readRun(mark, text.slice(mark.length), isWhole);
    const isInCode = this.open.at(-1)?.startsWith("`");
    if (isInCode) return "text";
    return mark === "\\" ? this.readEscape(text, isWhole) : this.readLink(text.slice(0, LONGEST_SPAN), isWhole);
  }

  private readRun(run: string, after: string, isWhole: boolean): Reading {
    const role = roleOf(run, { word: this.word, after, open: this.open }, isWhole);
    if (role === "text" || role === "unknown") return role;
    const isClosedBy = (mark: string) => mark === run || (run === "***" && mark[0] === "*");
    if (role === "opens") this.open.push(run);
    else this.open = this.open.filter((mark) => !isClosedBy(mark));
    return { shown: "", length: run.length };
  }

  private readEscape(text: string, isWhole: boolean): Reading {
    if (!isWhole && /^\\{1,2}$/.test(text)) return "unknown";
    if (LITERAL.test(this.word)) return "text";
    const isNetworkPath = !this.word && /^\\\\\w/.test(text);
    if (isNetworkPath) return { shown: this.styled("\\\\"), length: 2 };
    return ESCAPED_PUNCTUATION.test(text) ? { shown: this.styled(text.charAt(1)), length: 2 } : "text";
  }

  private readLink(text: string, isWhole: boolean): Reading {
    // `items[0](x)` is code.
    if (text[0] === "[" && /[\w\]]$/.test(this.word)) return "text";
    const mayLackItsEnd = !isWhole && ADDRESS_WITH_PARENTHESES.test(text);
    const link = !mayLackItsEnd && renderLink(text, this.paint, (label) => this.styled(this.renderLabel(label)));
    if (link) return link;
    const mayGrow = !isWhole && text.length < LONGEST_SPAN;
    return mayGrow && COULD_BE_A_LINK.test(text) ? "unknown" : "text";
  }

  private show(text: string): string {
    this.word = (this.word + text).slice(-LONGEST_WORD).replace(/^.*\s/s, "");
    return this.styled(text);
  }

  private styled(text: string): string {
    const styles = this.open.flatMap((mark): Style[] => STYLES[mark] ?? ["cyan"]);
    if (this.lineStyle) styles.push(this.lineStyle);
    return styles.reduce((inner, style) => this.paint(style, inner), text);
  }
}
