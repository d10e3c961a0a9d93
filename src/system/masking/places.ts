import { hasMark, markFor } from "./mark.js";
import { isOrdinary, isSecretName, mayHaveSecretName } from "./variables.js";

// Masks what its place in a line shows to be secret, whatever it looks like.

/** The password may end at the `…` of a line that has been cut short. A long user name with no password is a token. */
const IN_URL = /(:\/\/[^\s/:@"]{0,100}:)([^\s/"]{1,2000})(?=[@…])|(:\/\/)([\w-]{20,2000})(?=@)/g;
/** `curl -v` prints this header, in which a password is encoded and so no longer known by its value. */
const IN_HEADER = /(authorization"?: *"?(?:basic|bearer|token) +)([\w.~+/-]{6,}=*)/gi;
/** `env` and a `.env` file have such lines. */
const ASSIGNMENT = /\b([A-Z][A-Z\d_]{2,80})=("[^"\n]{1,4000}"|'[^'\n]{1,4000}'|[^\s"'\\]+)/g;
/** A variable, a template's field or a call only says where the secret is. */
const REFERENCE = /^(\$([({]|[A-Z_\d]+$)|\{\{|<[\w -]+>$|[\w.]+\()/;

/** Each pattern is tried only after a cheap test, which keeps a flood of output fast. */
export function maskByPlace(text: string): string {
  let masked = text;
  if (text.includes("@") || text.includes("…")) masked = masked.replace(IN_URL, maskInUrl);
  if (text.includes("uthorization")) masked = masked.replace(IN_HEADER, maskAfter);
  if (mayHaveSecretName(text)) masked = masked.replace(ASSIGNMENT, maskAssignment);
  return masked;
}

const maskAfter = (whole: string, lead: string, secret: string) =>
  REFERENCE.test(secret) || hasMark(secret) ? whole : lead + markFor(secret);

const maskInUrl = (whole: string, user: string | undefined, password: string, scheme: string, token: string) =>
  user ? maskAfter(whole, user, password) : maskAfter(whole, scheme, token);

function maskAssignment(whole: string, name: string, quoted: string): string {
  if (!isSecretName(name)) return whole;
  const value = quoted.replace(/^["']|["']$/g, "");
  return isOrdinary(value) ? whole : maskAfter(whole, `${name}=`, value);
}
