import { Failure, messageOf, withBrief } from "../../../system/failure.js";
import { asObject, asText } from "../../../system/json.js";
import type { Mask } from "../../../system/masking/masker.js";
import { oneLine, plainText } from "../../../system/text/plain-text.js";
import {
  BadResponse,
  CallAsText,
  EndpointFailure,
  FETCH_GIVES_UP_MS,
  MalformedCall,
  Refusal,
  Stalled,
} from "./faults.js";
import { readRefusal } from "./refusal.js";
import { ruleFor } from "./refusal-rules.js";

interface Target {
  server?: { label: string };
  /** The name of the model. */
  name?: string;
}

type Quote = (text: string) => string;

/** Classifies and words an error from the endpoint. No other code does either. */
export function diagnose(error: unknown, where: Target, mask: Mask): Failure {
  const url = where.server?.label ?? "the endpoint";
  const quote: Quote = (text) => {
    const isPage = /^\s*</.test(text);
    const words = isPage ? (/<title>([^<]*)/i.exec(text)?.[1] ?? "a web page") : text;
    return words.trim() ? `: ${oneLine(mask(plainText(words)), 200)}` : "";
  };
  if (error instanceof Failure) return error;
  if (error instanceof Refusal) return diagnoseRefusal(error, url, where.name, quote);
  if (error instanceof BadResponse) return diagnoseResponse(error, url, quote);
  return diagnoseConnection(error, url, quote);
}

function diagnoseRefusal(refusal: Refusal, url: string, model: string | undefined, quote: Quote): EndpointFailure {
  const details = { ...readRefusal(refusal), url, model };
  const { kind, advice, hints } = ruleFor(details);
  const answer = refusal.status === 200 ? "with an error" : refusal.status;
  const message = quote(details.message);
  const failure = new EndpointFailure(kind, `${url} answered ${answer}${message}`, advice(details), hints?.(details));
  return withBrief(failure, `${refusal.status === 200 ? "an error" : refusal.status}${message}`);
}

function diagnoseResponse(error: BadResponse, url: string, quote: Quote): EndpointFailure {
  const isBadCall = error instanceof MalformedCall;
  const failure = new EndpointFailure("endpoint", `${url} ${error.message}${quote(error.sample)}`, error.advice, {
    transient: isBadCall,
    isBadCall,
    isDiscarded: error instanceof CallAsText,
    // A gateway may answer with a web page because it lacks the Responses path, so chat completions are tried next.
    quirks: error.sample ? ["no_responses"] : [],
  });
  return withBrief(failure, `it ${error.message}`);
}

function diagnoseConnection(error: unknown, url: string, quote: Quote): EndpointFailure {
  let root = error;
  while (root instanceof Error && root.cause) root = root.cause;
  const code = asText(asObject(root).code);
  if (code === "ECONNREFUSED") {
    const advice = "Start the server, or check --base-url and any proxy.";
    const what = `nothing is listening at ${url} (connection refused)`;
    return withBrief(new EndpointFailure("endpoint", what, advice, { transient: true }), "connection refused");
  }
  if (/^UND_ERR_(HEADERS|BODY)_TIMEOUT$/.test(code))
    return diagnoseResponse(new Stalled(FETCH_GIVES_UP_MS), url, quote);
  if (/CERT|SELF_SIGNED|ERR_SSL|ERR_TLS|UNABLE_TO_VERIFY/.test(code)) {
    const advice = "Check http:// against https://; for a private authority, set NODE_EXTRA_CA_CERTS.";
    return withBrief(new EndpointFailure("endpoint", `no secure connection to ${url} (${code})`, advice), code);
  }
  const wasDropped = /^(UND_ERR_SOCKET|ECONNRESET|EPIPE)$/.test(code);
  const what = `the connection to ${url} failed${quote(messageOf(root))}`;
  const failure = new EndpointFailure("endpoint", what, "Check the URL and the network.", {
    transient: true,
    wasDropped,
  });
  return withBrief(failure, `the connection failed${quote(messageOf(root))}`);
}
