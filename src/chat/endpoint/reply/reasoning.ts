// Finds the reasoning that a server has left in the text of a reply.

/** Most families name their tag after thinking, as in <think>, <thought> and <seed:think>. */
const NAME = String.raw`(?:\w+[:_])?(?:think|thinking|thought|reasoning)`;
const TAGS: Record<string, [opening: string, closing: string]> = {
  most: [`<${NAME}>`, `</${NAME}>`],
  Magistral: [String.raw`\[THINK\]`, String.raw`\[/THINK\]`],
  Kimi: ["◁think▷", "◁/think▷"],
  "Command, OpenThinker": [String.raw`<\|(?:START|begin_of)_${NAME}\|>`, String.raw`<\|(?:END|end_of)_${NAME}\|>`],
  Gemma: [String.raw`<\|channel>thought`, String.raw`<channel\|>`],
  "gpt-oss": [String.raw`<\|channel\|>analysis<\|message\|>`, String.raw`<\|channel\|>final<\|message\|>`],
};
const anyOf = (side: 0 | 1) =>
  Object.values(TAGS)
    .map((tags) => tags[side])
    .join("|");

const OPENS_REPLY = new RegExp(`^(?:${anyOf(0)})`, "i");
const CLOSING = new RegExp(anyOf(1), "i");
/** The end of a chunk that may be the start of a tag. */
const UNFINISHED_TAG = /[<[◁]\S{0,40}$/;
/**
 * A tag in a fenced block, or by itself in quotes, is one that the answer speaks of. A wider rule would let a stray
 * quote in the reasoning hide its end.
 */
const QUOTED = String.raw`^ *\x60{3}.*?^ *\x60{3}|(?<![^\s(])(?<quote>[\x60"'])(?:${anyOf(1)})\k<quote>`;
const TAG_OR_QUOTED = new RegExp(`${QUOTED}|(?<opening>${anyOf(0)})|(?<closing>${anyOf(1)})`, "gims");

/** Separates a leading block of reasoning from the reply as it streams, wherever the chunks split its tags. */
export class ReasoningSplitter {
  private phase: "start" | "reasoning" | "reply" = "start";
  private buffered = "";
  private hasOpened = false;

  /** With `startsInReasoning`, the model's template is taken to have opened the block. */
  constructor(
    private readonly pass: (type: "reasoning" | "reply", text: string) => void,
    private readonly startsInReasoning = false,
  ) {}

  /** Whether all the text so far has been taken for reasoning, although no tag has said so. */
  get isUntagged(): boolean {
    return this.phase === "reasoning" && !this.hasOpened;
  }

  /** Whether the reply has opened a block of reasoning with a tag, and has not closed it. */
  get isUnclosed(): boolean {
    return this.phase === "reasoning" && this.hasOpened;
  }

  push(chunk: string): void {
    const text = this.buffered + chunk;
    this.buffered = "";
    if (this.phase === "start") this.start(text.trimStart());
    else if (this.phase === "reasoning") this.reason(text);
    else this.pass("reply", text);
  }

  flush(): void {
    this.pass(this.phase === "reasoning" ? "reasoning" : "reply", this.buffered);
    this.buffered = "";
  }

  private start(text: string): void {
    const [opening] = OPENS_REPLY.exec(text) ?? [];
    const mayStillOpen = !opening && (text === "" || UNFINISHED_TAG.exec(text)?.index === 0);
    if (mayStillOpen) {
      this.buffered = text;
      return;
    }
    this.hasOpened = opening !== undefined;
    this.phase = this.hasOpened || this.startsInReasoning ? "reasoning" : "reply";
    this.push(text.slice(opening?.length));
  }

  private reason(text: string): void {
    const closing = CLOSING.exec(text);
    const end = (closing ?? UNFINISHED_TAG.exec(text))?.index ?? text.length;
    this.pass("reasoning", text.slice(0, end));
    if (!closing) {
      this.buffered = text.slice(end);
      return;
    }
    this.phase = "reply";
    this.push(text.slice(end + closing[0].length));
  }
}

/**
 * Removes the reasoning that only a whole reply shows to be such: a later block, or all that precedes a closing tag
 * whose opening one the server's template wrote.
 */
export function withoutReasoning(text: string): { answer: string; wasUnopened: boolean } {
  let answer = "";
  let from = 0;
  let openedAt: number | undefined;
  let wasUnopened = false;
  for (const { 0: tag, index, groups } of text.matchAll(TAG_OR_QUOTED)) {
    if (groups?.opening) openedAt ??= index;
    if (!groups?.closing) continue;
    wasUnopened ||= openedAt === undefined;
    answer = openedAt === undefined ? "" : answer + text.slice(from, openedAt);
    from = index + tag.length;
    openedAt = undefined;
  }
  return { answer: (answer + text.slice(from)).trimStart(), wasUnopened };
}
