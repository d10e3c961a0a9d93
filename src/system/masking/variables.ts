import type { Env } from "../folders.js";

// Decides which variables hold a secret, by their names and their values.

/** These words make a name secret wherever they stand, also at the end of a longer word, as in PGPASSWORD. */
const WORDS = "TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|WEBHOOK|(?:API|ACCESS|PRIVATE)_?KEY";
/** These words have other uses, and count only at the end of a name. */
const LAST_WORDS = "KEY|PASS|SSHPASS|PWD|PAT|AUTH";
const SECRET_NAME = new RegExp(`(${WORDS})(_|$)|(^|_)(${LAST_WORDS})$`, "i");
const ANY_WORD_IN_CAPITALS = new RegExp(`${WORDS}|${LAST_WORDS}`);
/** A name that ends like this says something about a secret, and does not hold it. */
const ABOUT_A_SECRET = /_(NAME|ID|ARN|FILE|PATH|DIR|HOST|USER|USERNAME|TYPE|HEADER|PREFIX)$/i;

export const MIN_SECRET_LENGTH = 6;
const SHORT_WORD_OR_NUMBER = /^([A-Z]?[a-z]{1,11}|[A-Z]{1,11}|[\d.:-]{1,11})$/;
const PATH = /^(~|\.{0,2})\/|^[a-z._-]+(\/[a-z._-]+)+$/;
/** Base64 can start with a slash, but no path is this long with neither a dot nor a dash, and with capitals and digits. */
const BASE64 = /^(?=.*[A-Z])(?=.*\d)[A-Za-z\d+/=]{32,}$/;
const URL_PARTS = /[^/?&=:@#]{16,}/g;

export const isSecretName = (name: string): boolean => SECRET_NAME.test(name) && !ABOUT_A_SECRET.test(name);

export const mayHaveSecretName = (text: string): boolean => ANY_WORD_IN_CAPITALS.test(text);

/** Masking a value such as `true`, `postgres` or a path would garble text that has nothing to do with the secret. */
export function isOrdinary(value: string): boolean {
  const isPath = PATH.test(value) && !BASE64.test(value);
  return value.length < MIN_SECRET_LENGTH || SHORT_WORD_OR_NUMBER.test(value) || isPath;
}

/** Maps each secret that `env` holds, in each form in which a program may print it, to the name of its variable. */
export function secretsIn(env: Env): Map<string, string> {
  const secrets = new Map<string, string>();
  for (const [name, value = ""] of Object.entries(env)) {
    const isSecret = (text: string) => !isOrdinary(text) && !Object.hasOwn(env, text);
    for (const secret of candidatesIn(name, value).flatMap(secretPartsOf).filter(isSecret)) {
      for (const form of printedFormsOf(secret)) secrets.set(form, name);
    }
  }
  return secrets;
}

/** Output is masked line by line, so each line of a value counts by itself. */
function candidatesIn(name: string, value: string): string[] {
  const lines = () => value.split("\n").map((line) => line.trim());
  // A header's name and its scheme, such as Bearer, are no secret.
  if (name === "OPENAI_CUSTOM_HEADERS") return lines().map((line) => line.replace(/^[^:]*:\s*([a-z]+ +)?/i, ""));
  return isSecretName(name) ? lines() : [];
}

/** Of a webhook's address only the long parts of its path are secret, and `curl -v` prints those apart from the host. */
function secretPartsOf(value: string): string[] {
  const [, afterHost] = /^https?:\/\/[^/]*(.*)/.exec(value) ?? [];
  return afterHost === undefined ? [value] : (afterHost.match(URL_PARTS) ?? []);
}

const printedFormsOf = (secret: string) => [
  secret,
  encodeURIComponent(secret.toWellFormed()),
  JSON.stringify(secret).slice(1, -1),
];
