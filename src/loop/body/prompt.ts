import { outcomeOfError, type Tool, type TurnOptions } from "../../chat/context.js";
import { Conversation } from "../../chat/conversation.js";
import type { Model } from "../../chat/endpoint/model.js";
import { listPrice, loadPrices } from "../../chat/endpoint/price.js";
import { type Size, sizeOf } from "../../chat/endpoint/token-estimator.js";
import type { DataBlock, ToolCall } from "../../chat/message.js";
import { runChatTurn } from "../../chat/turn.js";
import { addUsage, NO_USAGE, totalTokens } from "../../chat/usage.js";
import type { Outcome, ToolStatus } from "../../events/events.js";
import type { Ending } from "../../events/facts.js";
import type { LoopConfig } from "../../events/loop-config.js";
import { Failure } from "../../system/failure.js";
import type { Mask } from "../../system/masking/masker.js";
import { formatDateTime } from "../../system/time/duration.js";
import { Scope } from "../../system/time/scope.js";
import type { LoopContext } from "../base/context.js";
import type { SentNews } from "../base/notifier.js";
import type { Answer, RunResult } from "../base/tick.js";
import { type ConditionOptions, highestPriority, testText } from "../output/conditions.js";
import { isWatch } from "../parse/spec.js";
import type { Body, RunInput } from "./body.js";
import type { BudgetMeter } from "./budget.js";
import { instructionFor } from "./instruction.js";
import { toolsFor } from "./loop-tools.js";
import { judgeInParts } from "./news-in-parts.js";

/** The prompt of a loop that has --notify-if or --until-true, and no prompt of its own. */
const DEFAULT_PROMPT = "Say briefly what is new.";
const NOTHING_CHECKED = "every tool call was denied or could not run, so nothing was checked";
const CUT_BEFORE_VERDICT = "the reply was cut short before the model had judged the loop's condition";
const UNSEEN_RESULT = "a tool's result did not fit the model's context window, so its no does not count";
const BAD_VERDICT = "the model tried to give its judgement, but its call was not valid";

/** A body that sends a prompt or a command file through `runChatTurn`. `conditions` are tested on the reply. */
export const promptBody = (
  config: LoopConfig,
  conditions: ConditionOptions,
  { asksEveryTick }: { asksEveryTick: boolean },
): Body => ({
  callsModel: true,
  waitsInQueue: config.background,
  async run(ctx, input) {
    const turn = new LoopedTurn(ctx, config, input);
    const first = { input, result: await turn.run(conditions), bytesThatFit: turn.bytesThatFit };
    const runPart = (part: RunInput) => new LoopedTurn(ctx, { ...config, context: "fresh" }, part).run({});
    const isJudged = config.untilTrue !== undefined || config.notifyIf !== undefined;
    const result = isJudged ? await judgeInParts(ctx, config, first, runPart) : first.result;
    // A watch does not forecast its next request, because it can go on for free and its condition may still be met.
    return asksEveryTick ? { ...result, nextTickTokens: turn.firstRequestTokens } : result;
  },
});

/** Runs one turn of an iteration, and collects its usage, its condition and how its tool calls went. */
class LoopedTurn {
  firstRequestTokens?: number;
  /** What each block of data was shortened to, for the context window. */
  bytesThatFit = Infinity;
  private readonly scope: Scope;
  private readonly ctx: LoopContext;
  private readonly result: Omit<RunResult, "outcome"> = {};
  /** The status of each tool call, except those of `loop_done` and `loop_notify`. */
  private readonly toolStatuses: ToolStatus[] = [];
  private readonly ownTools: Tool[];
  /** The latest call that may have been meant as a verdict was invalid, or named a tool that there is not. */
  private hasBadCall = false;
  private sentBytes = 0;
  private hasCutToolResult = false;

  constructor(
    outer: LoopContext,
    private readonly config: LoopConfig,
    private readonly input: RunInput,
  ) {
    this.ownTools = toolsFor(config, input, (reason) => {
      this.result.condition = { kind: "judged", reason };
    });
    this.scope = new Scope(outer.signal);
    this.ctx = {
      ...outer,
      signal: this.scope.signal,
      conversation: config.context === "chat" ? outer.conversation : new Conversation(),
      tools: [...outer.tools.filter(({ name }) => !name.startsWith("loop_")), ...this.ownTools],
      emit: (event) => {
        if (event.type === "tool_end") this.onToolEnd(event);
        outer.emit(event);
      },
    };
  }

  async run(conditions: ConditionOptions): Promise<RunResult> {
    const outcome = await this.scope.run(() => this.ask());
    const matched =
      outcome.status === "done" ? testReply(conditions, outcome, this.ctx.session.masker.mask) : undefined;
    const condition = highestPriority(this.result.condition, matched);
    return { ...this.result, outcome, condition, growth: this.growth() };
  }

