import type { Json } from "../../../system/json.js";
import type { Message } from "../../message.js";
import type { ReplyBuilder } from "../reply/reply.js";
import type { Request } from "./request.js";

export interface WireFormat {
  path: string;
  body(request: Request): Json;
  /** Makes the function that takes each event of one answer, or the whole answer if it was not streamed. */
  reader(reply: ReplyBuilder): (event: Json) => void;
  /** An error that an event holds in a place of this format's own. */
  errorIn(event: Json): unknown;
}

// Cutting text can split a surrogate pair, which strict servers refuse.
export const contentOf = ({ content }: Message): string => content.toWellFormed();
