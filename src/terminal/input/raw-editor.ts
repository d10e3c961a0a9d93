import { createInterface, emitKeypressEvents, type Interface, type Key } from "node:readline";
import { PassThrough, Writable } from "node:stream";
import { LIMITS } from "../../system/limits.js";
import { isBackgroundJob } from "../../system/process/proc.js";
import { sleepInterruptible } from "../../system/time/sleep.js";
import type { Screen } from "../output/screen.js";
import { type Editor, type EditorHandlers, FLUSH_INPUT_MS } from "./editor.js";
import { BREAK, markerLengthAt } from "./paste.js";
import { breaksLine, SequenceJoiner } from "./sequences.js";

const ESCAPE_MS = 25;
const SIGNAL_WAIT_MS = 100;
/** The side of the cursor that a key acts on. */
const SIDE_OF_KEY = new Map<string, "before" | "after">([
  ["backspace", "before"],
  ["left", "before"],
  ["delete", "after"],
  ["right", "after"],
]);

/** Wraps readline, and handles Escape, Ctrl+C, Ctrl+Z and pastes before readline sees them. */
export class RawEditor implements Editor {
  label = "";
  private readonly readline: Interface;
  private isMuted = false;
  private columns = process.stdout.columns;
  private readonly sequences = new SequenceJoiner();
  private paste?: string;
  /** Plain keys that arrived together are collected here, because readline would redraw the line for each. */
  private burst = "";
  private isClosed = false;
  private restoring?: NodeJS.Timeout;

  /** `history` is newest first. The caller adds to it, and readline only browses it. */
  constructor(
    private readonly screen: Screen,
    private readonly on: EditorHandlers,
    private readonly history: string[],
  ) {
    const output = new Writable({
      write: (chunk, _encoding, next) => {
        if (this.isShown && !this.isMuted) process.stdout.write(chunk);
        next();
      },
    });
    Object.defineProperty(output, "columns", { get: () => this.columns });
    const input = new PassThrough();
    const shown = [...history];
    this.readline = createInterface({
      input,
      output,
      terminal: true,
      history: shown,
      historySize: 1e6,
      completer: on.complete,
    });
    this.readline.on("line", (text) => {
      on.line(text);
      shown.splice(0, shown.length, ...this.history);
    });
    emitKeypressEvents(process.stdin, { escapeCodeTimeout: ESCAPE_MS } as never);
    process.stdin.on("keypress", this.onKey).on("end", on.end);
    process.stdout.on("resize", this.onResize);
    process.on("SIGCONT", this.onContinue);
    this.setRaw(true);
  }

  get draft(): string {
    return this.readline.line;
  }

  private get isShown(): boolean {
    return this.screen.isShowing(this);
  }

  setDraft(text: string): void {
    this.readline.write("", { ctrl: true, name: "e" });
    this.readline.write("", { ctrl: true, name: "u" });
    if (text) this.readline.write(text);
  }

  flushInput(signal: AbortSignal): Promise<unknown> {
    return sleepInterruptible(FLUSH_INPUT_MS, signal);
  }

  // readline starts a redraw by moving up as many rows as it last used, so a muted redraw first updates that number.
  draw(): void {
    this.readline.setPrompt(this.label);
    this.isMuted = true;
    this.readline.prompt(true);
    this.isMuted = false;
    process.stdout.write("\n".repeat(this.readline.getCursorPos().rows));
    this.readline.prompt(true);
  }

