import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: "offline",
          include: ["test/**/*.test.ts"],
          exclude: ["test/live"],
          globalSetup: "test/support/build.ts",
          setupFiles: "test/support/setup.ts",
          testTimeout: 30_000,
          expect: { poll: { timeout: 20_000, interval: 10 } },
        },
      },
      { test: { name: "live", include: ["test/live/*.test.ts"], testTimeout: 300_000 } },
    ],
  },
});