  private async ask(): Promise<Outcome> {
    const { ctx, config, toolStatuses } = this;
    const { news } = this.input;
    const options = this.options();
    const outcome = config.isCommand
      ? await ctx.dispatch(ctx, config.body, options)
      : await runChatTurn(ctx, news.prompt || config.body || DEFAULT_PROMPT, options);

    // A model that was given no data and whose every tool call failed cannot know anything, so its answer does not
    // count.
    const checkedNothing = news.data.length === 0 && toolStatuses.length > 0 && !toolStatuses.includes("done");
    if (checkedNothing) this.result.condition = undefined;
    if (outcome.status !== "done") return outcome;
    if (checkedNothing) return outcomeOfError(ctx, new Failure("tools", NOTHING_CHECKED));
    if (!this.lacksJudgement) return outcome;
    if (outcome.isCut) return outcomeOfError(ctx, new Failure("endpoint", CUT_BEFORE_VERDICT));
    if (this.hasCutToolResult) return outcomeOfError(ctx, new Failure("context", UNSEEN_RESULT));
    return this.hasBadCall ? outcomeOfError(ctx, new Failure("tools", BAD_VERDICT)) : outcome;
  }

  /** The model says no by calling no tool, so a call that it did not get to make would pass for a no. */
  private get lacksJudgement(): boolean {
    const { untilTrue, notifyIf } = this.config;
    const { condition, notification } = this.result;
    if (condition) return false;
    return untilTrue !== undefined || (notifyIf !== undefined && notification === undefined);
  }

  private isOwn(toolName: string): boolean {
    return this.ownTools.some(({ name }) => name === toolName);
  }

  private onToolEnd({ name, subject, status }: { name: string; subject: string; status: ToolStatus }): void {
    const isKnown = this.ctx.tools.some((tool) => tool.name === name);
    if (this.isOwn(name) || !isKnown) this.hasBadCall = status !== "done";
    if (!this.isOwn(name)) this.toolStatuses.push(status);
    else if (name === "loop_notify" && status === "done") this.result.notification ??= subject;
  }

  /** A model that makes one call at a time gets another request after `loop_notify`, as `loop_done` may be next. */
  private endsWith(calls: ToolCall[]): boolean {
    const mayStillEndLoop = this.config.untilTrue !== undefined && !this.result.condition;
    return calls.every(({ name }) => this.isOwn(name)) && !this.hasBadCall && !mayStillEndLoop;
  }

  private options(): TurnOptions {
    const { config, result } = this;
    const { model, news, lastAnswer, lastNotified, meter, waitOut, onTurnStart } = this.input;
    const previous = config.context === "last" && lastAnswer?.text ? [asData(lastAnswer)] : [];
    const notified = config.notifyIf && lastNotified ? [notificationAsData(lastNotified)] : [];
    return {
      data: [...previous, ...notified, ...news.data],
      instruction: instructionFor(config, this.input),
      model,
      mayBeSilent: isWatch(config),
      endsWith: (calls) => this.endsWith(calls),
      waitOut,
      onStart: onTurnStart,
      beforeRequest: async (connected, size) => {
        this.sentBytes = size.bytes;
        result.ending = await reasonNotToRequest(config, meter, connected, size);
        if (result.ending) this.scope.abort("refused");
      },
      onShrunk: (bytes, cutsToolResult) => {
        this.bytesThatFit = bytes;
        this.hasCutToolResult = cutsToolResult;
      },
      afterRequest: (usage) => {
        meter.add(usage, this.sentBytes);
        result.usage = addUsage(result.usage ?? NO_USAGE, usage);
        this.firstRequestTokens ??= totalTokens(usage);
      },
      replyLimit: () => meter.replyLimit,
    };
  }

  private growth(): number | undefined {
    if (this.config.context !== "chat") return undefined;
    const { conversation, session } = this.ctx;
    const added = sizeOf(conversation.turns.at(-1) ?? "");
    return session.endpoint.known(this.input.model)?.estimator.tokensIn(added);
  }
}

/** A reply that was cut short may have been about to take its words back, so it meets only --fail-on. */
const testReply = (conditions: ConditionOptions, { text, isCut }: { text: string; isCut?: boolean }, mask: Mask) =>
  testText(isCut ? { failOn: conditions.failOn } : conditions, text, mask);

async function reasonNotToRequest(
  config: LoopConfig,
  meter: BudgetMeter,
  model: Model,
  size: Size,
): Promise<Ending | undefined> {
  if (config.untilTrue && !model.offersTools) return { kind: "no_tools", option: "--until-true" };
  if (config.notifyIf && !model.offersTools) return { kind: "no_tools", option: "--notify-if" };
  const prices = config.budget && "usd" in config.budget ? await loadPrices(model) : undefined;
  const estimate = { bytes: size.bytes, tokens: model.estimator.tokensIn(size) };
  return meter.checkRequest(estimate, (input, output) => listPrice(prices, model, input, output));
}

function asData({ text, at }: Answer): DataBlock {
  return {
    source: `your previous answer, given at ${formatDateTime(at)}; local time is now ${formatDateTime(new Date())}`,
    text,
  };
}

const notificationAsData = ({ text, at }: SentNews): DataBlock => ({
  source: `what the user was last notified of, at ${formatDateTime(new Date(at))}`,
  text,
});
