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

  /** While the window is unknown: a size to aim for, though a larger prompt is not refused. */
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
    // No tokenizer falls outside this range: such a figure counts something else, like uncached tokens only.
    if (rate >= 0.125 && rate <= 2) this.tokensPerByte = rate;
  }

  learnFromOverflow(bytes: number, { window, promptTokens }: Overflow): void {
    if (window) this.window = Math.min(window, this.window ?? Infinity);
    if (promptTokens) this.calibrate(bytes, promptTokens);
    else if (window && this.tokensIn(bytes) < window) this.calibrate(bytes, window);
  }

  /** Ollama answers an overlong prompt with 200. The only sign is a count that is too low, or at the window's edge
   * or, in newer versions, its middle. */
  looksTruncated(bytes: number, reported: number, isOllama: boolean): boolean {
    if (reported < 2000) return false;
    const expected = this.tokensIn(bytes);
    // Windows are nearly always a power of two.
    const offEdge = Math.abs(reported - (this.window ?? 2 ** Math.round(Math.log2(reported))));
    const isHalf = this.window !== undefined && bytes > this.window && Math.abs(reported - this.window / 2) <= 4;
    if (isOllama) return expected > reported * 2 || offEdge <= 4 || isHalf;
    return !this.window && expected > reported * 1.1 && offEdge <= 1;
  }

  /** One such count can be chance, and a window that is too small would refuse good prompts. Two are believed. */
  learnFromTruncation(bytes: number, reported: number): void {
    if (reported === this.suspectedWindow) this.window ??= reported;
    this.suspectedWindow = reported;
    // Either way, the next request is smaller.
    this.belowTruncation = Math.min(bytes * 0.7, this.bytesIn(reported));
    if (this.window && this.tokensIn(bytes) < this.window) this.calibrate(bytes, this.window);
  }
}
