import fc from "fast-check";
import { afterEach, vi } from "vitest";

fc.configureGlobal({ seed: 20261225, numRuns: 300 });

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});
