/** Public: what `createSession` takes. Most mirror the program's flags. */
export interface SessionOptions {
  /** Default: OPENAI_BASE_URL; else OpenAI if there is a key; else a local server. */
  baseUrl?: string;
  /** Default: OPENAI_API_KEY. */
  apiKey?: string;
  /** Default: OPENAI_MODEL; else the server's first chat model. */
  model?: string;
  system?: string;
  /** Default: `responses` on OpenAI, and elsewhere `chat` until a server asks for the other. */
  api?: "chat" | "responses";
  reasoningEffort?: string;
  /** More fields for every request. */
  extraBody?: Record<string, unknown>;
  approval?: "ask" | "auto" | "deny";
  allow?: string[];
  tools?: boolean;
  minIntervalMs?: number;
  idleTimeoutMs?: number;
  contextWindow?: number;
  /** Of status messages and the panel: en, zh, ja, de or ru. Default: English, and in the panel the browser's. */
  lang?: string;
  /** Of the panel. Default: a free one. */
  webPort?: number;
  /** Where loops remember what they have seen, across restarts. Default: nowhere. */
  stateDir?: string;
  /** Default: the process's working directory. */
  cwd?: string;
  /** Default: the process's environment. */
  env?: Record<string, string | undefined>;
}
