import type { Filter } from "./plain-text.js";

const HIDDEN = "[key]";
const SHORTEST_HELD = 4;
/** Longer than the part that a provider's keys all share. */
const TELLING_START = 16;

/** What must never be shown, stored or sent: the API key, and the panel's token. */
export class Secrets {
  private readonly secrets: string[] = [];

  add(secret: string | undefined): void {
    if (secret) this.secrets.push(secret);
  }

  /** Also hides the start of one, which is what shortening a typed line leaves. */
  readonly hide = (text: string): string => this.secrets.reduce(hideWithStarts, text);

  /** For text that enters in chunks: made `plain`, and the secrets hidden before anything can clip or match them. */
  cleaner(plain: Filter): Filter {
    const filters = [plain, ...this.secrets.map((secret) => new SecretFilter(secret))];
    return {
      push: (chunk) => filters.reduce((text, filter) => filter.push(text), chunk),
      flush: () => filters.reduce((text, filter) => filter.push(text) + filter.flush(), ""),
    };
  }
}

function hideWithStarts(text: string, secret: string): string {
  const [first = "", ...rest] = text.replaceAll(secret, HIDDEN).split(secret.slice(0, TELLING_START));
  const withoutEnd = (piece: string) => {
    let length = 0;
    while (length < piece.length && piece[length] === secret[TELLING_START + length]) length++;
    return piece.slice(length);
  };
  return [first, ...rest.map(withoutEnd)].join(HIDDEN);
}

/**
 * Hides a secret in chunks, as `Secrets.hide` would, so that a saved output compares equal with a fresh one.
 * An ending that may begin the secret is held, unless it is too short to matter.
 */
export class SecretFilter implements Filter {
  private tail = "";
  /** How much of `tail` has been passed on already. */
  private shown = 0;

  constructor(private readonly secret: string) {}

  push(chunk: string): string {
    const { secret, tail } = this;
    const joined = (tail + chunk).replaceAll(secret, HIDDEN);
    let length = Math.min(secret.length - 1, joined.length);
    while (!joined.endsWith(secret.slice(0, length))) length--;
    const settled = joined.length - length;
    const text = hideWithStarts(joined.slice(0, settled), secret) + joined.slice(settled);
    const from = text.startsWith(tail) ? this.shown : 0;
    const to = length < SHORTEST_HELD ? text.length : Math.max(from, text.length - length);
    this.tail = text.slice(text.length - length);
    this.shown = to - (text.length - length);
    return text.slice(from, to);
  }

  flush(): string {
    const held = this.tail.length < TELLING_START ? this.tail.slice(this.shown) : HIDDEN;
    this.tail = "";
    this.shown = 0;
    return held;
  }
}
