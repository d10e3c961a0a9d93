import { getEventListeners } from "node:events";
import { expect, test } from "vitest";
import { Scope } from "../../../src/system/time/scope.ts";

test("a scope takes the reason of the first parent to abort, and stops listening to the others", () => {
  const [first, second] = [new AbortController(), new AbortController()];
  const scope = new Scope(first.signal, undefined, second.signal);
  second.abort("stopped");
  expect(scope.signal.reason).toBe("stopped");
  expect(getEventListeners(first.signal, "abort")).toEqual([]);
  expect(new Scope(first.signal, second.signal).signal.reason).toBe("stopped");
  expect(getEventListeners(first.signal, "abort")).toEqual([]);
});
