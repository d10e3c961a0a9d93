import type { Footer } from "../output/screen.js";

export const FLUSH_INPUT_MS = 20;

/** The source of typed lines. It still takes keys while it is not on screen. */
export interface Editor extends Footer {
  label: string;
  readonly draft: string;
  setDraft(text: string): void;
  /** Waits until keys that have already been pressed have reached the draft. */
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
