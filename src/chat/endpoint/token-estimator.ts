export interface Overflow {
  window?: number;
  promptTokens?: number;
}

/** The size of a request. */
export interface Size {
  bytes: number;
  /** How many tokens a byte of such text takes in the tokenizers of small local models. */
  density: number;
}

/** Prose takes about this many tokens a byte, and no other text takes much fewer. */
const LEAST_DENSITY = 0.25;
/**
 * Each match is about one token: a part of a word, a run of spaces or brackets, or any other character. Qwen,
 * Gemma and Mistral give each digit a token, which is why a log takes twice as many as prose.
 */
const PIECE = / ?[A-Z]?[a-z]{1,7}| ?[A-Z]{1,3}| ?[\u0370-\u07ff]{1,2}| {1,8}|["{}[\]:,]{1,3}|\\.|./gs;
/** A longer request is judged by its end, which is its newest text. */
const SAMPLE_LENGTH = 2 ** 17;
/** Texts whose densities differ by no more than this share count as alike. */
const ALIKE = 0.1;

export function sizeOf(body: unknown): Size {
  const text = JSON.stringify(body);
  const sample = text.slice(-SAMPLE_LENGTH);
  const density = (sample.match(PIECE)?.length ?? 0) / Buffer.byteLength(sample);
  return { bytes: Buffer.byteLength(text), density: Math.max(LEAST_DENSITY, density) };
}

/** Estimates a model's tokens: from what a text is made of, until its server has reported on text like it. */
export class TokenEstimator {
  /** The density of the last request that the server counted, and the tokens that it took for each byte. */
  private reported?: { density: number; rate: number };
  private suspectedWindow?: number;
  private belowTruncation = Infinity;

  constructor(public window: number | undefined) {}

  /** The request size to aim for while the context window is unknown. A larger prompt is still sent. */
  get safeBytes(): number {
    return this.window ? Infinity : this.belowTruncation;
  }

  /** The tokens for each byte of a text that is not at hand, such as a reply to come. */
  get usualRate(): number {
    return this.reported?.rate ?? LEAST_DENSITY;
  }

  /** Returns a cautious estimate, because a server may cut a request that is too long and say nothing. */
  tokensIn({ bytes, density }: Size): number {
    const { reported } = this;
    const isDenserThanMost = reported !== undefined && reported.rate > reported.density;
    const cautious = isDenserThanMost ? Math.max(density, reported.rate) : density;
    return Math.ceil(bytes * (this.reportedRateFor(density) ?? cautious));
  }

  /** Returns a hopeful estimate, because a request that may fit must not be refused here. */
  leastTokensIn({ bytes, density }: Size): number {
    const reportedRate = this.reportedRateFor(density);
    return Math.ceil(bytes * (reportedRate ? reportedRate * (1 - ALIKE) : LEAST_DENSITY));
  }

  calibrate({ bytes, density }: Size, tokens: number): void {
    const rate = tokens / bytes;
    // No tokenizer has a rate outside this range, so such a figure counts something else, such as only uncached tokens.
    if (rate >= 0.125 && rate <= 2) this.reported = { density, rate };
  }

  learnFromOverflow(size: Size, { window, promptTokens }: Overflow): void {
    if (window) this.window = Math.min(window, this.window ?? Infinity);
    if (promptTokens) this.calibrate(size, promptTokens);
    else if (window && this.tokensIn(size) < window) this.calibrate(size, window);
  }

  /**
   * Takes the reported count for the context window once it has come twice, because a wrong guess would refuse good
   * prompts.
   */
  learnFromTruncation(size: Size, reported: number): void {
    if (reported === this.suspectedWindow) this.window ??= reported;
    this.suspectedWindow = reported;
    this.belowTruncation = size.bytes * Math.min(0.7, reported / this.tokensIn(size));
  }

  hasReportedOn({ density }: Size): boolean {
    return this.reportedRateFor(density) !== undefined;
  }

  private reportedRateFor(density: number): number | undefined {
    const { reported } = this;
    const isAlike = reported !== undefined && Math.abs(density / reported.density - 1) <= ALIKE;
    return isAlike ? (reported.rate * density) / reported.density : undefined;
  }
}
