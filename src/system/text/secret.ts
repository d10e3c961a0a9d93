import type { ChunkFilter } from "./plain-text.js";

const PLACEHOLDER = "[key]";
const MIN_BUFFERED_LENGTH = 4;
/** A prefix of this length identifies a key, as it is longer than the part that all of a provider's keys share. */
export const IDENTIFYING_LENGTH = 16;

/** Redacts what must never be shown, stored or sent: the API key and the panel's token. */
export class Secrets {
  private readonly secrets: string[] = [];

  add(secret: string | undefined): void {
    if (secret) this.secrets.push(secret);
  }

  /** Replaces each secret, and also a long prefix of one, which is what is left when a line is shortened. */
  readonly redact = (text: string): string => this.secrets.reduce(redactWithPrefixes, text);

  /**
   * Returns a filter for incoming chunks that applies `plain` and then redacts, before anything can cut or match a
   * secret.
   */
  createFilter(plain: ChunkFilter): ChunkFilter {
    const filters = [plain, ...this.secrets.map((secret) => new SecretFilter(secret))];
    return {
      push: (chunk) => filters.reduce((text, filter) => filter.push(text), chunk),
      flush: () => filters.reduce((text, filter) => filter.push(text) + filter.flush(), ""),
    };
  }
}

function redactWithPrefixes(text: string, secret: string): string {
  const [first = "", ...rest] = text.replaceAll(secret, PLACEHOLDER).split(secret.slice(0, IDENTIFYING_LENGTH));
  const withoutEnd = (piece: string) => {
    let length = 0;
    while (length < piece.length && piece[length] === secret[IDENTIFYING_LENGTH + length]) length++;
    return piece.slice(length);
  };
  return [first, ...rest.map(withoutEnd)].join(PLACEHOLDER);
}

/**
 * Redacts a secret in chunks as `Secrets.redact` would, so that saved output compares equal with fresh output. The end
 * of a chunk is buffered if it could begin the secret, unless it is too short to matter.
 */
export class SecretFilter implements ChunkFilter {
  private tail = "";
  /** How much of `tail` has been passed on already. */
  private shown = 0;

  constructor(private readonly secret: string) {}

  push(chunk: string): string {
    const { secret, tail } = this;
    const joined = (tail + chunk).replaceAll(secret, PLACEHOLDER);
    let length = Math.min(secret.length - 1, joined.length);
    while (!joined.endsWith(secret.slice(0, length))) length--;
    const finishedLength = joined.length - length;
    const text = redactWithPrefixes(joined.slice(0, finishedLength), secret) + joined.slice(finishedLength);
    const from = text.startsWith(tail) ? this.shown : 0;
    const to = length < MIN_BUFFERED_LENGTH ? text.length : Math.max(from, text.length - length);
    this.tail = text.slice(text.length - length);
    this.shown = to - (text.length - length);
    return text.slice(from, to);
  }

  flush(): string {
    const rest = this.tail.length < IDENTIFYING_LENGTH ? this.tail.slice(this.shown) : PLACEHOLDER;
    this.tail = "";
    this.shown = 0;
    return rest;
  }
}
