import type { Style } from "./screen.js";

type Paint = (style: Style, text: string) => string;

const COULD_BE_A_BLOCK_MARK = /^\s*(#{0,6}|[-*+]|[`~]{1,2}|(```|~~~)[^\s]{0,20})$/;
const LONGEST_SPAN = 400;
const SPAN_STYLES: Record<string, Style> = { "`": "cyan", "**": "bold", "*": "italic", _: "italic" };

/**
 * Renders Markdown as it streams and never repaints, which no Markdown library does: they need a whole block.
 * Text after an opening mark is held until its closing mark, its line's end, or `release`.
 */
export class MarkdownStream {
  private pending = "";
  private atLineStart = true;
  private fence = "";
  private lineStyle: Style | "code" | undefined;
  /** Marks of spans that are open, outermost first. */
  private open: string[] = [];
  private previous = " ";

  constructor(private readonly paint: Paint) {}

  get isHolding(): boolean {
    return this.pending !== "";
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
    return this.drain("end");
  }

  private drain(mode: "wait" | "guess" | "end"): string {
    let out = "";
    while (this.pending) {
      const newline = this.pending.indexOf("\n");
      const line = newline < 0 ? this.pending : this.pending.slice(0, newline);
      const isWhole = newline >= 0 || mode === "end";
      if (this.atLineStart && !isWhole && line.length < 80 && COULD_BE_A_BLOCK_MARK.test(line)) break;
      const start = this.atLineStart ? this.startLine(line) : { shown: "", rest: line };
      const { shown, rest } = this.inline(start.rest, isWhole ? "end" : mode);
      out += start.shown + shown;
      if (newline < 0) {
        this.pending = rest;
        break;
      }
      out += "\n";
      this.pending = this.pending.slice(newline + 1);
      [this.atLineStart, this.lineStyle, this.open, this.previous] = [true, undefined, [], " "];
    }
    return out;
  }

  private startLine(line: string): { shown: string; rest: string } {
    this.atLineStart = false;
    const fence = /^\s*(`{3,}(?![^`]*`)|~{3,})/.exec(line)?.[1];
    if (fence?.startsWith(this.fence)) {
      this.fence = this.fence ? "" : fence;
      this.lineStyle = "dim";
    } else if (this.fence) this.lineStyle = "code";
    if (this.lineStyle) return { shown: "", rest: line };

    const [mark = "", indent = "", heading] = /^(\s*)(?:(#{1,6})|[-*+]) /.exec(line) ?? [];
    if (heading) this.lineStyle = "bold";
    else if (!mark && /^ {4}(?!\s*\d+\. )/.test(line)) this.lineStyle = "code";
    return { shown: mark && !heading ? `${indent}• ` : "", rest: line.slice(mark.length) };
  }

  private inline(text: string, mode: "wait" | "guess" | "end"): { shown: string; rest: string } {
    if (this.lineStyle === "code") return { shown: this.paint("cyan", text), rest: "" };
    if (this.lineStyle === "dim") return { shown: this.paint("dim", text), rest: "" };
    let shown = "";
    let at = 0;
    const show = (end: number) => {
      if (end > at) this.previous = text.charAt(end - 1);
      shown += this.styled(text.slice(at, end));
      at = end;
    };
    for (const { 0: run, index } of text.matchAll(/`+|\*+|_+/g)) {
      show(index);
      const after = text.slice(index + run.length, index + run.length + LONGEST_SPAN);
      const role = after === "" && mode !== "end" && run.length < 4 ? "unknown" : this.roleOf(run, after, mode);
      if (role === "unknown") return { shown, rest: text.slice(index) };
      if (role === "text") continue;
      if (role === "opens") this.open.push(run);
      else this.open = this.open.filter((mark) => !(run === mark || (run === "***" && mark[0] === "*")));
      at = index + run.length;
    }
    show(text.length);
    return { shown, rest: "" };
  }

  /** A mark is text unless it pairs up, so that `2 * 3`, `*.ts` and snake_case lose nothing. */
  private roleOf(run: string, after: string, mode: string): "opens" | "closes" | "text" | "unknown" {
    const innermost = this.open.at(-1) ?? "";
    if (innermost.startsWith("`")) return run === innermost ? "closes" : "text";
    const isCode = run.startsWith("`");
    const closes = this.open.includes(run) || (run === "***" && innermost.startsWith("*"));
    if (closes && /\S/.test(this.previous) && !(run[0] === "_" && /^\w/.test(after))) return "closes";
    if (run.length > 3 || run === "__" || this.open.includes(run) || this.previous === "\\") return "text";
    if (!isCode && (/[\w/.]/.test(this.previous) || /^[\s./]/.test(after))) return "text";

    const mark = `\\${run[0]}`;
    const closer = isCode ? `(?<!\`)${run}(?!\`)` : `(?<![\\s${mark}/])(${mark}{${run.length}}|\\*{3})(?![\\w${mark}])`;
    if (new RegExp(closer).test(mode === "end" ? after : after.replace(/[`*_]+$/, ""))) return "opens";
    if (mode === "wait" && after.length < LONGEST_SPAN) return "unknown";
    return mode !== "end" && (isCode || run.startsWith("**")) ? "opens" : "text";
  }

  private styled(text: string): string {
    const styles = this.open.flatMap((mark): Style[] =>
      mark === "***" ? ["bold", "italic"] : [SPAN_STYLES[mark] ?? "cyan"],
    );
    if (this.lineStyle === "bold") styles.push("bold");
    return styles.reduce((inner, style) => this.paint(style, inner), text);
  }
}
