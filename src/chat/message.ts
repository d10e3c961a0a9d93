import type { Json } from "../system/json.js";

// Transcripts store these shapes: changing one needs a new transcript version.

export interface ToolCall {
  id: string;
  name: string;
  arguments: string;
}

/** Reasoning state that a provider wants back, and that any other provider may refuse. */
export interface ReasoningEcho {
  /** The endpoint and model that sent it. */
  from: string;
  message: Json;
  /** Each tool call's `extra_content`, by the call's id. */
  calls: Json;
  /** The output of a reply through the Responses API. */
  items?: Json[];
}

export type Message =
  | { role: "user"; content: string }
  | { role: "assistant"; content: string; calls?: ToolCall[]; echo?: ReasoningEcho }
  | { role: "tool"; content: string; callId: string };

/** Text that goes with a prompt without being part of it. */
export interface DataBlock {
  source: string;
  text: string;
  /**
   * Returns the start of the text that fits in `bytes`, if the rest can be sent later. Without this, long text loses
   * its middle.
   */
  cut?(bytes: number): string;
}

export const outputAsData = (command: string, text: string, exitCode?: number | null): DataBlock => ({
  source: `output of \`${command}\`, ${typeof exitCode === "number" ? `exit status ${exitCode}` : "interrupted"}`,
  text,
});

export const markAsData = ({ source, text }: DataBlock): string =>
  `<data source=${JSON.stringify(source)}>\n${text.trimEnd().replace(/<\/data/gi, "<\\/data")}\n</data>`;
