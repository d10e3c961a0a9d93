import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "esbuild";

// Bundled, openai and yargs load several times faster. The others are ES modules, which not every Node can require.
const VENDORED = {
  openai: 'import main from "openai"; module.exports = main;',
  yargs: 'import main from "yargs"; module.exports = main;',
  marked: 'export { Lexer } from "marked";',
  bytes: 'export { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding-lite.js";',
};
/** These ship CommonJS and are seldom loaded, so a bundle would gain nothing. */
const INSTALLED = ["@pydantic/genai-prices", "chrono-node", "croner", "diff", "undici"];
const common = {
  bundle: true,
  platform: "node",
  target: "node20.19",
  minify: true,
  // As literals, patterns with \p{...} are checked while the file is parsed, which takes milliseconds.
  supported: { "regexp-unicode-property-escapes": false },
  metafile: true,
  logLevel: "warning",
  // One CommonJS file starts fastest: no module loader to set up, and each library is required on first use.
  format: "cjs",
  banner: {
    js: '"use strict";const importMeta = { get url() { return require("node:url").pathToFileURL(__filename) } };',
  },
  define: { "import.meta": "importMeta" },
};

// Each is a file of its own, so that a start does not even parse it.
const APART = {
  web: "web/server",
  zh: "messages/zh",
  ja: "messages/ja",
  de: "messages/de",
  ru: "messages/ru",
  "import-plugin": "cli/import-plugin",
};
const apart = {
  name: "apart",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\..*\.js$/ }, ({ path, resolveDir }) => {
      const [name] =
        Object.entries(APART).find(([, file]) => resolve("src", `${file}.js`) === resolve(resolveDir, path)) ?? [];
      return name && { path: `./${name}.cjs`, external: true };
    }),
};

rmSync("dist", { recursive: true, force: true });
const results = await Promise.all([
  build({
    ...common,
    outdir: "dist",
    outExtension: { ".js": ".cjs" },
    entryPoints: { program: "src/cli.ts", index: "src/index.ts" },
    supported: { ...common.supported, "dynamic-import": false },
    alias: {
      openai: "./openai.cjs",
      yargs: "./yargs.cjs",
      marked: "./scripts/lazy-marked.cjs",
      "@exodus/bytes/encoding-lite.js": "./scripts/lazy-bytes.cjs",
    },
    external: [...Object.keys(VENDORED).map((name) => `./${name}.cjs`), ...INSTALLED],
    plugins: [apart],
  }),
  ...Object.entries(APART).map(([name, file]) =>
    build({ ...common, entryPoints: [`src/${file}.ts`], outfile: `dist/${name}.cjs` }),
  ),
  build({
    entryPoints: ["main.tsx", "style.css", "index.html", "icon.svg"].map((name) => `src/web/page/${name}`),
    outdir: "dist/page",
    loader: { ".html": "copy", ".svg": "copy" },
    bundle: true,
    splitting: true,
    format: "esm",
    charset: "utf8",
    minify: true,
    metafile: true,
    logLevel: "warning",
  }),
  ...Object.entries(VENDORED).map(([name, contents]) =>
    build({
      ...common,
      outfile: `dist/${name}.cjs`,
      stdin: { contents, resolveDir: "." },
      alias: { "string-width": "./scripts/ascii-width.mjs" },
    }),
  ),
]);

// esbuild leaves other characters in patterns, and decoding a file that has any slows the start.
const escaped = (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
const bundle = readFileSync("dist/program.cjs", "utf8").replace(/^#!.*/, "");
const program = `(function (require, __filename) {${bundle.replace(/[^\0-\x7f]/g, escaped)}\n})`;
// Of the source, V8 checks only the length, so the cache is named after it.
const stem = `program-${createHash("sha256").update(program).digest("hex").slice(0, 12)}`;
rmSync("dist/program.cjs");
writeFileSync(`dist/${stem}.js`, program);
execFileSync(process.execPath, ["scripts/warm-up.cjs", resolve("dist", stem)], { env: { HOME: resolve("dist") } });
const { engines } = JSON.parse(readFileSync("package.json", "utf8"));
const launcher = readFileSync("scripts/launcher.cjs", "utf8").replace("PROGRAM", stem).replace("ENGINES", engines.node);
writeFileSync("dist/cli.cjs", launcher, { mode: 0o755 });

const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const licences = [...new Set(inputs.flatMap((path) => path.match(/.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []))].flatMap(
  (folder) =>
    readdirSync(folder)
      .filter((name) => /^licen[cs]e/i.test(name))
      .map((name) => `# ${folder.split("/").at(-1)}\n\n${readFileSync(`${folder}/${name}`, "utf8")}`),
);
writeFileSync("dist/BUNDLED-LICENCES.txt", licences.join("\n\n"));
