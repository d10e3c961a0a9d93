import { createInterface, type Interface } from "node:readline";
import type { Editor, EditorHandlers } from "./editor.js";
import type { Screen } from "./screen.js";

/** For TERM=dumb: the terminal edits and echoes the line itself, and Ctrl+C arrives as a signal. */
export class DumbEditor implements Editor {
  label = "";
  readonly draft = "";
  private readonly readline: Interface;

  constructor(screen: Screen, on: EditorHandlers) {
    this.readline = createInterface({ input: process.stdin, terminal: false });
    this.readline.on("line", (text) => {
      const wasShown = screen.isShowing(this);
      if (wasShown) screen.keepFooter();
      on.line(text, wasShown);
    });
    this.readline.on("close", on.end);
  }

  setDraft(): void {}

  draw(): void {
    process.stdout.write(this.label);
  }

  erase(): void {
    process.stdout.write("\n");
  }

  close(): void {
    this.readline.close();
  }
}
