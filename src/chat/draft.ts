import { LIMITS } from "../system/limits.js";
import { abridge, isAbridged } from "../system/text/abridge.js";
import { fairShare } from "../system/text/fair-share.js";
import type { Context, TurnOptions } from "./context.js";
import type { Attachment } from "./conversation.js";
import { type DataBlock, type Message, markAsData } from "./message.js";
import { NO_USAGE } from "./usage.js";

const MIN_BYTES_EACH = 256;
const MIN_REPLY_TOKENS = 100;

/** A turn in progress. The conversation sees none of it until `commit`, so a cancel needs no undo. */
export class Draft {
  readonly attachments: Attachment[];
  readonly history: Message[][];
  readonly droppedTurns: Message[][] = [];
  /** The replies and tool results of this turn so far. */
  readonly steps: Message[] = [];
  usage = NO_USAGE;
  /** The size in bytes of the smallest request that the server refused as too long, and the server's message. */
  refusedAsTooLong = { size: Infinity, what: "" };
  /** A cap on the reply, set when the remaining credit does not cover the longest possible one. */
  maxTokens?: number;
  /** The last reply was cut short, as by the model's length limit. */
  isCut = false;
  private readonly data: DataBlock[];
  private maxBytesEach: number = LIMITS.output;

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
    const { mask } = this.ctx.session.masker;
    const { pipedInput, instruction } = this.options;
    const maxBytesEach = Math.min(this.maxBytesEach, shareOf(this.data));
    const blocks = this.data.map(({ source, text, cut }) => {
      const fitted = cut ? cut(maxBytesEach) : abridge(mask(text), maxBytesEach);
      return markAsData({ source, text: fitted });
    });
    const parts = [...blocks, pipedInput, this.input, instruction].filter(Boolean);
    const content = parts.join("\n\n");
    const steps = this.steps.map((step) =>
      step.role === "tool" ? { ...step, content: abridge(step.content, this.maxBytesEach) } : step,
    );
    return [{ role: "user", content }, ...steps];
  }

  hasCalled(tool: string): boolean {
    return this.steps.some((step) => step.role === "assistant" && step.calls?.some(({ name }) => name === tool));
  }

  dropOldestTurns(count: number): void {
    for (const turn of this.history.splice(0, count)) this.droppedTurns.push(turn);
  }

  /** Shortens the longest data blocks and tool results by a quarter. Returns false if nothing is left to shorten. */
  shrinkData(): boolean {
    const sizes = [...this.data.map(({ text }) => text), ...this.toolResults].map((text) => Buffer.byteLength(text));
    const longest = Math.min(this.maxBytesEach, Math.max(0, ...sizes));
    if (longest <= MIN_BYTES_EACH) return false;
    this.maxBytesEach = Math.floor(longest * 0.75);
    const cutsToolResult = this.toolResults.some((text) => Buffer.byteLength(text) > this.maxBytesEach);
    this.options.onShrunk?.(this.maxBytesEach, cutsToolResult);
    return true;
  }

  /**
   * Caps the reply at what the credit pays for. Returns false if that has been tried, or would leave no useful reply.
   */
  capReply(affordable: number): boolean {
    const cap = Math.floor(affordable * 0.9);
    if (cap < MIN_REPLY_TOKENS || cap >= (this.maxTokens ?? Infinity)) return false;
    this.maxTokens = cap;
    return true;
  }

  /** Whether `shrinkData` has removed text that will not be sent in a later request. */
  get hasLostText(): boolean {
    const texts = [...this.data.flatMap(({ text, cut }) => (cut ? [] : text)), ...this.toolResults];
    return texts.some((text) => Buffer.byteLength(text) > this.maxBytesEach);
  }

  /** Whether an attachment is too long to be sent whole. */
  get hasCutAttachment(): boolean {
    const maxBytesEach = shareOf(this.data);
    const texts = this.attachments.flatMap(({ data }) => data.map(({ text }) => text));
    return texts.some((text) => isAbridged(text) || Buffer.byteLength(text) > maxBytesEach);
  }

  private get toolResults(): string[] {
    return this.steps.flatMap((step) => (step.role === "tool" ? step.content : []));
  }

  commit(): void {
    this.ctx.conversation.commit(this.messages(), this.droppedTurns, this.attachments);
  }
}

/** Returns the most bytes that any one block may take, so that short blocks stay whole and all fit in the cap. */
function shareOf(data: DataBlock[]): number {
  const sizes = data.map(({ text }) => Buffer.byteLength(text));
  return Math.min(LIMITS.output, Math.floor(fairShare(sizes, LIMITS.output)));
}
