import type { Json } from "../../../system/json.js";
import type { Message } from "../../message.js";
import type { ToolShape } from "../../tools/tool.js";

/** A request, before it is put in either format. */
export interface Request {
  model: string;
  system?: string;
  messages: Message[];
  /** Without tools, a past turn is only its prompt and its final answer. */
  tools?: ToolShape[];
  /** Reasoning state goes back only to the model with this id. */
  echoTo?: string;
  /** An answer that has no reasoning to send back gets an empty one. */
  alwaysEchoes: boolean;
  asksForUsage: boolean;
  asksForEncryptedReasoning: boolean;
  effort?: string;
  maxTokens?: number;
  extra: Json;
}
