export interface Overflow {
  window?: number;
  promptTokens?: number;
}

/** Estimates a model's tokens from bytes, at the rate that its server last reported. */
export class TokenGauge {
  private tokensPerByte = 0.25;

  constructor(public window: number | undefined) {}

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

  /** Ollama answers an overlong prompt with 200. The only sign is a count that is too low, or at the window's edge. */
  looksTruncated(bytes: number, reported: number, isOllama: boolean): boolean {
    if (reported < 1000) return false;
    const expected = this.tokensIn(bytes);
    const atEdge = (edge: number) => Math.abs(reported - edge) <= 4;
    // Windows are nearly always a power of two.
    const edge = this.window ?? 2 ** Math.round(Math.log2(reported));
    if (isOllama) return expected > reported * 2 || atEdge(edge);
    return !this.window && expected > reported * 1.1 && atEdge(edge);
  }
}
