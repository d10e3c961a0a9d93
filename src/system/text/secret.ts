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

/** Hides a secret in chunks. An ending that may begin it is held, unless it is too short to matter. */
export class SecretFilter implements Filter {
  private tail = "";
  /** How much of `tail` has been passed on already. */
  private shown = 0;

  constructor(private readonly secret: string) {}

  push(chunk: string): string {
    const { secret, tail } = this;
    const text = (tail + chunk).replaceAll(secret, HIDDEN);
    const from = text.startsWith(tail) ? this.shown : 0;
    let length = Math.min(secret.length - 1, text.length);
    while (!text.endsWith(secret.slice(0, length))) length--;
    const to = length < SHORTEST_HELD ? text.length : Math.max(from, text.length - length);
    this.tail = text.slice(text.length - length);
    this.shown = to - (text.length - length);
    return text.slice(from, to);
  }

  flush(): string {
    const held = this.tail.slice(this.shown);
    this.tail = "";
    this.shown = 0;
    return held;
  }
}
