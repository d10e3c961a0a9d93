import type { Footer } from "./screen.js";

/** Where typed lines come from. While it is not on screen it still takes keys, unseen. */
export interface Editor extends Footer {
  label: string;
  readonly draft: string;
  setDraft(text: string): void;
  close(): void;
}

export interface EditorHandlers {
  /** `wasShown` is false for a line typed ahead. */
  line(text: string, wasShown: boolean): void;
  edited(): void;
  interrupt(): void;
  escape(): void;
  end(): void;
  fold(pasted: string): string;
  complete(line: string): [string[], string];
}
