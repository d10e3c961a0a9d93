import { MarkdownStream } from "./markdown.js";
import type { Screen, Style } from "./screen.js";
import { Wrapper } from "./wrap.js";

const WORD_HOLD_MS = 120;

export const newMarkdown = (screen: Screen): MarkdownStream =>
  new MarkdownStream((style, text) => screen.paint(style, text), screen.columns);

/** Writes a reply or its reasoning to a terminal, styled and then wrapped at words. */
export class ProseWriter {
  private markdown?: MarkdownStream;
  private wrapper: Wrapper;
  private holdTimer?: NodeJS.Timeout;

  /** Without a `style`, the text is rendered as Markdown. */
  constructor(
    private readonly screen: Screen,
    private readonly style: Style | undefined,
    private readonly onFailure: (error: unknown) => void,
  ) {
    this.wrapper = new Wrapper(screen.columns);
    if (!style && screen.hasColour("stdout")) this.markdown = newMarkdown(screen);
  }

  push(text: string): void {
    this.write(text, () => this.wrapper.push(this.markdown?.push(text) ?? this.screen.paint(this.style, text)));
    clearTimeout(this.holdTimer);
    this.holdTimer = setTimeout(() => this.release(), WORD_HOLD_MS);
  }

  end(): void {
    clearTimeout(this.holdTimer);
    this.write("", () => this.wrapper.push(this.markdown?.end() ?? "") + this.wrapper.end());
  }

  private release(): void {
    this.write("", () => this.wrapper.push(this.markdown?.release() ?? "") + this.wrapper.release());
  }

  /** If `layOut` throws, `text` and everything buffered before it are shown unstyled. */
  private write(text: string, layOut: () => string): void {
    const unshown = this.wrapper.buffered + (this.markdown?.buffered ?? "") + text;
    try {
      this.screen.write(layOut());
    } catch (error) {
      this.screen.write(unshown);
      this.wrapper = new Wrapper(this.screen.columns);
      this.markdown &&= newMarkdown(this.screen);
      this.onFailure(error);
    }
  }
}
