import { timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { asObject, parseJson } from "../system/json.js";
import { formatLimit, LIMITS } from "../system/limits.js";
import { readAtMost } from "../system/text/bytes.js";

// Checks each request to the panel, because anyone who can start a loop can run commands.

export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
    /** The part of a /loop line that is at fault. */
    readonly about?: string,
  ) {
    super(message);
  }
}

export const SAFE_HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cross-origin-resource-policy": "same-origin",
  "cache-control": "no-store",
};

/** Checks Host and Origin, because another site can point its own name at 127.0.0.1, or make a browser post here. */
export function checkSource({ headers: { host = "", origin } }: IncomingMessage, port: number): void {
  const ours = ["127.0.0.1", "localhost"].map((name) => new URL(`http://${name}:${port}`).host);
  if (!ours.includes(host.toLowerCase())) throw new HttpError(403, `the Host must be ${ours.join(" or ")}`);
  if (origin !== undefined && origin !== `http://${host}`)
    throw new HttpError(403, "requests from other origins are refused");
}

/** The token is sent in a header and never in a cookie, because all ports of a host share cookies. */
export function checkToken({ headers }: IncomingMessage, token: string): void {
  const given = Buffer.from(/^bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1] ?? "");
  if (given.length === token.length && timingSafeEqual(given, Buffer.from(token))) return;
  throw new HttpError(401, "send the token from the panel's address as: Authorization: Bearer TOKEN");
}

export async function readArgs(request: IncomingMessage): Promise<string> {
  // The socket stays open if reading stops early, or the error response would never arrive.
  const { bytes, whole } = await readAtMost(request.iterator({ destroyOnReturn: false }), LIMITS.line);
  if (!whole) throw new HttpError(413, `the body is larger than the limit of ${formatLimit(LIMITS.line)}`);
  const { args } = asObject(parseJson(bytes.toString()));
  if (typeof args !== "string") throw new HttpError(400, 'the body must be JSON like {"args": "5m check CI"}');
  return args;
}
