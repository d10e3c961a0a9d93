import type { Json } from "../../../system/json.js";
import type { Message } from "../../message.js";
import type { ToolShape } from "../../tools/tool.js";
import type { Quirk } from "../meanings.js";
import type { ReplyBuilder } from "../reply.js";

/** A request, before it is put in either format. */
export interface Request {
  model: string;
  system?: string;
  messages: Message[];
  /** Without tools, a past turn is only its prompt and its final answer. */
  tools?: ToolShape[];
  /** Reasoning state goes back only to the model with this id. */
  echoTo?: string;
  effort?: string;
  mostTokens?: number;
  quirks: ReadonlySet<Quirk>;
  extra: Json;
}

export interface WireFormat {
  path: string;
  body(request: Request): Json;
  /** Makes the function that takes each event of one answer, or the whole answer if it was not streamed. */
  reader(reply: ReplyBuilder): (event: Json) => void;
}

// Cutting text can split a surrogate pair, which strict servers refuse.
export const contentOf = ({ content }: Message): string => content.toWellFormed();
