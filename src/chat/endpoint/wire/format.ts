import type { Json } from "../../../system/json.js";
import type { Message } from "../../message.js";
import type { ReplyBuilder } from "../reply/reply.js";
import type { Request } from "./request.js";

export interface WireFormat {
  path: string;
  body(request: Request): Json;
  /** Returns the function that takes each event of one response, or the whole response if it was not streamed. */
  reader(reply: ReplyBuilder): (event: Json) => void;
  /** Returns the error in an event, from the field in which this format keeps errors. */
  errorIn(event: Json): unknown;
}

// Cutting text can split a surrogate pair, which strict servers refuse.
export const contentOf = ({ content }: Message): string => content.toWellFormed();
