import type { Piece, Table, TextStyle } from "../../markdown/pieces.js";
import { MarkdownReader } from "../../markdown/reader.js";
import type { Style } from "./screen.js";
import { widthOf } from "./width.js";

const STYLES: Record<TextStyle, Style> = { bold: "bold", italic: "italic", code: "cyan", block: "cyan", faint: "dim" };
const GAP = "  ";
/** The share of a cell's padding that goes before its text, for each alignment. */
const SHARE_BEFORE = { left: 0, center: 0.5, right: 1 };

/** Styles Markdown as it streams, and never repaints. */
export class MarkdownStream {
  private readonly reader = new MarkdownReader();

  constructor(
    private readonly paint: (style: Style, text: string) => string,
    private readonly columns: () => number,
  ) {}

  /** The text that has been received and not yet returned. */
  get buffered(): string {
    return this.reader.buffered;
  }

  push(text: string): string {
    return this.render(this.reader.push(text));
  }

  /** Returns buffered text early, for a reply that has stalled. */
  release(): string {
    return this.render(this.reader.release());
  }

  end(): string {
    return this.render(this.reader.end());
  }

  private readonly render = (pieces: Piece[]): string => pieces.map((piece) => this.renderPiece(piece)).join("");

  private renderPiece(piece: Piece): string {
    if (piece.kind === "table") return this.renderTable(piece);
    if (piece.kind === "text")
      return piece.styles.reduce((inner, style) => this.paint(STYLES[style], inner), piece.text);
    const { label, href } = piece;
    return label.length > 0 ? `${this.render(label)} ${this.paint("dim", `(${href})`)}` : href;
  }

  /** Renders a table in columns if they fit, and otherwise as a short list for each row. */
  private renderTable(table: Table): string {
    const { paint } = this;
    const head = table.head.map(this.render);
    const body = table.rows.map((row) => row.map(this.render));
    const widths = head.map((title, index) =>
      body.reduce((most, row) => Math.max(most, widthOf(row[index] ?? "")), widthOf(title)),
    );
    const fullWidth = widths.reduce((sum, width) => sum + GAP.length + width);
    if (fullWidth > this.columns() && body.length > 0) {
      const field = (cell: string, index: number) =>
        `${index ? " " : "•"} ${head[index] && `${paint("bold", `${head[index]}:`)} `}${cell}\n`;
      return body.map((row) => row.map(field).join("")).join("");
    }
    const padded = (cell: string, index: number) => {
      const room = Math.max(0, (widths[index] as number) - widthOf(cell));
      const before = Math.floor(room * SHARE_BEFORE[table.align[index] ?? "left"]);
      return " ".repeat(before) + cell + " ".repeat(room - before);
    };
    const rule = widths.map((width) => paint("dim", "─".repeat(width)));
    return [head.map((title) => paint("bold", title)), rule, ...body]
      .map((row) => `${row.map(padded).join(GAP).trimEnd()}\n`)
      .join("");
  }
}

/** Joins the lines of each paragraph, for text that was wrapped to another width. */
export function unwrapped(markdown: string): string {
  const join = (text: string) =>
    text.replace(/(?<=^(?! {4}|[#|]).*\S)\n(?! {4}| *(?:[-*+>|#]|\d+\.) |\|| *$) */gm, " ");
  return markdown
    .split(/(^```[\s\S]*?^```$)/m)
    .map((part, index) => (index % 2 ? part : join(part)))
    .join("");
}
