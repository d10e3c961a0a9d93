import type { EventBody, EventSource, Outcome, Usage } from "../events/events.js";
import { Failure, messageOf } from "../system/failure.js";
import type { Json } from "../system/json.js";
import type { Conversation } from "./conversation.js";
import type { ModelChoice } from "./endpoint/endpoint.js";
import type { Model } from "./endpoint/model.js";
import type { Size } from "./endpoint/token-estimator.js";
import type { DataBlock, ToolCall } from "./message.js";
import type { SessionState } from "./state.js";
import type { Rule } from "./tools/rules.js";
import type { ToolResult, ToolShape } from "./tools/tool.js";
import type { TranscriptEntry } from "./transcript/format.js";

/** Everything that a turn or a command needs in order to run. */
export interface Context {
  session: SessionState;
  conversation: Conversation;
  signal: AbortSignal;
  emit(event: EventBody & EventSource): void;
  /** Writes to the transcript, if one is being kept. */
  record(entry: TranscriptEntry): void;
  tools: Tool[];
  /** Asks the user for approval. It is undefined where nobody can answer, as in a script. */
  ask: Ask | undefined;
  /** Allow rules that hold here, besides those of the session. */
  ownRules?: Rule[];
  /** Called with the commands that no rule covered and nobody approved. */
  onDenied?(commands: string[]): void;
  /** Wraps each command that the model runs, so that a watch does not look meanwhile. */
  aroundCommand?<T>(command: () => Promise<T>): Promise<T>;
  /** Called with each error that is reported, because an outcome keeps only its text. */
  onError?(error: unknown): void;
  isLooped: boolean;
  /** Under --state, attaches the news of saved loops to the first typed prompt. The turn fails if it rejects. */
  attachSavedNews?(ctx: Context): Promise<void>;
}

/** What a loop, or a pipe, adds to one turn. */
export interface TurnOptions {
  /** These blocks go before the prompt, and are shortened if they do not fit. */
  data?: DataBlock[];
  /** Piped input goes before the prompt, and is never shortened. */
  pipedInput?: string;
  /** This text goes after the prompt. */
  instruction?: string;
  /** The model to use in place of the session's. */
  model?: ModelChoice;
  /** An empty reply means that there is nothing to say, and is no failure. */
  mayBeSilent?: boolean;
  /** Returns true if the model need not see the results of `calls`, so that text that came with them is its answer. */
  endsWith?(calls: ToolCall[]): boolean;
  /** Called as soon as the turn counts as running, so that a loop can give up its place in the queue. */
  onStart?(): void;
  /** Called before each request, so that a loop can abort the turn rather than cross its budget. */
  beforeRequest?(model: Model, size: Size): Promise<void>;
  /**
   * Called when the context window is too small for the data, with the most bytes that any block of it keeps, and
   * whether a tool's result is longer than that.
   */
  onShrunk?(bytes: number, cutsToolResult: boolean): void;
  afterRequest?(usage: Usage): void;
  /** Returns how many tokens the reply to the next request may have, so that a loop keeps to its budget. */
  replyLimit?(): number;
  /** Replaces the plain sleep through a Retry-After. The turn fails if it rejects. */
  waitOut?(ms: number): Promise<void>;
}

/**
 * Asks for approval, and resolves with undefined if `signal` aborts first. `isFromBackground` marks a question from a
 * background loop, which may come while the user is typing.
 */
export type Ask = (
  question: string,
  signal: AbortSignal,
  isFromBackground?: boolean,
) => Promise<"yes" | "no" | "always" | undefined>;

export interface Tool<Args = Json> extends ToolShape {
  /** Runs the tool on `args` that have been checked against `parameters`. A thrown error goes back to the model. */
  run(ctx: Context, args: Args): Promise<ToolResult>;
}

export const defineTool = <Args>(tool: Tool<Args>): Tool => tool as unknown as Tool;

export const done = (text = ""): Outcome => ({ status: "done", text });

/** Returns the transcript's `aside` flag, which marks work that is not part of the session's conversation. */
export const asideFlagOf = (ctx: Context): true | undefined =>
  ctx.conversation !== ctx.session.conversation || undefined;

export function showNotice(ctx: Pick<Context, "emit">, level: "info" | "warning" | "error", text: string): void {
  ctx.emit({ type: "notice", level, text });
}

/** Shows a command's answer. */
export function showMessage(ctx: Context, text: string, format?: "markdown" | "diff"): Outcome {
  ctx.emit({ type: "message", text, format });
  return done(text);
}

/**
 * Reports an error and turns it into an outcome. An abort counts as a cancel, unless its reason is a Failure, such as a
 * timeout.
 */
export function outcomeOfError(ctx: Context, thrown: unknown): Outcome {
  const error: unknown = ctx.signal.aborted ? ctx.signal.reason : thrown;
  if (ctx.signal.aborted && !(error instanceof Failure)) return { status: "cancelled" };
  const text = ctx.session.redact(messageOf(error));
  showNotice(ctx, "error", text);
  ctx.onError?.(error);
  const cause = error instanceof Failure ? error.kind : "other";
  return { status: "failed", cause, error: text };
}
