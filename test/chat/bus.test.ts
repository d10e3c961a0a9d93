import { expect, test } from "vitest";
import { EventBus } from "../../src/chat/bus.ts";

test("arrays stay arrays, with the key hidden inside them", () => {
  const bus = new EventBus((text) => text.replace("secret", "[key]"), String);
  const seen = [];
  bus.subscribe((event) => seen.push(event));
  bus.emit({ type: "notice", list: ["a secret", [1]] });
  expect(seen[0].list).toEqual(["a [key]", [1]]);
});

test("an event that a listener causes reaches everyone after its cause", () => {
  const bus = new EventBus(String, String);
  const seen = [];
  bus.subscribe(({ type }) => type === "loop_pause" && bus.emit({ type: "loop_start" }));
  bus.subscribe(({ type }) => seen.push(type));
  bus.emit({ type: "loop_pause" });
  expect(seen).toEqual(["loop_pause", "loop_start"]);
});

test("a listener that is removed while an event is being delivered does not get it", () => {
  const bus = new EventBus(String, String);
  const seen = [];
  bus.subscribe(() => unsubscribe());
  const unsubscribe = bus.subscribe((event) => seen.push(event));
  bus.emit({ type: "loop_pause" });
  expect(seen).toEqual([]);
});

test("shutdown also waits for a delivery that a finished one has started", async () => {
  const bus = new EventBus(String, String);
  const delivered = [];
  bus.subscribe(async ({ text }) => {
    await new Promise((resolve) => setImmediate(resolve));
    delivered.push(text);
    if (text === "first") bus.emit({ type: "notice", text: "second" });
  });
  await bus.drainAfter(async () => bus.emit({ type: "notice", text: "first" }));
  expect(delivered).toEqual(["first", "second"]);
});
