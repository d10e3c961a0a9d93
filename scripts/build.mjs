import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

// Bundled, these two load several times faster. The other libraries are seldom loaded and gain nothing.
const VENDORED = ["openai", "yargs"];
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

// The panel's server is a file of its own, so that a start does not even parse it.
const apart = {
  name: "apart",
  setup: ({ onResolve }) => onResolve({ filter: /\/web\/server\.js$/ }, () => ({ path: "./web.cjs", external: true })),
};

rmSync("dist", { recursive: true, force: true });
const results = await Promise.all([
  build({
    ...common,
    outdir: "dist",
    outExtension: { ".js": ".cjs" },
    entryPoints: ["src/cli.ts", "src/index.ts"],
    alias: Object.fromEntries(VENDORED.map((name) => [name, `./${name}.cjs`])),
    external: ["./openai.cjs", "./yargs.cjs", "@pydantic/genai-prices", "croner", "diff", "undici"],
    plugins: [apart],
  }),
  build({ ...common, entryPoints: ["src/web/server.ts"], outfile: "dist/web.cjs" }),
  build({
    entryPoints: ["main.tsx", "style.css", "index.html", "icon.svg"].map((name) => `src/web/page/${name}`),
    outdir: "dist/page",
    loader: { ".html": "copy", ".svg": "copy" },
    bundle: true,
    splitting: true,
    format: "esm",
    minify: true,
    metafile: true,
    logLevel: "warning",
  }),
  ...VENDORED.map((name) =>
    build({
      ...common,
      outfile: `dist/${name}.cjs`,
      stdin: { contents: `import main from "${name}"; module.exports = main;`, resolveDir: "." },
      alias: { "string-width": "./scripts/ascii-width.mjs" },
    }),
  ),
]);

const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const licences = [...new Set(inputs.flatMap((path) => path.match(/.*node_modules\/[^/]+/) ?? []))].flatMap((folder) =>
  readdirSync(folder)
    .filter((name) => /^licen[cs]e/i.test(name))
    .map((name) => `# ${folder.split("/").at(-1)}\n\n${readFileSync(`${folder}/${name}`, "utf8")}`),
);
writeFileSync("dist/BUNDLED-LICENCES.txt", licences.join("\n\n"));
