import type { Outcome } from "../events/events.js";
import { describeTurn } from "../messages/usage.js";
import { Failure, usageError } from "../system/failure.js";
import { Scope } from "../system/time/scope.js";
import { sleepInterruptible } from "../system/time/sleep.js";
import { asideFlagOf, type Context, done, outcomeOfError, showNotice, type TurnOptions } from "./context.js";
import { notesOf } from "./conversation.js";
import { Draft } from "./draft.js";
import type { ModelChoice } from "./endpoint/endpoint.js";
import type { Model } from "./endpoint/model.js";
import type { ToolCall } from "./message.js";
import { callTool, storableCall } from "./tools/call.js";

const MAX_TOOL_ROUNDS = 20;
const MAX_CALLS_PER_ROUND = 16;
/**
 * This ends a turn that has no last reply, because servers refuse an empty message, and a prompt after a tool
 * result.
 */
const NO_COMMENT = "(no comment)";

/** The one chat path, for typed prompts, loops and the library. It never rejects. */
export async function runChatTurn(outer: Context, input: string, options: TurnOptions = {}): Promise<Outcome> {
  const { session, conversation } = outer;
  const scope = new Scope(outer.signal, session.host.closed);
  const ctx = { ...outer, signal: scope.signal };
  const choice = options.model ?? session.endpoint.choice;
  const leaveModelQueue = session.modelQueue.enterNow();
  const ticket = conversation.turnQueue.join();
  try {
    if (!input.trim()) throw usageError("the prompt is empty");
    options.onStart?.();
    await ctx.attachSavedNews?.(ctx);
    await sleepInterruptible(Infinity, ctx.signal, ticket.admitted);
    ctx.signal.throwIfAborted();
    return await takeTurn(ctx, choice, new Draft(ctx, input, options));
  } catch (error) {
    return outcomeOfError(ctx, error);
  } finally {
    ticket.leave();
    leaveModelQueue();
    scope.abort("closed");
  }
}

async function takeTurn(ctx: Context, choice: ModelChoice, draft: Draft): Promise<Outcome> {
  const started = performance.now();
  const aside = asideFlagOf(ctx);
  ctx.record({ type: "prompt", text: draft.input, aside });
  ctx.emit({ type: "turn_start", prompt: draft.input });
  for (const note of notesOf(draft.attachments, ctx.session.wording)) showNotice(ctx, "info", note);
  if (draft.hasCutAttachment) showNotice(ctx, "info", ctx.session.wording.outputWasCut);

  const answered = (text: string): Outcome => (draft.isCut ? { status: "done", text, isCut: true } : done(text));
  const outcome = await converse(ctx, choice, draft).then(answered, (error) => outcomeOfError(ctx, error));

  const { usage } = draft;
  const seconds = Math.round(performance.now() - started) / 1000;
  const error = outcome.status === "failed" ? outcome.error : undefined;
  ctx.record({ type: "turn", status: outcome.status, error, messages: draft.messages(), usage, aside });
  if (outcome.status === "done") draft.commit();
  ctx.emit({ type: "turn_end", outcome, usage, seconds, text: describeTurn(ctx.session.wording, usage, seconds) });
  return outcome;
}

/** Sends requests, and runs the tools that they ask for, until the model answers with text alone. */
async function converse(ctx: Context, choice: ModelChoice, draft: Draft): Promise<string> {
  const { requestReply, resolveModel } = await import("./endpoint/request.js");
  const model = await resolveModel(ctx, choice, draft.options);
  for (let round = 1; ; round++) {
    const { text, calls, echo } = await requestReply(ctx, model, draft);
    if (calls.length === 0) {
      if (!text) showNotice(ctx, "info", ctx.session.wording.nothingToSay);
      draft.steps.push({ role: "assistant", content: text || NO_COMMENT, echo });
      return text;
    }
    if (round > MAX_TOOL_ROUNDS) {
      throw new Failure("tools", `the model still wanted tools after ${MAX_TOOL_ROUNDS} rounds; ask for less at once`);
    }
    draft.steps.push({ role: "assistant", content: text, calls: calls.map(storableCall), echo });
    await runCalls(ctx, model, draft, calls, round);
    if (text && draft.options.endsWith?.(calls)) {
      draft.steps.push({ role: "assistant", content: NO_COMMENT });
      return text;
    }
  }
}

async function runCalls(ctx: Context, model: Model, draft: Draft, calls: ToolCall[], round: number): Promise<void> {
  const offered = model.offersTools ? ctx.tools : [];
  const reminder = round === MAX_TOOL_ROUNDS ? "\n[That was the last tool round of this turn. Answer now.]" : "";
  for (const [index, call] of calls.entries()) {
    const isTooMany = index >= MAX_CALLS_PER_ROUND;
    const result = isTooMany ? "Error: too many calls at once; not run." : await callTool(ctx, offered, call);
    draft.steps.push({ role: "tool", callId: call.id, content: result + reminder });
  }
}
