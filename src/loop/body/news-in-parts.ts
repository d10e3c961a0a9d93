import type { DataBlock } from "../../chat/message.js";
import { startOf } from "../../system/text/clip.js";
import type { News } from "../base/tick.js";

const MAX_PARTS = 32;
const SOURCE = "one part of the news, which is too long to be given at once; other parts come separately";

/** Hands out news that had to be shortened for the context window, in parts as long as that window takes. */
export class NewsInParts {
  private rest: string;
  private sent = "";
  private count = 0;

  /** `bytesThatFit` is what each of the news's blocks was shortened to. */
  constructor({ data, change }: News, bytesThatFit: number) {
    // A follow's lines can be cut, and those that do not fit wait for its next run.
    const abridged = data.filter(({ text, cut }) => !cut && Buffer.byteLength(text) > bytesThatFit);
    // Beside a change, the whole output is only its background.
    const news = change ?? abridged.map(({ source, text }) => `[${source}]\n${text}\n`).join("");
    const isUnseen = abridged.length > 0 && Buffer.byteLength(news) > bytesThatFit;
    this.rest = isUnseen ? news : "";
  }

  get hasMore(): boolean {
    return this.rest.length > this.sent.length;
  }

  /** Whether the rest would take too many requests, in parts as long as the last. */
  get areTooMany(): boolean {
    return this.count > 0 && this.rest.length > this.sent.length * (MAX_PARTS - this.count + 1);
  }

  next(): DataBlock {
    this.count++;
    const text = this.rest.slice(this.sent.length);
    this.rest = text;
    const cut = (bytes: number) => {
      this.sent = startOf(text, bytes);
      return this.sent;
    };
    return { source: SOURCE, text, cut };
  }
}
