import { LIMITS } from "../system/limits.js";
import { abridge, isAbridged } from "../system/text/abridge.js";
import type { Context, TurnOptions } from "./context.js";
import type { Attachment } from "./conversation.js";
import { type Data, type Message, markAsData } from "./message.js";
import { NO_USAGE } from "./usage.js";

const SMALLEST_SHARE = 256;
const SHORTEST_REPLY_TOKENS = 100;

/** A turn in progress. The conversation sees none of it until `commit`, so a cancel needs no undo. */
export class Draft {
  readonly attachments: Attachment[];
  readonly history: Message[][];
  readonly shed: Message[][] = [];
  /** Replies and tool results so far. */
  readonly steps: Message[] = [];
  usage = NO_USAGE;
  /** The smallest request that the server called too long: its bytes, and the server's words. */
  refusal = { size: Infinity, what: "" };
  /** Set when the credit does not cover the longest possible reply. */
  mostTokens?: number;
  private readonly data: Data[];
  private share: number = LIMITS.output;

  constructor(
    private readonly ctx: Context,
    readonly input: string,
    readonly options: TurnOptions,
  ) {
    this.history = [...ctx.conversation.turns];
    this.attachments = [...ctx.conversation.attachments.values()];
    this.data = [...this.attachments.flatMap(({ data }) => data), ...(options.data ?? [])];
  }

  messages(): Message[] {
    const { redact } = this.ctx.session;
    const { pipedInput, instruction } = this.options;
    const share = Math.min(this.share, fairShare(this.data, LIMITS.output));
    const blocks = this.data.map(({ source, text, cut }) => {
      const fitted = cut ? cut(share) : abridge(redact(text), share);
      return markAsData({ source, text: fitted });
    });
    const parts = [...blocks, pipedInput, this.input, instruction].filter(Boolean);
    const content = redact(parts.join("\n\n"));
    const steps = this.steps.map((step) =>
      step.role === "tool" ? { ...step, content: abridge(step.content, this.share) } : step,
    );
    return [{ role: "user", content }, ...steps];
  }

  shedOldest(count: number): void {
    for (const turn of this.history.splice(0, count)) this.shed.push(turn);
  }

  /** Cuts the longest data and tool results by a quarter. False if nothing is left to cut. */
  squeeze(): boolean {
    const sizes = [...this.data.map(({ text }) => text), ...this.toolResults].map((text) => Buffer.byteLength(text));
    const longest = Math.min(this.share, Math.max(0, ...sizes));
    if (longest <= SMALLEST_SHARE) return false;
    this.share = Math.floor(longest * 0.75);
    return true;
  }

  /** False if a cap would not help: one has been tried, or it would leave no useful reply. */
  capReply(affordable: number): boolean {
    const cap = Math.floor(affordable * 0.9);
    if (cap < SHORTEST_REPLY_TOKENS || cap >= (this.mostTokens ?? Infinity)) return false;
    this.mostTokens = cap;
    return true;
  }

  /** Whether squeezing has cost any text that will not be sent later. */
  get hasLostText(): boolean {
    const texts = [...this.data.flatMap(({ text, cut }) => (cut ? [] : text)), ...this.toolResults];
    return texts.some((text) => Buffer.byteLength(text) > this.share);
  }

  /** Whether output that waited for this prompt is not sent whole. */
  get hasCutAttachment(): boolean {
    const share = fairShare(this.data, LIMITS.output);
    const texts = this.attachments.flatMap(({ data }) => data.map(({ text }) => text));
    return texts.some((text) => isAbridged(text) || Buffer.byteLength(text) > share);
  }

  private get toolResults(): string[] {
    return this.steps.flatMap((step) => (step.role === "tool" ? step.content : []));
  }

  commit(): void {
    this.ctx.conversation.commit(this.messages(), this.shed, this.attachments);
  }
}

/** The most that any one piece may take, so that short pieces stay whole and all fit in `total`. */
function fairShare(data: Data[], total: number): number {
  const sizes = data.map(({ text }) => Buffer.byteLength(text)).sort((a, b) => a - b);
  let left = total;
  for (const [index, size] of sizes.entries()) {
    const share = Math.floor(left / (sizes.length - index));
    if (size > share) return share;
    left -= size;
  }
  return total;
}
