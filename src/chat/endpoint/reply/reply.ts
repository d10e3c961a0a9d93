import { asAmount, asArray, asObject, asText, isObject, type Json } from "../../../system/json.js";
import { type ChunkFilter, PlainTextCleaner } from "../../../system/text/plain-text.js";
import type { Secrets } from "../../../system/text/secret.js";
import type { ReasoningEcho, ToolCall } from "../../message.js";
import { BadResponse, MalformedCall } from "../faults/faults.js";
import { MALFORMED_CALL, matchesAny } from "../faults/phrases.js";
import type { Model } from "../model.js";
import type { Size } from "../token-estimator.js";
import { CallCollector } from "./call-deltas.js";
import { ReasoningSplitter, withoutReasoning } from "./reasoning.js";

/**
 * The finish reasons that mean a complete reply, from OpenAI, Anthropic gateways, Together, TGI and the Responses API.
 */
const NORMAL_END = /^(stop|tool_calls|function_call|end|end_turn|tool_use|stop_sequence|eos|eos_token|completed)$/i;

/** The finish reason of a reply that was stopped here, and not by the server. */
export const CUT_BY_BUDGET = "the budget";

export interface Reply {
  text: string;
  calls: ToolCall[];
  echo?: ReasoningEcho;
}

type TextEvent = { type: "reply" | "reasoning"; text: string };

/** Puts a reply together from chunks, or from one whole completion, in any provider's dialect. */
export class ReplyBuilder {
  requestSize: Size = { bytes: 0, density: 0 };
  /** The request went out, and as far as we know was neither lost nor refused. */
  wasAccepted = false;
  wasShown = false;
  chunks = 0;
  /** How many characters of text, reasoning and tool calls have arrived. */
  size = 0;
  /** Reading stops past this size. */
  maxSize = Infinity;
  /** The cap on tokens that a budget has added to the request. */
  sentCap?: number;
  finishReason = "";
  /** The server itself has sent the finish reason. Some leave it to be inferred. */
  hasStatedFinish = false;
  usage: Json = {};
  /** The name that the server gives the model, which for a deployment is not the one asked for. */
  servedAs = "";
  serviceTier = "";
  /** The output items of a reply through the Responses API, once it is complete. */
  items?: Json[];
  /** All that has been shown, by its type. */
  private readonly shown = { reply: "", reasoning: "" };
  private wasLastChunkEmpty = false;
  /** The reasoning text by the field name that it arrived in, because the server wants it back under that name. */
  private readonly reasoning: Record<string, string> = {};
  private events: TextEvent[] = [];
  private readonly details: Json[] = [];
  private readonly calls = new CallCollector();
  private readonly splitter: ReasoningSplitter;
  /** The reasoning that stood in the text, and not in a field of its own. */
  private inlineReasoning = "";
  private readonly cleaners: Record<TextEvent["type"], ChunkFilter>;

  constructor(
    secrets: Secrets,
    private readonly model: Model,
  ) {
    const pass = (type: TextEvent["type"], text: string) => {
      if (type === "reasoning") this.inlineReasoning += text;
      this.show(type, text);
    };
    this.splitter = new ReasoningSplitter(pass, model.leavesReasoningUnopened);
    this.cleaners = {
      reply: secrets.createFilter(new PlainTextCleaner()),
      reasoning: secrets.createFilter(new PlainTextCleaner()),
    };
  }

  add(chunk: Json): void {
    if (isObject(chunk.usage)) this.usage = chunk.usage;
    this.servedAs = asText(chunk.model) || this.servedAs;
    this.serviceTier = asText(chunk.service_tier) || this.serviceTier;
    if (!Array.isArray(chunk.choices)) return;
    this.chunks++;
    const sizeBefore = this.size;
    const choice = asObject(chunk.choices[0]);
    const delta = asObject(choice.delta ?? choice.message);
    this.addReasoningOf(delta);
    const content = textOf(delta.content) || asText(delta.refusal);
    this.size += content.length;
    if (content) this.splitter.push(content);
    for (const call of asArray(delta.tool_calls)) this.size += this.calls.add(asObject(call));
    this.wasLastChunkEmpty = this.size === sizeBefore;
    this.finishReason ||= asText(choice.finish_reason);
    this.hasStatedFinish ||= Boolean(choice.finish_reason);
  }

  addReasoning(text: string): void {
    this.size += text.length;
    if (text) this.show("reasoning", text);
  }

  /** Counts an event that has no text to show, so that the stream is not taken for stalled. */
  addProgress(size: number): void {
    this.chunks++;
    this.size += size;
  }

  get hasText(): boolean {
    return this.shown.reply !== "";
  }

  get textWithReasoning(): string {
    return `${this.shown.reasoning}\n${this.shown.reply}`;
  }

  /** Some servers send zeros when they do not count tokens, and no real prompt is zero tokens long. */
  get inputTokens(): number | undefined {
    return asAmount(this.usage.prompt_tokens) || undefined;
  }

  get hasUsage(): boolean {
    return this.inputTokens !== undefined;
  }

