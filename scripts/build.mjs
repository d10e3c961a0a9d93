import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });

// Bundled, openai and yargs load several times faster. The rest is seldom loaded and gains nothing.
const { metafile } = await build({
  entryPoints: ["src/cli.ts", "src/index.ts"],
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  minifyWhitespace: true,
  minifySyntax: true,
  external: ["@pydantic/genai-prices", "croner", "diff", "undici"],
  metafile: true,
  logLevel: "warning",
});

const bundled = new Set(Object.keys(metafile.inputs).flatMap((path) => path.match(/.*node_modules\/[^/]+/) ?? []));
const licences = [...bundled].flatMap((folder) =>
  readdirSync(folder)
    .filter((name) => /^licen[cs]e/i.test(name))
    .map((name) => `# ${folder.split("/").at(-1)}\n\n${readFileSync(`${folder}/${name}`, "utf8")}`),
);
writeFileSync("dist/BUNDLED-LICENCES.txt", licences.join("\n\n"));
