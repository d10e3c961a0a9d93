import type { Env } from "../folders.js";

// Decides which variables hold a secret, by their names and their values.

const WORDS = "TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|WEBHOOK|(?:API|ACCESS|PRIVATE|SECRET)_?KEY";
/** A name that ends like this holds a secret, as PGPASSWORD and DB_PASS do. */
const SURE_NAME = new RegExp(`(${WORDS}|(^|_|SSH)PASS|_PWD)$`, "i");
/** Such a name may hold a setting, as SORT_KEY and TOKEN_URL do, so its value must also look random. */
const LIKELY_NAME = new RegExp(`${WORDS}|(^|_)(KEY|PAT|AUTH)$`, "i");
/** Every name of either kind has one of these, if it is in capitals. */
export const WORD_IN_A_NAME = `${WORDS}|PASS|PWD|KEY|PAT|AUTH`;

export const MIN_SECRET_LENGTH = 6;
const SHORT_WORD_OR_NUMBER = /^([A-Z]?[a-z]{1,8}|[A-Z]{1,8}|[\d.:/-]{1,11})$/;
const PATH = /^(~|\.{0,2})\/|^[a-z._-]+(\/[a-z._-]+)+$/;
/** Base64 can start with a slash, but few paths have capitals and digits, and neither a dot nor a dash. */
const BASE64 = /^(?=.*[A-Z])(?=.*\d)[A-Za-z\d+/=]{16,}$/;
const RANDOM_PART = /[^\s_.:/-]{16}|(?=[^\s_.:/-]{0,7}\d)[^\s_.:/-]{8}/;

/** Masking a value such as `true`, `postgres` or a path would garble text that has nothing to do with the secret. */
export function isOrdinary(value: string): boolean {
  const isPath = PATH.test(value) && !BASE64.test(value);
  return value.length < MIN_SECRET_LENGTH || SHORT_WORD_OR_NUMBER.test(value) || isPath;
}

export function isSecret(name: string, value: string): boolean {
  const isNamedSo = SURE_NAME.test(name) || (LIKELY_NAME.test(name) && RANDOM_PART.test(value));
  return isNamedSo && !isOrdinary(value);
}

/** Maps each secret that `env` holds, in each form in which a program may print it, to the name of its variable. */
export function secretsIn(env: Env): Map<string, string> {
  const secrets = new Map<string, string>();
  for (const [name, value = ""] of Object.entries(env)) {
    // Output is masked line by line, so each line of a value counts by itself.
    const found = value.split("\n").flatMap((line) => secretsInLine(name, line.trim()));
    for (const secret of found.filter((text) => !Object.hasOwn(env, text))) {
      for (const form of printedFormsOf(secret)) secrets.set(form, name);
    }
  }
  return secrets;
}

function secretsInLine(name: string, line: string): string[] {
  const isHeader = name === "OPENAI_CUSTOM_HEADERS";
  // A header's name and its scheme, such as Bearer, are no secret.
  const value = isHeader ? line.replace(/^[^:]*:\s*([a-z]+ +)?/i, "") : line;
  const url = /^\w[\w+]*:\/\/(?:[^/:]*:([^/]*)@)?[^/]*(.*)/.exec(value);
  if (!url) return (isHeader ? !isOrdinary(value) : isSecret(name, value)) ? [value] : [];

  // A program may print a URL's password or its path apart from the rest, as `curl -v` does for a webhook.
  const [, password = "", path = ""] = url;
  const ofPath = path.split(/[/?&=#]/).filter((part) => RANDOM_PART.test(part) && isSecret(name, part));
  return isOrdinary(password) ? ofPath : [password, ...ofPath];
}

const printedFormsOf = (secret: string) => [
  secret,
  encodeURIComponent(secret.toWellFormed()),
  JSON.stringify(secret).slice(1, -1),
];