  erase(): void {
    const { rows } = this.readline.getCursorPos();
    process.stdout.write(`${rows > 0 ? `\x1b[${rows}A` : ""}\r\x1b[J`);
  }

  close(): void {
    process.stdin.off("keypress", this.onKey).pause();
    process.stdout.off("resize", this.onResize);
    this.isClosed = true;
    // Touching the terminal from the background would stop the process.
    if (!isBackgroundJob()) this.setRaw(false);
  }

  private readonly onKey = (typed: string | undefined, pressed: Key): void => {
    const key = this.paste === undefined ? this.sequences.join(pressed) : pressed;
    if (!key) return;
    const text = key === pressed ? typed : undefined;
    const isPlain = text && !key.meta && !/[\0-\x1f\x7f]/.test(text);
    if (isPlain && this.paste === undefined) {
      if (!this.burst) queueMicrotask(this.endBurst);
      this.burst += text;
      return;
    }
    this.endBurst();
    if (key.ctrl && key.name === "c") {
      this.paste = undefined;
      this.on.interrupt();
    } else if (this.paste !== undefined) this.collectPaste(this.paste, key);
    else this.onSpecialKey(text ?? "", key);
  };

  private onSpecialKey(text: string, key: Key): void {
    const control = key.ctrl ? key.name : undefined;
    if (key.name === "paste-start") this.paste = "";
    else if (key.name === "escape") this.on.escape();
    else if (breaksLine(key)) this.insert(BREAK);
    else if (control === "z") this.suspend();
    else if (control === "d" && !this.draft) this.on.end();
    else if (key.name !== "tab" || this.isShown) {
      for (let presses = this.pressesFor(key); presses > 0; presses--) this.readline.write(text, key);
      this.on.edited();
    }
  }

  private readonly endBurst = (): void => {
    const { burst } = this;
    if (!burst) return;
    this.burst = "";
    this.insert(burst);
  };

  private insert(text: string): void {
    this.readline.write(text);
    this.on.edited();
  }

  /** Returns how often to repeat a key, so that a paste's marker is deleted and stepped over as one character. */
  private pressesFor({ name = "", ctrl, meta }: Key): number {
    const side = SIDE_OF_KEY.get(name);
    if (!side || ctrl || meta) return 1;
    return markerLengthAt(this.draft, this.readline.cursor, side) || 1;
  }

  private collectPaste(sofar: string, key: Key): void {
    if (key.name !== "paste-end") {
      // Past the limit the line will be refused, so the rest need not be kept.
      if (sofar.length <= 2 * LIMITS.line) this.paste = sofar + key.sequence;
      return;
    }
    this.paste = undefined;
    this.insert(this.on.fold(sofar));
  }

  // Not every terminal rewraps the draft on a resize. When unsure, this leaves a stale row rather than erase a line of
  // output.
  private readonly onResize = (): void => {
    const { TERM = "", TMUX } = this.screen.env;
    const rewraps = TMUX || /^(tmux|screen)/.test(TERM);
    const { columns } = process.stdout;
    this.columns = rewraps ? columns : Math.max(columns, this.columns);
    this.screen.refresh();
    this.columns = columns;
  };

  // The whole process group is stopped, because under npm the shell waits for npm to stop.
  private suspend(): void {
    this.screen.endLine();
    this.screen.refresh();
    this.setRaw(false);
    process.kill(0, "SIGTSTP");
    this.onContinue();
  }

  // Restores raw mode after a suspend. `kill %1` also sends SIGCONT, so in the background this waits for that signal
  // first.
  private readonly onContinue = (): void => {
    const restore = () => {
      if (this.isClosed) return;
      // After `bg` the process stops itself again. Touching the terminal would stop it inside a system call, where
      // `kill` has no effect.
      if (isBackgroundJob()) {
        process.kill(0, "SIGTSTP");
        return;
      }
      // Raw mode is turned off first, because Node skips a mode that it believes to be set.
      this.setRaw(false);
      this.setRaw(true);
      this.screen.refresh();
    };
    clearTimeout(this.restoring);
    if (process.platform === "linux" && !isBackgroundJob()) restore();
    else this.restoring = setTimeout(restore, SIGNAL_WAIT_MS);
  };

  private setRaw(isOn: boolean): void {
    try {
      process.stdin.setRawMode(isOn);
      process.stdout.write(isOn ? "\x1b[?2004h" : "\x1b[?2004l");
    } catch {
      // The terminal's window has been closed.
    }
  }
}
