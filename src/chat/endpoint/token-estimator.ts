export interface Overflow {
  window?: number;
  promptTokens?: number;
}

/** Estimates a model's tokens from bytes, at the rate that its server last reported. */
export class TokenEstimator {
  private tokensPerByte = 0.25;
  private suspectedWindow?: number;
  private belowTruncation = Infinity;

  constructor(public window: number | undefined) {}

  /** The request size to aim for while the context window is unknown. A larger prompt is still sent. */
  get safeBytes(): number {
    return this.window ? Infinity : this.belowTruncation;
  }

  tokensIn(bytes: number): number {
    return Math.ceil(bytes * this.tokensPerByte);
  }

  bytesIn(tokens: number): number {
    return tokens / this.tokensPerByte;
  }

  calibrate(bytes: number, tokens: number): void {
    const rate = tokens / bytes;
    // No tokenizer has a rate outside this range, so such a figure counts something else, such as only uncached tokens.
    if (rate >= 0.125 && rate <= 2) this.tokensPerByte = rate;
  }

  learnFromOverflow(bytes: number, { window, promptTokens }: Overflow): void {
    if (window) this.window = Math.min(window, this.window ?? Infinity);
    if (promptTokens) this.calibrate(bytes, promptTokens);
    else if (window && this.tokensIn(bytes) < window) this.calibrate(bytes, window);
  }

  /**
   * Whether the server seems to have cut the prompt in silence, as Ollama does. The only sign is a token count that is
   * too low, or that equals the context window or half of it.
   */
  looksTruncated(bytes: number, reported: number, isOllama: boolean): boolean {
    if (reported < 2000) return false;
    const expected = this.tokensIn(bytes);
    // An unknown context window is guessed to be the nearest power of two.
    const offEdge = Math.abs(reported - (this.window ?? 2 ** Math.round(Math.log2(reported))));
    const isHalf = this.window !== undefined && bytes > this.window && Math.abs(reported - this.window / 2) <= 4;
    if (isOllama) return expected > reported * 2 || offEdge <= 4 || isHalf;
    return !this.window && expected > reported * 1.1 && offEdge <= 1;
  }

  /**
   * Takes the reported count for the context window once it has come twice, because a wrong guess would refuse good
   * prompts.
   */
  learnFromTruncation(bytes: number, reported: number): void {
    if (reported === this.suspectedWindow) this.window ??= reported;
    this.suspectedWindow = reported;
    // The next request is made smaller whether or not the window is now known.
    this.belowTruncation = Math.min(bytes * 0.7, this.bytesIn(reported));
    if (this.window && this.tokensIn(bytes) < this.window) this.calibrate(bytes, this.window);
  }
}
