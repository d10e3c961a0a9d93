import { createHash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { MaskedOutput } from "../../../src/system/masking/masked-output.ts";
import { Masker } from "../../../src/system/masking/masker.ts";

const TOKEN = "made_up_Zq81LmPx73VbNc52RtYw";
const sent = (text, env = {}) => new Masker(env).forSending(text);
/** A made-up key, laid out as OpenSSL and OpenSSH do it. */
function pem(kind, bytes, width = 64, headers = "") {
  const body = createHash("shake256", { outputLength: bytes }).update(kind).digest("base64");
  const lines = body.match(new RegExp(`.{1,${width}}`, "g")).join("\n");
  return `-----BEGIN ${kind}PRIVATE KEY-----\n${headers}${lines}\n-----END ${kind}PRIVATE KEY-----\n`;
}
const KEY = pem("", 634);
const longLinesOf = (key) => key.split("\n").filter((line) => /^[\w+/=]{20,}$/.test(line));

test.each([
  ...["GITHUB_TOKEN", "DB_PASSWORD", "PGPASSWORD", "AWS_SECRET_ACCESS_KEY", "SECRET_KEY_BASE", "STRIPE_KEY"],
  ...["npm_config__authToken", "MYSQL_PWD", "SSHPASS", "API_KEY_STAGING", "GITLAB_PAT", "API_KEYS", "DB_PASSWORD2"],
])("the value of %s is masked, and its mark names it", (name) => {
  expect(sent(`got ${TOKEN}.`, { [name]: TOKEN })).toBe(`got [masked ${name}].`);
});

test.each(["GIT_CONFIG_KEY_0", "KEYBOARD", "COMPASS", "GIT_AUTHOR"])("%s does not hold a secret", (name) =>
  expect(sent(TOKEN, { [name]: TOKEN })).toBe(TOKEN),
);

test.each([
  ...["true", "a1", "postgres", "Disabled", "86400000", "2023-06-01", "/run/secrets/db_password", "~/.ssh/id_ed25519"],
  ...["application/json", "https://example.com/oauth2/v1/token", "OTHER_VARIABLE"],
])("the ordinary value %s is not masked", (value) => {
  expect(sent(`is ${value}`, { DB_PASSWORD: value, OTHER_VARIABLE: "" })).toBe(`is ${value}`);
});

test.each([
  "hunter2",
  "supersecret",
  "/Kabcdef+Qw3rtyuiop12",
  "P@ss.w(rd*",
  "correct horse battery",
  "/K7mdEnG9bPxRfiCY0exampleKey/wJalrXUtnFE",
  'a"b\\c 1é',
])("the password %s is masked, also as a URL or JSON writes it", (value) => {
  const text = [value, encodeURIComponent(value), JSON.stringify(value)].join(" ");
  expect(sent(text, { A_PASS: value })).toBe('[masked A_PASS] [masked A_PASS] "[masked A_PASS]"');
});

test("of custom headers, a webhook and a value of several lines, each secret part is masked by itself", () => {
  const env = {
    OPENAI_CUSTOM_HEADERS: "X-Title: loopchat\nX-Gateway: Bearer gw-1234-abcd\r",
    WEBHOOK_URL: "https://hooks.example.com/services/T01/B02/aaaaBBBBccccDDDD1111",
    APP_SECRET: "first-line-111\nsecond-line-222",
  };
  expect(sent("loopchat Bearer gw-1234-abcd POST /services/T01/B02/aaaaBBBBccccDDDD1111 second-line-222", env)).toBe(
    "loopchat Bearer [masked OPENAI_CUSTOM_HEADERS] POST /services/T01/B02/[masked WEBHOOK_URL] [masked APP_SECRET]",
  );
});

test("a setting under a name that only may be secret is not masked, and a URL's password is by itself", () => {
  const env = {
    SONAR_PROJECT_KEY: "my-service",
    SECRET_MANAGER_REGION: "us-east-1",
    DB: "pg://a:pw-1234@db/shop2026x",
  };
  expect(sent("my-service us-east-1 pw-1234 shop2026x", env)).toBe("my-service us-east-1 [masked DB] shop2026x");
});

test("what a cut leaves of a secret is masked, but not another value that starts like it", () => {
  const env = { A_TOKEN: TOKEN };
  expect(sent(`${TOKEN.slice(0, 7)}… ${TOKEN.slice(0, 20)}\n`, env)).toBe("[masked A_TOKEN]… [masked A_TOKEN]\n");
  const others = `${TOKEN.slice(0, 7)} ${TOKEN.slice(0, 20)}other`;
  expect(sent(others, env)).toBe(others);
});

test("a secret that starts with another is masked whole", () => {
  const env = { A_TOKEN: TOKEN, B_TOKEN: `${TOKEN}-and-more`, C_TOKEN: TOKEN.slice(0, 9) };
  expect(sent(`${TOKEN}-and-more ${TOKEN}`, env)).toBe("[masked B_TOKEN] [masked A_TOKEN]");
});

test.each([
  ["psql postgres://app:p@ss:w0rd@db/shop", "psql postgres://app:[masked]@db/shop"],
  ["redis://:pw@db", "redis://:[masked]@db"],
  ["redis://app:cut-sh…", "redis://app:[masked]…"],
  [`https://${TOKEN}@git.example.com/a`, "https://[masked]@git.example.com/a"],
  ["> Authorization: Basic YXBwOmh1bnRlcjI=", "> Authorization: Basic [masked]"],
  ['{"authorization":"Bearer abc.def-ghi"}', '{"authorization":"Bearer [masked]"}'],
  ["STRIPE_KEY=live_1234abcd\nPORT=80", "STRIPE_KEY=[masked]\nPORT=80"],
  ['export DB_PASSWORD="two words 1"', 'export DB_PASSWORD="[masked]"'],
  ["pg://me@server:Xk9(abc@db A_PASSWORD=Xk9(abc", "pg://me@server:[masked]@db A_PASSWORD=[masked]"],
  ["AUTHORIZATION: lin_api_1234", "AUTHORIZATION: [masked]"],
  ["{ Authorization: 'Bot 12|abcd:efgh' }", "{ Authorization: 'Bot [masked]' }"],
  ['CMD="DB_PASSWORD=abc-123 ./run"', 'CMD="DB_PASSWORD=[masked] ./run"'],
  ["API_KEY=abc123xyz,status=500", "API_KEY=[masked],status=500"],
  [String.raw`"A=1\nDB_PASSWORD=\"abc-123\""`, String.raw`"A=1\nDB_PASSWORD=\"[masked]\""`],
])("%s is masked by its place", (text, expected) => expect(sent(text)).toBe(expected));

test.each([
  ...["http://localhost:8080/a@b", "ssh://git@host", '{"a":"http://b:1","c":"d@e"}', "pg://app:$DB_PASSWORD@db"],
  ...['-H "Authorization: Bearer $TOKEN"', "A_TOKEN=$(gh auth token)", "API_KEY=os.getenv(NAME)", "USE_TOKEN=true"],
  ...["REQUEST=abc-123456", "SORT_KEY=created_at", "TESTS_PASS=118/120", "TOKEN_EXPIRES_AT=2026-01-01T10:00:00Z"],
  ...["authorization: token expired", "Authorization: basic authentication failed", 'A_TOKEN="$gh_token"'],
  ...["API_KEY=process.env.API_KEY;", "http://localhost:3000?to=a@b", "ssh://deploy-production-user@host"],
])("%s holds no secret", (text) => expect(sent(text)).toBe(text));

const withPrefix = (prefix) => (key) => key.replace(/^/gm, prefix);

test.each([
  ["as a file", (key) => key],
  ["with CRLF", (key) => key.replaceAll("\n", "\r\n")],
  ["in JSON", (key) => JSON.stringify({ private_key: key })],
  ["in JSON inside JSON", (key) => JSON.stringify(JSON.stringify({ private_key: key }))],
  ["in JSON with escaped slashes", (key) => JSON.stringify(key).replaceAll("/", "\\/")],
  ["in YAML", withPrefix("    ")],
  ["in a diff", withPrefix("+")],
  ["in a log", withPrefix("web-1  | 2026-01-01 12:00:00 ")],
  ["between the lines of another service", (key) => key.replaceAll("\n", "\ndb | is ready now\n")],
  ["on one line", (key) => key.replaceAll("\n", " ")],
  ["without its end", (key) => key.replace(/-----END.*/, "")],
  ["without its start", (key) => key.replace(/.*\n/, "")],
])("a private key is masked %s", (_, written) => {
  const encrypted = pem("RSA ", 624, 64, "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n");
  for (const key of [KEY, encrypted, pem("EC ", 121), pem("OPENSSH ", 250, 70)]) {
    const masked = sent(`before it\n${written(key)}\nafter it`);
    const pieces = longLinesOf(key).flatMap((line) => line.match(/\w{8,}/g) ?? []);
    expect(pieces.filter((piece) => masked.includes(piece))).toEqual([]);
    expect(masked).toMatch(/^before it\n.*\nafter it$/s);
  }
});

test("a key's short last line is masked too, and what follows its end is not", () => {
  const text = "-----BEGIN PRIVATE KEY-----\nabcd\nlog: ab==\n-----END PRIVATE KEY-----\nDONE";
  expect(sent(text)).toBe("-----BEGIN PRIVATE KEY-----\n[masked]\nlog: [masked]\n-----END PRIVATE KEY-----\nDONE");
});

test("a certificate stays, and so does most of a log that only mentions how a key begins", () => {
  const certificate = KEY.replaceAll("PRIVATE KEY", "CERTIFICATE");
  expect(sent(certificate)).toBe(certificate);
  const mention = "expected -----BEGIN PRIVATE KEY-----\n";
  expect(sent(`${mention}${"a line\n".repeat(11)}DONE`)).toMatch(/DONE$/);
  expect(sent(`${mention}${"tick\n".repeat(400)}DONE`)).toMatch(/DONE$/);
});

test("a stored text shows that a secret has changed, and a sent one does not tell how", () => {
  const masker = new Masker({});
  const [one, other] = ["pg://a:one@db", "pg://a:two@db"].map(masker.mask);
  expect(one).not.toBe(other);
  expect([one, other].map(masker.forSending)).toEqual(["pg://a:[masked]@db", "pg://a:[masked]@db"]);
});

test("output is masked alike wherever its chunks end, and masking it again changes nothing", () => {
  const masker = new Masker({ A_TOKEN: TOKEN });
  const text = `a ${TOKEN}\n${KEY}pg://app:pw@db\nB_TOKEN=other-123\nAuthorization: Basic abcdefgh\nlast ${TOKEN}`;
  const masked = masker.mask(text);
  expect(masker.mask(masked)).toBe(masked);
  const isAlike = (cuts) => {
    const output = new MaskedOutput(masker);
    const ends = [...cuts.sort((a, b) => a - b), text.length];
    for (const [index, end] of ends.entries()) output.push(text.slice(ends[index - 1] ?? 0, end));
    return output.toString() === masked;
  };
  fc.assert(fc.property(fc.array(fc.nat(text.length), { maxLength: 60, size: "max" }), isAlike), { seed: 1 });
});
