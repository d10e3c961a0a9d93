import type { ChunkFilter } from "./plain-text.js";

const PLACEHOLDER = "[key]";
const MIN_BUFFERED_LENGTH = 4;
/** Longer than the part that a provider's keys all share. */
const IDENTIFYING_LENGTH = 16;

/** What must never be shown, stored or sent: the API key, and the panel's token. */
export class Secrets {
  private readonly secrets: string[] = [];

  add(secret: string | undefined): void {
    if (secret) this.secrets.push(secret);
  }

  /** Also hides the start of one, which is what shortening a typed line leaves. */
  readonly redact = (text: string): string => this.secrets.reduce(redactWithPrefixes, text);

  /** For text that enters in chunks: made `plain`, and the secrets hidden before anything can clip or match them. */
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
 * Hides a secret in chunks, as `Secrets.hide` would, so that a saved output compares equal with a fresh one.
 * An ending that may begin the secret is held, unless it is too short to matter.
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
