import { AbridgedText } from "../text/abridge.js";
import type { Mask, Masker } from "./masker.js";

const MAX_LINE_LENGTH = 2 ** 20;

/** Collects a command's output in bounded memory, and masks each line before anything can cut it. */
export class MaskedOutput {
  private readonly kept = new AbridgedText();
  private readonly mask: Mask;
  private unfinishedLine = "";

  constructor(masker: Masker) {
    this.mask = masker.forStream();
  }

  push(chunk: string): void {
    const end = chunk.lastIndexOf("\n") + 1;
    if (end > 0) this.keep(chunk.slice(0, end));
    this.unfinishedLine += chunk.slice(end);
    if (this.unfinishedLine.length > MAX_LINE_LENGTH) this.keep("");
  }

  /** Returns the output, once no more will come. */
  toString(): string {
    if (this.unfinishedLine) this.keep("");
    return this.kept.toString();
  }

  private keep(lines: string): void {
    this.kept.push(this.mask(this.unfinishedLine + lines));
    this.unfinishedLine = "";
  }
}
