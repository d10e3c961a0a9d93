import { Lexer, type MarkedToken, type Token } from "marked";
import { type ComponentChild, h } from "preact";
import { useMemo } from "preact/hooks";

/** The lexer's time grows faster than some texts do. */
const LONGEST_PARSED = 20_000;
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', "#39": "'", nbsp: "\u00a0" };

/** Builds elements from tokens, so no text ever becomes markup. */
export function Markdown({ text }: { text: string }) {
  const content = useMemo(() => (text.length > LONGEST_PARSED ? <pre>{text}</pre> : nodesOf(Lexer.lex(text))), [text]);
  return <div class="markdown">{content}</div>;
}

const nodesOf = (tokens: Token[] = []): ComponentChild[] => tokens.map((token) => nodeOf(token as MarkedToken));

function nodeOf(token: MarkedToken): ComponentChild {
  switch (token.type) {
    case "paragraph":
      return <p>{nodesOf(token.tokens)}</p>;
    case "heading":
      return <h4>{nodesOf(token.tokens)}</h4>;
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, nodesOf(token.tokens));
    case "br":
    case "hr":
      return h(token.type, null);
    case "code":
      return <pre>{token.text}</pre>;
    case "codespan":
      return <code>{token.text}</code>;
    case "list": {
      const items = token.items.map(({ tokens }) => h("li", null, nodesOf(tokens)));
      return token.ordered ? <ol start={token.start || 1}>{items}</ol> : <ul>{items}</ul>;
    }
    case "table": {
      const row = (cells: typeof token.header, tag: string) =>
        h(
          "tr",
          null,
          cells.map(({ tokens }) => h(tag, null, nodesOf(tokens))),
        );
      return h(
        "table",
        // It scrolls sideways, also by keyboard.
        { tabIndex: 0 },
        h("thead", null, row(token.header, "th")),
        h(
          "tbody",
          null,
          token.rows.map((cells) => row(cells, "td")),
        ),
      );
    }
    // An image is only a link: fetching it would tell its host what the model put in the address.
    case "image":
    case "link": {
      const label = token.type === "link" ? nodesOf(token.tokens) : token.text || token.href;
      if (!/^https?:\/\//i.test(token.href)) return label;
      return (
        <a href={token.href} title={token.href} target="_blank" rel="noopener noreferrer">
          {label}
        </a>
      );
    }
    case "text":
      return token.tokens
        ? nodesOf(token.tokens)
        : token.text.replace(/&(#39|\w+);/g, (entity, name) =>
            Object.hasOwn(ENTITIES, name) ? (ENTITIES[name] as string) : entity,
          );
    case "escape":
      return token.text;
    case "space":
    case "def":
      return null;
    default:
      return token.raw;
  }
}
