import { createParser } from "eventsource-parser";
import { isObject, parseJson } from "../../system/json.js";
import { formatLimit, LIMITS } from "../../system/limits.js";
import { Scope } from "../../system/scope.js";
import type { Context } from "../context.js";
import { LONGEST_TIMER_MS } from "./client.js";
import { BadResponse, Stalled } from "./faults.js";
import type { Model } from "./model.js";
import { Refusal } from "./refusal.js";
import type { ReplyBuilder } from "./reply.js";
import type { WireFormat } from "./wire/format.js";

const USAGE_WAIT_MS = 1000;

/** Sends one request and feeds its answer to `reply`, emitting text as it comes. */
export async function streamReply(
  ctx: Context,
  { server }: Model,
  wire: WireFormat,
  body: object,
  reply: ReplyBuilder,
): Promise<void> {
  const client = await server.connect();
  const { idleTimeoutMs } = server.settings;
  const scope = new Scope(ctx.signal);
  const giveUp = () => scope.abort(new Stalled(idleTimeoutMs));
  let watchdog = setTimeout(giveUp, Math.min(idleTimeoutMs, LONGEST_TIMER_MS));
  let [seenSize, finished] = [0, false];

  const onProgress = () => {
    for (const event of reply.takeEvents()) ctx.emit(event);
    if (reply.finishReason && !finished) {
      // Some servers leave the socket open after the last chunk.
      finished = true;
      clearTimeout(watchdog);
      watchdog = setTimeout(giveUp, USAGE_WAIT_MS);
    } else if (reply.size > seenSize && !finished) watchdog.refresh();
    seenSize = reply.size;
  };

  try {
    ctx.signal.throwIfAborted();
    reply.mayBeBilled = true;
    const response = await client.post(wire.path, body, scope.signal);
    server.hasAnswered = true;
    await readResponse(response, wire, reply, onProgress);
  } catch (error) {
    // A request that was refused, or never arrived, costs nothing.
    reply.mayBeBilled &&= scope.signal.aborted || reply.chunks > 0;
    ctx.signal.throwIfAborted();
    if (!reply.finishReason) throw scope.signal.aborted ? scope.signal.reason : error;
  } finally {
    reply.end();
    onProgress();
    clearTimeout(watchdog);
    scope.abort("closed");
  }
}

/**
 * Goes by the body, not the content type, which servers get wrong. The SDK's stream reader is not used:
 * it hides [DONE], buffers without bound and copies its buffer for every event.
 */
async function readResponse(
  response: Response,
  wire: WireFormat,
  reply: ReplyBuilder,
  onProgress: () => void,
): Promise<void> {
  const decoder = new TextDecoder();
  const read = wire.reader(reply);
  let sinceEvent = "";
  let ended = false;
  const take = (data: string) => {
    const chunk = parseJson(data);
    if (!isObject(chunk)) throw new BadResponse("sent something that is not a chat chunk", "Check the base URL.", data);
    if (chunk.error || chunk.object === "error" || chunk.type === "error")
      throw new Refusal(200, chunk, response.headers);
    read(chunk);
    ended ||= reply.items !== undefined;
  };
  const parser = createParser({
    onEvent: ({ data }) => {
      sinceEvent = "";
      ended ||= data.trim() === "[DONE]";
      if (!ended && data.trim()) take(data);
    },
  });

  for await (const bytes of response.body ?? []) {
    const text = decoder.decode(bytes, { stream: true });
    sinceEvent += text;
    parser.feed(text);
    if (Math.max(sinceEvent.length, reply.size) > LIMITS.reply) {
      throw new BadResponse(`sent a reply past the limit of ${formatLimit(LIMITS.reply)}`);
    }
    onProgress();
    if (ended) break;
  }
  parser.feed("\n\n");
  if (reply.chunks > 0) return;

  const whole = parseJson(sinceEvent);
  if (isObject(whole)) take(sinceEvent);
  if (reply.chunks > 0 || ended) reply.finishReason ||= "stop";
  else if (!sinceEvent.trim()) throw new BadResponse("sent an empty reply", "Try again.");
  else throw new BadResponse("did not answer with a chat completion", "Does the URL lack /v1?", sinceEvent);
}
