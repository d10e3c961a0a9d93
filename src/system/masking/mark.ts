// A mark stands in place of a secret.

export const MARK = "[masked]";
const MARK_START = "[masked";
/** This also matches a mark whose end has been cut off. */
const FINGERPRINTED = /\[masked#[\da-f]{0,4}\]?/g;

export const markNaming = (variable: string): string => `${MARK_START} ${variable}]`;

/** Returns a mark with a short fingerprint of `secret`, so that a watch still notices when the secret changes. */
export function markFor(secret: string): string {
  const hash = process.getBuiltinModule("node:crypto").createHash("sha256").update(secret).digest("hex");
  return `${MARK_START}#${hash.slice(0, 4)}]`;
}

export const hasMark = (text: string): boolean => text.includes(MARK_START);

/** A fingerprint never leaves this machine, because it would help to guess a weak password. */
export const withoutFingerprints = (text: string): string => text.replace(FINGERPRINTED, MARK);
