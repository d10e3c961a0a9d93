import type { Settings } from "../../settings.js";
import type { Request } from "../wire/request.js";
import { matchesAny, type Phrases } from "./phrases.js";

/** A change to the request that a server has asked for. */
export type Quirk =
  | "use_responses"
  | "no_responses"
  | "no_stream_options"
  | "no_reasoning"
  | "no_encrypted"
  | "always_echo"
  | "no_echo"
  | "no_system"
  | "allow_nulls"
  | "no_tools";

interface Remedy {
  askedBy: Phrases;
  /** Returns false if the remedy would change nothing, or would go against the user's own setting. */
  helps?(quirks: Quirks, refusal: string): boolean;
  change?(request: Request, quirks: Quirks): Partial<Request>;
  /** A warning for the user, which is printed after the model's name. */
  warning?: string;
}

/** Remedies are tried in this order. */
export const REMEDIES: Record<Quirk, Remedy> = {
  use_responses: {
    askedBy: {
      OpenAI: /\/responses|not a chat model/i,
      Azure: /chatCompletion operation does not work/i,
      Copilot: /not accessible via the \/chat\/completions/i,
    },
    helps: (quirks) => !quirks.settings.api && quirks.api === "chat" && !quirks.has("no_responses"),
  },
  no_responses: {
    askedBy: {
      Copilot: /responses/i,
      "new-api": /not implemented/i,
    },
    helps: (quirks) => !quirks.settings.api && quirks.api === "responses" && !quirks.hasUsedResponses,
  },
  no_stream_options: {
    askedBy: { "Azure, Mistral": /stream_options/ },
    change: () => ({ asksForUsage: false }),
  },
  no_reasoning: {
    askedBy: { OpenAI: /reasoning_effort/ },
    helps: (quirks, refusal) => quirks.offersToolsInChat && (!quirks.settings.reasoningEffort || /tool/i.test(refusal)),
    change: (_, quirks) => (quirks.offersToolsInChat ? { effort: "none" } : {}),
    warning: "takes tools here only with reasoning off, so it is off",
  },
  no_encrypted: {
    askedBy: {
      "OpenAI, Azure": /encrypted content is not supported/i,
    },
    helps: (quirks) => quirks.api === "responses",
    change: () => ({ asksForEncryptedReasoning: false }),
  },
  always_echo: {
    askedBy: {
      DeepSeek: /reasoning_content.{0,40}must be passed back/i,
      Kimi: /reasoning_content is missing/i,
    },
    change: () => ({ alwaysEchoes: true }),
  },
  no_echo: {
    askedBy: {
      OpenAI: /invalid_encrypted_content|id 'rs_\w*' not found/,
      // These providers refuse any field that they do not know, and name the field in the error.
      Cerebras: /(reasoning(_content|_details)?|extra_content)' is unsupported/,
      "Mistral, Anthropic": /^(?=.*(reasoning_content|reasoning_details|"reasoning"|extra_content)).*not permitted/s,
    },
    change: () => ({ echoTo: undefined }),
  },
  no_system: {
    askedBy: {
      OpenAI: /n(o|')t support\W+system/i,
      Gemini: /developer instruction is not enabled/i,
      "LM Studio": /only user and assistant roles/i,
      vLLM: /system role not supported|roles must alternate/i,
    },
    change: moveSystemIntoFirstMessage,
  },
  allow_nulls: {
    askedBy: { Groq: /did not match schema/ },
    change: () => ({ allowsNulls: true }),
  },
  no_tools: {
    askedBy: {
      "OpenAI, DeepInfra, Gemini": /(tools|(tool|function) calling) is not (supported|enabled)/i,
      Azure: /unrecognized request arguments? supplied:.{0,40}\btools\b/i,
      "Kimi, once reasoning is off": /reasoning_effort.{0,60}not support.{0,10}none/i,
      "llama.cpp": /requires --jinja|unsupported param: tools/i,
      Mistral: /"tools"\],"msg":"extra/i,
      "Ollama, DeepSeek": /not support (tool|function)/i,
      OpenRouter: /support tool use/i,
      vLLM: /enable-auto-tool-choice/,
    },
    helps: (quirks) => quirks.offersTools,
    warning: "does not support tools; going on without them",
  },
};

const QUIRKS = Object.keys(REMEDIES) as Quirk[];

export const quirksNamedIn = (searchText: string): Quirk[] =>
  QUIRKS.filter((quirk) => matchesAny(searchText, REMEDIES[quirk].askedBy));

/** Keeps the changes that one model's server has asked for so far, and applies them to each request. */
export class Quirks {
  /** Once the Responses API has answered, a later error is not taken to mean that the server lacks it. */
  hasUsedResponses = false;
  private readonly learnt = new Set<Quirk>();

  constructor(
    readonly settings: Settings,
    private readonly isOpenAi: boolean,
  ) {}

  get count(): number {
    return this.learnt.size;
  }

  get api(): "chat" | "responses" {
    const prefersResponses = (this.isOpenAi || this.has("use_responses")) && !this.has("no_responses");
    return this.settings.api ?? (prefersResponses ? "responses" : "chat");
  }

  get offersTools(): boolean {
    return this.settings.tools && !this.has("no_tools");
  }

  get offersToolsInChat(): boolean {
    return this.offersTools && this.api === "chat";
  }

  has(quirk: Quirk): boolean {
    return this.learnt.has(quirk);
  }

  /** Adopts the first quirk in `asked` that could fix the refusal, and returns its remedy. */
  learn(asked: Quirk[], refusal: string): Remedy | undefined {
    const couldHelp = (quirk: Quirk) => !this.has(quirk) && (REMEDIES[quirk].helps?.(this, refusal) ?? true);
    const quirk = asked.find(couldHelp);
    if (quirk) {
      this.learnt.add(quirk);
      return REMEDIES[quirk];
    }
    // The server has refused chat completions too, so the next turn tries the Responses API again.
    if (asked.includes("use_responses")) this.learnt.delete("no_responses");
    return undefined;
  }

  adapt(request: Request): Request {
    const changes = [...this.learnt].map((quirk) => REMEDIES[quirk].change?.(request, this));
    return Object.assign({}, request, ...changes);
  }
}

function moveSystemIntoFirstMessage({ system, messages }: Request): Partial<Request> {
  const led = messages.map((message, index) =>
    index === 0 ? { ...message, content: `${system}\n\n${message.content}` } : message,
  );
  return { system: undefined, messages: led };
}
