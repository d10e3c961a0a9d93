// Markdown as the terminal and the panel both read it. A line break is part of a text.

/** `block` is a whole line of code. */
export type TextStyle = "bold" | "italic" | "code" | "block" | "faint";

export interface Text {
  kind: "text";
  text: string;
  /** Innermost first. */
  styles: TextStyle[];
}

export interface Link {
  kind: "link";
  /** Empty if it would only repeat the address. */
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

/** Reads text that is whole and has no blocks, such as a cell. */
export type ReadInline = (text: string) => Piece[];

export const textOf = (text: string, ...styles: TextStyle[]): Piece[] => (text ? [{ kind: "text", text, styles }] : []);
