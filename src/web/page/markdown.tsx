import { type ComponentChild, h } from "preact";
import { useMemo } from "preact/hooks";
import { type Link, type Piece, type Table, type Text, type TextStyle, textOf } from "../../markdown/pieces.js";
import { piecesOf } from "../../markdown/reader.js";

const TAGS: Record<TextStyle, string> = { bold: "strong", italic: "em", code: "code", block: "code", faint: "small" };
/** Matches printable ASCII, except double quotes, parentheses and angle brackets. */
const IN_ADDRESS = "[!#-'*-;=?-~]";
const IN_PARENTHESES = `\\(${IN_ADDRESS}*\\)`;
/** Matches a URL without the punctuation that follows it. */
const ADDRESS = new RegExp(`(https?://(?:${IN_ADDRESS}|${IN_PARENTHESES})*(?:[\\w/=]|${IN_PARENTHESES}))`);

/**
 * Renders Markdown with the terminal's parser, so both show the same. It builds elements, so text never becomes markup.
 */
export function Markdown({ text }: { text: string }) {
  const content = useMemo(() => withWholeBlocks(linesOf(piecesOf(text))).map(lineOf), [text]);
  return <div class="markdown">{content}</div>;
}

/** Groups pieces into lines. A table counts as a line of its own. */
function linesOf(pieces: Piece[]): Piece[][] {
  const lines: Piece[][] = [];
  let line: Piece[] = [];
  for (const piece of pieces) {
    const isBreak = piece.kind === "text" && piece.text === "\n";
    if (!isBreak) append(line, piece);
    if (isBreak || piece.kind === "table") {
      lines.push(line);
      line = [];
    }
  }
  return line.length > 0 ? [...lines, line] : lines;
}

const isCode = ([first]: Piece[]) => first?.kind === "text" && first.styles.includes("block");

/** Joins the lines of each code block, and the blank ones between them, so that it shows and is copied as one. */
function withWholeBlocks(lines: Piece[][]): Piece[][] {
  const joined: Piece[][] = [];
  for (const line of lines) {
    const previous = isCode(line) ? joined.findLastIndex(({ length }) => length > 0) : -1;
    const block = joined[previous];
    if (block && isCode(block)) {
      const blankLines = joined.splice(previous + 1);
      const lineBreaks = textOf("\n".repeat(blankLines.length + 1), "block");
      for (const piece of [...lineBreaks, ...line]) append(block, piece);
    } else joined.push(line);
  }
  return joined;
}

/** Joins neighbouring text, because the parser splits it at each possible marker, even inside a URL. */
function append(line: Piece[], piece: Piece): void {
  const last = line.at(-1);
  const hasSameStyles = last?.kind === "text" && piece.kind === "text" && last.styles.join() === piece.styles.join();
  if (hasSameStyles) last.text += piece.text;
  else line.push(piece);
}

function lineOf(pieces: Piece[]): ComponentChild {
  const texts = pieces.filter((piece) => piece.kind === "text");
  const start = texts.map(({ text }) => text).join("");
  // An empty element would be left out when the text is copied.
  if (pieces.length === 0)
    return (
      <div class="blank">
        <br />
      </div>
    );
  if (isCode(pieces)) return <div class="block">{nodesOf(pieces)}</div>;
  return <div class={/^\s*(•|\d+\.) /.test(start) ? "item" : undefined}>{nodesOf(pieces)}</div>;
}

const nodesOf = (pieces: Piece[], isLabel = false): ComponentChild[] =>
  pieces.map((piece) => {
    if (piece.kind === "table") return tableOf(piece);
    return piece.kind === "link" ? linkOf(piece) : styled(piece, isLabel);
  });

function styled({ text, styles }: Text, isLabel: boolean): ComponentChild {
  const isLiteral = isLabel || styles.includes("code") || styles.includes("block");
  const parts = isLiteral ? text : text.split(ADDRESS).map((part, index) => (index % 2 ? anchor(part, part) : part));
  return styles.reduce<ComponentChild>((inner, style) => h(TAGS[style], null, inner), parts);
}

// An image is shown as a link, because fetching it would send its host whatever the model put in the URL.
function linkOf({ label, href }: Link): ComponentChild {
  const isWeb = /^https?:\/\//i.test(href);
  if (label.length === 0) return isWeb ? anchor(href, href) : href;
  const shown = nodesOf(label, true);
  return [isWeb ? anchor(href, shown) : shown, " ", h("small", null, `(${href})`)];
}

const anchor = (href: string, label: ComponentChild) => (
  <a href={href} target="_blank" rel="noopener noreferrer">
    {label}
  </a>
);

function tableOf({ head, rows, align }: Table): ComponentChild {
  const row = (cells: Piece[][], tag: string) => (
    <tr>{cells.map((cell, index) => h(tag, { class: align[index] ?? undefined }, nodesOf(cell)))}</tr>
  );
  const body = rows.map((cells) => row(cells, "td"));
  // The table can take the focus, so that it can be scrolled sideways with the keyboard.
  return h("table", { tabIndex: 0 }, <thead>{row(head, "th")}</thead>, <tbody>{body}</tbody>);
}
