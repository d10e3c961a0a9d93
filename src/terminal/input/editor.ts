import type { Footer } from "../output/screen.js";

export const FLUSH_INPUT_MS = 20;

/** Where typed lines come from. While it is not on screen it still takes keys, unseen. */
export interface Editor extends Footer {
  label: string;
  readonly draft: string;
  setDraft(text: string): void;
  /** Brings keys that are on their way into the draft. */
  flushInput(signal: AbortSignal): Promise<unknown>;
  close(): void;
}

export interface EditorHandlers {
  line(text: string): void;
  edited(): void;
  interrupt(): void;
  escape(): void;
  end(): void;
  fold(pasted: string): string;
  complete(line: string): [string[], string];
}
