import type { Json } from "../../../system/json.js";
import type { Message } from "../../message.js";
import type { ToolShape } from "../../tools/tool.js";

/** A request before it is converted to either wire format. */
export interface Request {
  model: string;
  system?: string;
  messages: Message[];
  /** If there are no tools, past turns are sent without their tool calls and results. */
  tools?: ToolShape[];
  /** Whether the tools' schemas allow null for an optional argument, as Groq demands. */
  allowsNulls?: boolean;
  /** Reasoning state goes back only to the model with this id. */
  echoTo?: string;
  /** Whether an assistant message with no reasoning gets a blank reasoning field, as DeepSeek and Kimi demand. */
  alwaysEchoes: boolean;
  asksForUsage: boolean;
  asksForEncryptedReasoning: boolean;
  effort?: string;
  maxTokens?: number;
  extra: Json;
}
