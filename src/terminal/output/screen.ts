import { styleText } from "node:util";
import type { Env } from "../../system/folders.js";
import { Wrapper } from "./wrap.js";

export type Stream = "stdout" | "stderr";

/** What stays below the output: the prompt, or a status line. */
export interface Footer {
  draw(): void;
  erase(): void;
}

export type Style = "bold" | "dim" | "italic" | "red" | "green" | "yellow" | "cyan";

/**
 * Writes output above the footer. It erases the footer, prints, and draws the footer again once the line is complete.
 */
export class Screen {
  /** Output goes to a terminal that can move its cursor. */
  readonly isRich: boolean;
  /** The prompt, which replaces the status line while it is set. */
  prompt?: Footer;
  status?: () => string;
  /** The text that has been typed ahead. */
  typed = "";
  /** A note on the lines that wait for the foreground to finish. */
  queued = "";
  private drawn?: Footer;
  private openLine?: Stream;
  private willDraw = false;
  private draining?: Promise<void>;

  constructor(readonly env: Env) {
    this.isRich = Boolean(process.stdout.isTTY) && env.TERM !== "dumb";
  }

  hasColour(stream: Stream): boolean {
    return Boolean(process[stream].isTTY) && this.env.TERM !== "dumb" && !this.env.NO_COLOR;
  }

  paint(style: Style | undefined, text: string, stream: Stream = "stdout"): string {
    if (!style || !text || !this.hasColour(stream)) return text;
    return styleText(style, text, { validateStream: false });
  }

  readonly columns = (): number => process.stdout.columns || process.stderr.columns || 80;

  /** Wraps text at words on a terminal. A pipe gets the text unchanged. */
  wrapped(text: string, stream: Stream = "stdout"): string {
    if (!process[stream].isTTY) return text;
    const wrapper = new Wrapper(this.columns);
    return wrapper.push(text) + wrapper.end();
  }

  write(text: string, stream: Stream = "stdout"): void {
    if (!text) return;
    this.refresh();
    process[stream].write(text);
    this.openLine = /\n(\x1b\[\d+m)*$/.test(text.slice(-32)) ? undefined : stream;
  }

  endLine(): void {
    if (this.openLine) this.write("\n", this.openLine);
  }

  line(text: string, stream: Stream = "stdout", style?: Style): void {
    this.endLine();
    this.write(`${this.paint(style, text, stream)}\n`, stream);
  }

  /** Erases the footer now, and draws it again after whatever else is about to be printed. */
  refresh(): void {
    this.drawn?.erase();
    this.drawn = undefined;
    if (this.willDraw) return;
    this.willDraw = true;
    queueMicrotask(() => this.draw());
  }

  private draw(): void {
    this.willDraw = false;
    if (this.drawn || this.openLine) return;
    const hasStatus = this.isRich && Boolean(this.status || this.typed || this.queued);
    this.drawn = this.prompt ?? (hasStatus ? this.statusLine : undefined);
    this.drawn?.draw();
  }

  /** Redraws the status line, unless a prompt is showing, which must not flicker. */
  refreshStatus(): void {
    if (!this.prompt) this.refresh();
  }

  isShowing(footer: Footer): boolean {
    return this.drawn === footer;
  }

  /** Leaves the footer on screen as ordinary output, as happens to the prompt on Enter. */
  keepFooter(): void {
    this.drawn = undefined;
  }

  /** Resolves when a slow reader of stdout has caught up. */
  drained(): Promise<void> | undefined {
    if (!process.stdout.writableNeedDrain) return undefined;
    this.draining ??= new Promise<void>((resolve) => process.stdout.once("drain", resolve)).then(() => {
      this.draining = undefined;
    });
    return this.draining;
  }

  // The status line is drawn with wrapping off, so that it is one row at any width.
  private readonly statusLine: Footer = {
    draw: () => {
      const room = Math.floor((process.stdout.columns - 3) / (/[^ -~]/.test(this.typed) ? 2 : 1));
      const text = this.typed
        ? `> ${[...this.typed].slice(-room).join("")}`
        : `${this.paint("dim", [this.status?.(), this.queued].filter(Boolean).join(" · "))}\r`;
      process.stdout.write(`\x1b[?7l${text}\x1b[?7h`);
    },
    erase: () => process.stdout.write("\r\x1b[J"),
  };
}
