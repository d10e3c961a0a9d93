const SHORTEST_HELD = 4;

export const hideSecret = (text: string, secret: string | undefined): string =>
  secret ? text.replaceAll(secret, "[key]") : text;

/** `hideSecret` for text in chunks. An ending that may begin the secret is held, unless it is too short to matter. */
export class SecretFilter {
  private tail = "";
  /** How much of `tail` has been passed on already. */
  private shown = 0;

  constructor(private readonly secret: string | undefined) {}

  push(chunk: string): string {
    const { secret, tail } = this;
    if (!secret) return chunk;
    const text = hideSecret(tail + chunk, secret);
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
    [this.tail, this.shown] = ["", 0];
    return held;
  }
}
