/** The public options of `createSession`. Most mirror the program's flags. */
export interface SessionOptions {
  /** The endpoint. The default is OPENAI_BASE_URL, or else OpenAI if there is a key, or else a local server. */
  baseUrl?: string;
  /** The default is OPENAI_API_KEY. */
  apiKey?: string;
  /** The default is OPENAI_MODEL, or else the server's first chat model. */
  model?: string;
  system?: string;
  /** The default is `responses` on OpenAI. Elsewhere it is `chat`, until the server asks for `responses`. */
  api?: "chat" | "responses";
  reasoningEffort?: string;
  /** These fields are added to every request. */
  extraBody?: Record<string, unknown>;
  approval?: "ask" | "auto" | "deny";
  allow?: string[];
  tools?: boolean;
  minIntervalMs?: number;
  idleTimeoutMs?: number;
  contextWindow?: number;
  /**
   * The language of status messages and the panel: en, zh, ja, de or ru. The default is English, or in the panel the
   * browser's.
   */
  lang?: string;
  /** The panel's port. The default is any free one. */
  webPort?: number;
  /** The folder in which loops save their state across restarts. By default nothing is saved. */
  stateDir?: string;
  /** The default is the process's working directory. */
  cwd?: string;
  /** The default is the process's environment. */
  env?: Record<string, string | undefined>;
}
