// The parsed form of Markdown, which the terminal and the panel both render. A line break is part of a text piece.

/** `block` is the style of a whole line in a code block. */
export type TextStyle = "bold" | "italic" | "code" | "block" | "faint";

export interface Text {
  kind: "text";
  text: string;
  /** The styles that apply, innermost first. */
  styles: TextStyle[];
}

export interface Link {
  kind: "link";
  /** The label is empty if it would only repeat the address. */
  label: Piece[];
  href: string;
}

export interface Table {
  kind: "table";
  head: Piece[][];
  rows: Piece[][][];
  align: ("left" | "center" | "right" | null)[];
}

export type Piece = Text | Link | Table;

/** Parses complete text that has no blocks, such as a table cell. */
export type ReadInline = (text: string) => Piece[];

export const textOf = (text: string, ...styles: TextStyle[]): Piece[] => (text ? [{ kind: "text", text, styles }] : []);
