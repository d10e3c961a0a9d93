import type { EventBody, EventSource, Outcome, Usage } from "../events/events.js";
import { Failure, messageOf } from "../system/failure.js";
import type { Json } from "../system/json.js";
import type { Conversation } from "./conversation.js";
import type { ModelChoice } from "./endpoint/endpoint.js";
import type { Model } from "./endpoint/model.js";
import type { Data } from "./message.js";
import type { SessionState } from "./state.js";
import type { ToolResult, ToolShape } from "./tools/tool.js";
import type { Entry } from "./transcript/format.js";

/** What a turn or a command runs in. A loop makes an altered copy for each iteration. */
export interface Context {
  session: SessionState;
  conversation: Conversation;
  signal: AbortSignal;
  emit(event: EventBody & EventSource): void;
  /** Writes to the transcript, if one is being kept. */
  record(entry: Entry): void;
  tools: Tool[];
  /** In place of the session's. */
  model?: ModelChoice;
  /** Absent where nobody can be asked. */
  ask?: Ask;
  /** Goes whole with the prompt, unlike data, which is capped. */
  pipedInput?: string;
  isLooped?: boolean;
  /** A command's `output` events keep their CRs, for a listener that wants only a line's last drawing. */
  keepReturns?: boolean;
  iteration?: Iteration;
}

/** What a loop adds to the turn that it runs. */
export interface Iteration {
  data: Data[];
  instruction?: string;
  /** May abort the turn. */
  beforeRequest(model: Model, bytes: number): Promise<void>;
  afterRequest(usage: Usage): void;
  /** In place of sleeping through a Retry-After. The turn fails if it rejects. */
  waitOut(ms: number): Promise<void>;
}

/** Resolves undefined if `signal` aborts first. */
export type Ask = (question: string, signal: AbortSignal) => Promise<"yes" | "no" | "always" | undefined>;

export interface Tool<Args = Json> extends ToolShape {
  /** `args` have been checked against `parameters`. An error that it throws goes back to the model. */
  run(ctx: Context, args: Args): Promise<ToolResult>;
}

export const defineTool = <Args>(tool: Tool<Args>): Tool => tool as unknown as Tool;

export const done = (text = ""): Outcome => ({ status: "done", text });

export function notify(ctx: Pick<Context, "emit">, level: "info" | "warning" | "error", text: string): void {
  ctx.emit({ type: "notice", level, text });
}

/** Shows a command's answer. */
export function say(ctx: Context, text: string, format?: "markdown" | "diff"): Outcome {
  ctx.emit({ type: "message", text, format });
  return done(text);
}

/** Reports an error and makes it an outcome. An abort is a cancel, unless its reason is a Failure (a timeout). */
export function outcomeOfError(ctx: Context, thrown: unknown): Outcome {
  const error: unknown = ctx.signal.aborted ? ctx.signal.reason : thrown;
  if (ctx.signal.aborted && !(error instanceof Failure)) return { status: "cancelled" };
  const text = ctx.session.redact(messageOf(error));
  notify(ctx, "error", text);
  return { status: "failed", cause: error instanceof Failure ? error.kind : "other", error: text };
}
