import type { Env } from "../folders.js";
import { HeldValues } from "./held-values.js";
import { hasMark, withoutFingerprints } from "./mark.js";
import { maskByPlace } from "./places.js";
import { PrivateKeys } from "./private-keys.js";
import { secretsIn } from "./variables.js";

export type Mask = (text: string) => string;

/**
 * Masks the user's secrets in what is sent or stored. `/run` shows the real text, and conditions test it.
 *
 * Every request and notification passes `forSending`, and every stored file `mask`. A command's output is also masked as
 * it is collected, because a secret that has been cut or diffed may no longer be recognized.
 */
export class Masker {
  /** Called the first time that a text with a masked secret is sent. */
  onFirstSent?: () => void;
  private heldValues?: HeldValues;

  /** `redact` removes loopchat's own secrets, which not even the screen may show. */
  constructor(
    private readonly env: Env,
    private readonly redact: Mask = (text) => text,
  ) {}

  readonly mask: Mask = (text) => this.forStream()(text);

  /** Returns a function that masks one stream, which it must get as whole lines and in order. */
  forStream(): Mask {
    const keys = new PrivateKeys();
    return (lines) => {
      const withoutKeys = keys.mask(lines);
      return maskByPlace(this.maskHeld(withoutKeys));
    };
  }

  /** Masks only the secrets that the environment still holds, for a text that the user must be able to restore. */
  readonly maskHeld: Mask = (text) => {
    this.heldValues ??= new HeldValues(secretsIn(this.env));
    return this.heldValues.mask(this.redact(text));
  };

  readonly forSending: Mask = (text) => {
    const masked = this.mask(text);
    if (!hasMark(masked)) return masked;
    const { onFirstSent } = this;
    this.onFirstSent = undefined;
    onFirstSent?.();
    return withoutFingerprints(masked);
  };

  /** Returns `text` as it was written, as it is stored, and as a model would repeat it. */
  formsOf(text: string): string[] {
    const masked = this.mask(text);
    return [text, masked, withoutFingerprints(masked)];
  }
}
