import { hasMark, markFor } from "./mark.js";
import { isOrdinary, isSecret, WORD_IN_A_NAME } from "./variables.js";

// Masks what its place in a line shows to be secret, whatever it looks like.

/** The password may end at the `…` of a line that has been cut short. A port is none. */
const URL_PASSWORD = /(:\/\/[^\s/:"]{0,100}:)(?!\d+[?#…])([^\s/"]{1,2000})(?=[@…])/g;
/** A long user name with a digit, and with no password, is a token. */
const URL_TOKEN = /(:\/\/)((?=[\w-]*\d)[\w-]{20,2000})(?=@)/g;
/** `curl -v` prints this header, in which a password is encoded and so no longer known by its value. */
const HEADER = /(authorization\\?["']?: *\[?\\?["']?(?:[a-z]+ +)?)([^\s"'\\]+)/gi;

const HAS_NAME = new RegExp(WORD_IN_A_NAME);
const NAME = String.raw`(?<![A-Z\d_])[A-Z\d_]{0,60}(?:${WORD_IN_A_NAME})[A-Z\d_]{0,60}`;
/** A value without quotes ends at a space, or at the next field of a list or a query. */
const VALUE = String.raw`(?<=["'])[^"'\\\n]+|(?:(?![,;&]\w+=)[^\s"'\\]){1,20000}`;
/** `env` and a `.env` file have such lines. */
const ASSIGNMENT = new RegExp(String.raw`((${NAME})=(?:\\?["'])?)(${VALUE})`, "g");

/** A variable or a template's field only says where the secret is. */
const REFERENCE = /^(\$([({]|[A-Z_\d]+$|[a-z_]+$)|\{\{|<[\w -]+>$)/;
/** So does code, such as `os.getenv(` and `process.env.KEY`. */
const CODE = /^[a-z_]+(\.[a-z_]+)*([([]|\.[A-Z_]+;?$)/;

/** Each pattern is tried only after a cheap test, which keeps a flood of output fast. */
export function maskByPlace(text: string): string {
  const mayHaveLogin = text.includes("@") || text.includes("…");
  const mayHaveHeader = text.includes("uthorization") || text.includes("UTHORIZATION");
  let masked = text;
  if (mayHaveLogin) masked = masked.replace(URL_PASSWORD, maskAfter).replace(URL_TOKEN, maskAfter);
  if (mayHaveHeader) masked = masked.replace(HEADER, maskHeader);
  if (HAS_NAME.test(text)) masked = masked.replace(ASSIGNMENT, maskAssignment);
  return masked;
}

const maskAfter = (whole: string, lead: string, secret: string) =>
  REFERENCE.test(secret) || hasMark(secret) ? whole : lead + markFor(secret);

/** An error message can start like the header, as in "authorization: token expired". */
const maskHeader = (whole: string, lead: string, value: string) =>
  isOrdinary(value) || /^[a-z]{1,15}[.,]?$/.test(value) ? whole : maskAfter(whole, lead, value);

const maskAssignment = (whole: string, lead: string, name: string, value: string) =>
  isSecret(name, value) && !CODE.test(value) ? maskAfter(whole, lead, value) : whole;