  /** A refused request is free, unless the model had begun to write or the server reports usage. */
  get mayBeBilled(): boolean {
    const wasRefused = !this.wasAccepted || this.finishReason === "error";
    return !wasRefused || this.size > 0 || this.hasUsage;
  }

  get hasReachedCap(): boolean {
    return (asAmount(this.usage.completion_tokens) ?? 0) >= (this.sentCap ?? Infinity);
  }

  get wasCut(): boolean {
    return !NORMAL_END.test(this.finishReason);
  }

  end(): void {
    this.splitter.flush();
    // A whole reply with no tag was an answer after all.
    if (this.splitter.isUntagged && !this.wasCut) {
      this.model.leavesReasoningUnopened = false;
      this.show("reply", this.inlineReasoning);
    }
    for (const type of ["reasoning", "reply"] as const) this.queue(type, this.cleaners[type].flush());
  }

  /** Returns the text that has arrived since the last call, joined so that a fast stream makes few events. */
  takeEvents(): TextEvent[] {
    this.wasShown ||= this.events.length > 0;
    return this.events.splice(0);
  }

  finish(mayBeEmpty: boolean): Reply {
    const { finishReason: reason, wasCut } = this;
    const { calls, extras } = this.calls.finish();
    // This is how Ollama ends a stream when it cannot parse the call that follows the reasoning.
    const hasOnlyReasoned = this.shown.reasoning !== "" && !this.hasText && calls.length === 0;
    if (hasOnlyReasoned && this.wasLastChunkEmpty && !this.hasStatedFinish) throw new MalformedCall("no finish reason");
    if (!reason) throw new BadResponse("cut the stream before the reply was finished", "Try again.");
    if (reason === "error") throw new BadResponse("ended the reply with an error", "Try again.");
    if (matchesAny(reason, MALFORMED_CALL)) throw new MalformedCall(reason);
    if (wasCut && calls.length > 0) throw new BadResponse(`cut a tool call short (${reason}), so it was not run`);
    const { answer: text, wasUnopened } = withoutReasoning(this.shown.reply);
    this.model.leavesReasoningUnopened ||= wasUnopened;
    if (text || calls.length > 0) return { text, calls, echo: this.echoOf(text, calls, extras) };
    // A model that never ended its reasoning has not chosen to say nothing.
    if (mayBeEmpty && !this.splitter.isUnclosed) return { text, calls };
    throw new BadResponse(`sent an empty reply${wasCut ? ` (cut by ${reason})` : ""}`, "Try again, or /clear.");
  }

  /** A reply with calls always has an echo, which says whose ids they have. */
  private echoOf(text: string, calls: ToolCall[], extras: Json): ReasoningEcho | undefined {
    const { reasoning, details } = this;
    const message = details.length > 0 ? { ...reasoning, reasoning: undefined, reasoning_details: details } : reasoning;
    const hadReasoningInText = this.inlineReasoning !== "" || text !== this.shown.reply;
    const areItemsWhole = !this.wasCut && !hadReasoningInText && this.items?.some(({ type }) => type !== "reasoning");
    const items = areItemsWhole ? this.items : undefined;
    const isEmpty = !items && calls.length === 0 && Object.keys(message).length === 0;
    return isEmpty ? undefined : { from: this.model.id, message, calls: extras, items };
  }

  private addReasoningOf(delta: Json): void {
    const field = delta.reasoning_content ? "reasoning_content" : "reasoning";
    const text = asText(delta[field]);
    if (text) this.reasoning[field] = (this.reasoning[field] ?? "") + text;
    // Mistral sends its reasoning as a part of the content.
    const inContent = asArray(delta.content).map((part) => textOf(asObject(part).thinking));
    this.addReasoning(text || inContent.join(""));
    for (const detail of asArray(delta.reasoning_details)) this.addDetail(asObject(detail));
  }

  private show(type: TextEvent["type"], raw: string): void {
    this.queue(type, this.cleaners[type].push(raw));
  }

  private queue(type: TextEvent["type"], piece: string): void {
    const text = type === "reply" && !this.hasText ? piece.trimStart() : piece;
    this.shown[type] += text;
    const last = this.events.at(-1);
    if (last?.type === type) last.text += text;
    else if (text) this.events.push({ type, text });
  }

  // OpenRouter streams each block of reasoning in fragments, and wants the whole block back.
  private addDetail(detail: Json): void {
    this.size += JSON.stringify(detail).length;
    const last = this.details.at(-1);
    const field = detail.type === "reasoning.summary" ? "summary" : "text";
    const continuesLast = last && last.type === detail.type && last.index === detail.index && !("data" in detail);
    if (!continuesLast) {
      this.details.push(detail);
      return;
    }
    const joined = asText(last[field]) + asText(detail[field]);
    Object.assign(last, detail, { [field]: joined, signature: detail.signature || last.signature });
  }
}

/** A message's content is either a string or a list of parts. */
function textOf(content: unknown): string {
  const parts = asArray(content).map((part) => asText(asObject(part).text));
  return asText(content) || parts.join("");
}
