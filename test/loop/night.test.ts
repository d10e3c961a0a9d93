import { expect, test } from "vitest";
import { stormyNight } from "../support/night.ts";
import { workspace } from "../support/session.ts";

test("through a night of faults, every change reaches the notify command in order, and no budget is crossed", async () => {
  const { seen, lines, done, faults } = await stormyNight(1, 30, workspace());
  expect(faults).toEqual({ lost: [], outOfOrder: [], overspent: [], tooLong: [], complaints: [] });
  expect(Math.min(seen, lines)).toBeGreaterThan(10);
  expect(Object.keys(done).filter((fault) => done[fault] === 0)).toEqual([]);
}, 90_000);
