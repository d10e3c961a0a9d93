import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const offlineFiles = readdirSync("test", { recursive: true })
  .filter((name) => name.endsWith(".test.ts") && !/^(live|browser)\//.test(name))
  .map((name) => `test/${name}`);

const mentions = (pattern) => (file) => pattern.test(readFileSync(file, "utf8"));
const needsBuild = mentions(/support\/(program|night)|dist\//);
const mocksModules = mentions(/vi\.mock\(/);

/** Files share a worker's modules, which saves importing the source for each. One that mocks a module cannot. */
const offline = (name, isWanted, options = {}) => ({
  test: {
    name,
    include: offlineFiles.filter(isWanted),
    isolate: false,
    setupFiles: "test/support/setup.ts",
    testTimeout: 30_000,
    expect: { poll: { timeout: 20_000, interval: 10 } },
    ...options,
  },
});

export default defineConfig({
  test: {
    // Many tests mostly wait for a child process or a timer, so there are more workers than cores.
    maxWorkers: Math.min(8, 2 * availableParallelism()),
    projects: [
      offline("offline-program", needsBuild, { globalSetup: "test/support/build.ts" }),
      offline("offline-source", (file) => !needsBuild(file) && !mocksModules(file)),
      offline("offline-mocked", (file) => !needsBuild(file) && mocksModules(file), { isolate: true }),
      {
        test: {
          name: "browser",
          include: ["test/browser/*.test.ts"],
          globalSetup: "test/support/build.ts",
          // The longest tests take 30 s, and four times that on a machine that is busy.
          testTimeout: 180_000,
          hookTimeout: 120_000,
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
      // The files take turns, because one of them unloads the model.
      { test: { name: "live", include: ["test/live/*.test.ts"], testTimeout: 300_000, fileParallelism: false } },
    ],
  },
});
