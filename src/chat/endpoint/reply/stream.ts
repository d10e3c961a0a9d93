import { createParser } from "eventsource-parser";
import { isObject, type Json, parseJson } from "../../../system/json.js";
import { formatLimit, LIMITS } from "../../../system/limits.js";
import { Scope } from "../../../system/time/scope.js";
import type { Context } from "../../context.js";
import { MAX_TIMER_MS } from "../client.js";
import { BadResponse, Refusal, Stalled } from "../faults/faults.js";
import type { Model } from "../model.js";
import type { WireFormat } from "../wire/format.js";
import { CUT_BY_BUDGET, type ReplyBuilder } from "./reply.js";

/**
 * Usage or an error can follow the finish reason, so reading continues this long. Some servers never close the socket.
 */
const AFTER_FINISH_MS = 1000;

/** Sends one request and feeds its answer to `reply`, emitting text as it comes. */
export async function streamReply(
  ctx: Context,
  { server }: Model,
  wire: WireFormat,
  body: object,
  reply: ReplyBuilder,
): Promise<void> {
  const client = await server.connect();
  const scope = new Scope(ctx.signal);
  const watchdog = new Watchdog(scope, server.settings.idleTimeoutMs);
  const onProgress = () => {
    for (const event of reply.takeEvents()) ctx.emit(event);
    watchdog.onProgress(reply);
  };

  try {
    ctx.signal.throwIfAborted();
    reply.wasAccepted = true;
    const response = await client.post(wire.path, body, scope.signal);
    server.hasAnswered = true;
    await new AnswerReader(response, wire, reply).read(onProgress);
  } catch (error) {
    const wasRefused = error instanceof Refusal;
    const neverArrived = !scope.signal.aborted && reply.chunks === 0;
    if (wasRefused || neverArrived) reply.wasAccepted = false;
    ctx.signal.throwIfAborted();
    if (wasRefused) throw error;
    // A connection that breaks after the finish reason loses only the usage, so that is not an error.
    if (!reply.finishReason) throw scope.signal.aborted ? scope.signal.reason : error;
  } finally {
    reply.end();
    onProgress();
    watchdog.stop();
    scope.abort("closed");
  }
}

/** Aborts a request whose reply has stopped growing. */
class Watchdog {
  private timer: NodeJS.Timeout;
  private seenSize = 0;
  private hasSeenFinish = false;

  constructor(
    private readonly scope: Scope,
    private readonly idleMs: number,
  ) {
    this.timer = this.giveUpAfter(Math.min(idleMs, MAX_TIMER_MS));
  }

  onProgress({ size, finishReason }: ReplyBuilder): void {
    if (this.hasSeenFinish) return;
    if (finishReason) {
      this.hasSeenFinish = true;
      this.stop();
      this.timer = this.giveUpAfter(AFTER_FINISH_MS);
    } else if (size > this.seenSize) this.timer.refresh();
    this.seenSize = size;
  }

  stop(): void {
    clearTimeout(this.timer);
  }

  private giveUpAfter(ms: number): NodeJS.Timeout {
    return setTimeout(() => this.scope.abort(new Stalled(this.idleMs)), ms);
  }
}

/**
 * Reads a response by its body, because servers send wrong content types. The SDK's stream reader is not used: it hides
 * [DONE], buffers without a limit and copies its buffer for every event.
 */
class AnswerReader {
  private readonly addToReply: (event: Json) => void;
  /** The text received since the last event. If the response is not an event stream, this is the whole body. */
  private sinceEvent = "";
  private isDone = false;
  private errorBody?: unknown;

  constructor(
    private readonly response: Response,
    private readonly wire: WireFormat,
    private readonly reply: ReplyBuilder,
  ) {
    this.addToReply = wire.reader(reply);
  }

  async read(onProgress: () => void): Promise<void> {
    try {
      await this.readEvents(onProgress);
    } catch (error) {
      if (!this.errorBody) throw error;
    }
    const { headers } = this.response;
    const namesOnlyWait = this.reply.finishReason === "error" && headers.has("retry-after");
    if (this.errorBody || namesOnlyWait) throw new Refusal(200, this.errorBody, headers);
  }

  private async readEvents(onProgress: () => void): Promise<void> {
    const { reply } = this;
    const decoder = new TextDecoder();
    const parser = createParser({
      onEvent: ({ data }) => this.onEvent(data),
      // Older llama.cpp writes `error:` in place of `data:`.
      onError: ({ field, value = "" }) => {
        if (field === "error") this.noteError(parseJson(value) ?? value);
      },
    });
    for await (const bytes of this.response.body ?? []) {
      const text = decoder.decode(bytes, { stream: true });
      this.sinceEvent += text;
      parser.feed(text);
      if (Math.max(this.sinceEvent.length, reply.size) > LIMITS.reply) {
        throw new BadResponse(`sent a reply past the limit of ${formatLimit(LIMITS.reply)}`);
      }
      onProgress();
      if (this.isDone) break;
    }
    parser.feed("\n\n");

    if (reply.chunks === 0) this.takeWholeBody();
    // Snowflake sends no finish reason. A stream with both usage and [DONE] was not cut, so it counts as finished.
    else if (this.isDone && reply.hasUsage) reply.finishReason ||= "stop";
  }

  private onEvent(data: string): void {
    this.sinceEvent = "";
    this.isDone ||= data.trim() === "[DONE]";
    if (this.isDone || !data.trim()) return;
    const event = parseJson(data);
    if (!isObject(event)) throw new BadResponse("sent something that is not a chat chunk", "Check the base URL.", data);
    this.take(event);
    const { reply } = this;
    if (reply.size <= reply.maxSize || reply.finishReason) return;
    reply.finishReason = CUT_BY_BUDGET;
    this.isDone = true;
  }

  private takeWholeBody(): void {
    const { reply, sinceEvent: body } = this;
    const whole = parseJson(body);
    if (isObject(whole)) this.take(whole);
    if (reply.chunks > 0 || this.isDone) reply.finishReason ||= "stop";
    else if (!body.trim()) throw new BadResponse("sent an empty reply", "Try again.");
    else throw new BadResponse("did not answer with a chat completion", "Does the URL lack /v1?", body);
  }

  private take(event: Json): void {
    this.addToReply(event);
    const isError = hasContent(event.error) || event.object === "error" || event.type === "error";
    if (isError) this.noteError(event);
    const error = this.wire.errorIn(event);
    if (hasContent(error)) this.noteError({ error });
    this.isDone ||= this.reply.items !== undefined;
  }

  /** Records an error without stopping, because the usage of the failed request may still follow. */
  private noteError(body: unknown): void {
    this.errorBody ||= body;
    this.reply.finishReason ||= "error";
  }
}

const hasContent = (error: unknown) => (isObject(error) ? Object.keys(error).length > 0 : Boolean(error));
