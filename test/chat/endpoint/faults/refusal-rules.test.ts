import { expect, test } from "vitest";
import { diagnose } from "../../../../src/chat/endpoint/faults/diagnose.ts";
import { Refusal } from "../../../../src/chat/endpoint/faults/faults.ts";
import * as phrases from "../../../../src/chat/endpoint/faults/phrases.ts";
import { REMEDIES } from "../../../../src/chat/endpoint/faults/quirks.ts";
import { readRefusal } from "../../../../src/chat/endpoint/faults/refusal.ts";
import { ruleFor } from "../../../../src/chat/endpoint/faults/refusal-rules.ts";
import { ASKED_CHANGES, REFUSALS } from "./refusals.ts";

const rowsOf = (table) => Object.entries(table).flatMap(([name, rows]) => rows.map((row) => ({ name, ...row })));
const refusalOf = ({ status, body, headers = {} }) => new Refusal(status, { error: body }, new Headers(headers));
const nameOf = (row) => ruleFor({ ...readRefusal(refusalOf(row)), url: "", model: "any" }).name;
const factsOf = (row) => diagnose(refusalOf(row), { name: "any" }, String).hints;

test.each(rowsOf(REFUSALS))("$provider's $status means $name ($source)", (row) => {
  expect({ name: nameOf(row), facts: factsOf(row) }).toMatchObject({ name: row.name, facts: row.facts });
});

test.each(rowsOf(REFUSALS).filter(({ status }) => status !== 200))(
  "$provider's $name means the same inside a 200 ($source)",
  ({ name, status, body }) => {
    const error = typeof body === "string" ? { message: body } : body;
    expect(nameOf({ status: 200, body: { ...error, status_code: status } })).toBe(name);
  },
);

test.each(rowsOf(ASKED_CHANGES))("$provider's $status asks for $name ($source)", (row) => {
  expect(factsOf(row).quirks).toContain(row.name);
});

test("every pattern matches a real provider's message", () => {
  const messages = [REFUSALS, ASKED_CHANGES].flatMap(rowsOf).map((row) => readRefusal(refusalOf(row)).searchText);
  const tables = [...Object.values(phrases), ...Object.values(REMEDIES).map(({ askedBy }) => askedBy)];
  const sourced = tables.flatMap(Object.entries);
  expect(sourced.length).toBeGreaterThan(50);
  expect(sourced.filter(([, pattern]) => !messages.some((words) => pattern.test(words)))).toEqual([]);
});

test.each([
  ["a 402 that names a wait", { status: 402, body: "in flight", headers: { "retry-after": "2" } }, "rate limit"],
  ["a 402 that names none", { status: 402, body: "pay" }, "no money"],
  ["an unknown code with a wait", { status: 200, body: { code: "x", message: "try again in 2s" } }, "rate limit"],
  ["a code in a provider's own range", { status: 200, body: { code: 1301 } }, "bad request"],
  ["a 400 with a wait", { status: 400, body: "no", headers: { "retry-after": "2" } }, "bad request"],
  ["a 400 about loading", { status: 400, body: "Loading model x is not allowed" }, "bad request"],
  ["a 503 from the moderation service", { status: 503, body: "moderation is down" }, "server trouble"],
  ["a 403 with no word of moderation", { status: 403, body: "no" }, "forbidden"],
])("%s", (_, row, name) => {
  expect(nameOf(row)).toBe(name);
});

test.each([
  [{ "retry-after": "12" }, 12_000],
  [{ "retry-after": "0" }, 7_411_392],
  [{ "retry-after": "999999999" }, 30 * 86_400_000],
])("with the headers %j, a wait in words is %i ms", (headers, ms) => {
  expect(factsOf({ status: 429, body: "Please try again in 2h3m31.392s.", headers }).retryAfterMs).toBe(ms);
});
