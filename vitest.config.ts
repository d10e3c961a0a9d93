import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: "offline",
          include: ["test/**/*.test.ts"],
          exclude: ["test/live", "test/browser"],
          globalSetup: "test/support/build.ts",
          setupFiles: "test/support/setup.ts",
          testTimeout: 30_000,
          expect: { poll: { timeout: 20_000, interval: 10 } },
        },
      },
      {
        test: {
          name: "browser",
          include: ["test/browser/*.test.ts"],
          globalSetup: "test/support/build.ts",
          testTimeout: 60_000,
          hookTimeout: 60_000,
          expect: { poll: { timeout: 20_000, interval: 20 } },
        },
      },
      {
        // It builds nothing, so that one package meets every Node.
        test: {
          name: "nodes",
          include: ["test/package.test.ts"],
          testTimeout: 60_000,
          expect: { poll: { timeout: 20_000, interval: 10 } },
        },
      },
      { test: { name: "live", include: ["test/live/*.test.ts"], testTimeout: 300_000 } },
    ],
  },
});
