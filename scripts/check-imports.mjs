// Imports run one way through the layers, and never in a circle; docs/architecture.md says why.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const ORDER = [
  "cli",
  "index",
  "repl",
  "exit-status",
  "session",
  "api",
  "commands",
  "loop",
  "chat",
  "messages",
  "events",
  "package-files",
  "system",
];
/** The floors of src/loop, from the top. A folder imports only from itself and from lower floors. */
const LOOP_FLOORS = [
  ["tools", "launch"],
  ["run"],
  ["state"],
  ["notify"],
  ["report"],
  ["core"],
  ["history", "body", "watch", "follow"],
  ["journal"],
  ["filters"],
  ["output", "wording", "schedule"],
  ["parse"],
  ["base"],
];
const PUBLIC = ["api.ts", "events/events.ts", "events/facts.ts", "events/loop-config.ts"];
const IMPORT = /\b(?:import|export)( type)?(?:\(| (?:[^;"]* from )?)"(\.[^"]+)"/g;
const root = process.argv[2] ?? "src";
const layerOf = (path) => path.split("/")[0].replace(/\.ts$/, "");

function complain(text) {
  console.error(`${root}/${text}`);
  process.exitCode = 1;
}

function isAllowedInLoop(file, target) {
  const [from, to] = [file, target].map((path) => path.split("/")[1]);
  const floorOf = (folder) => LOOP_FLOORS.findIndex((folders) => folders.includes(folder));
  return floorOf(from) >= 0 && (from === to || floorOf(from) < floorOf(to));
}

function isAllowed(file, target, isType) {
  const [from, to] = [layerOf(file), layerOf(target)];
  if (from === "loop" && to === "loop") return isAllowedInLoop(file, target);
  if (from === to) return true;
  if (to === "markdown") return ["terminal", "web", "loop"].includes(from);
  if (from === "terminal")
    return to === "system" || (isType && ["events/events.ts", "messages/en.ts"].includes(target));
  // The panel knows a session only by its public face. Its form writes a line with the parser's own functions.
  if (file.startsWith("web/page/") && target.startsWith("loop/parse/")) return true;
  if (from === "web")
    return ["messages", "package-files", "system"].includes(to) || (isType && PUBLIC.includes(target));
  if (to === "web") return from === "session";
  if (to === "terminal") return from === "cli";
  return ORDER.includes(from) && ORDER.indexOf(from) < ORDER.indexOf(to);
}

const imports = new Map();
for (const file of readdirSync(root, { recursive: true }).filter((name) => /\.tsx?$/.test(name))) {
  const source = readFileSync(join(root, file), "utf8");
  imports.set(file, []);
  for (const [, type, path] of source.matchAll(IMPORT)) {
    const stem = join(dirname(file), path).replace(/\.js$/, "");
    const target = existsSync(join(root, `${stem}.tsx`)) ? `${stem}.tsx` : `${stem}.ts`;
    imports.get(file).push(target);
    if (!isAllowed(file, target, Boolean(type))) complain(`${file} must not import ${path}`);
  }
  if (!["cli", "terminal"].includes(layerOf(file)) && /process\.(std(in|out|err)|on\(|exit)|console\./.test(source)) {
    complain(`${file} must not touch the terminal or signals`);
  }
}

const visited = new Set();
function visit(file, path) {
  if (path.includes(file))
    return complain(`${file} imports itself, through ${path.slice(path.indexOf(file) + 1).join(", ")}`);
  if (visited.has(file)) return;
  visited.add(file);
  for (const target of imports.get(file) ?? []) visit(target, [...path, file]);
}
for (const file of imports.keys()) visit(file, []);
