import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** A file that ships with the package. This module sits one folder down both in src/ and, bundled, in dist/. */
export const packagePath = (name: string): string => fileURLToPath(new URL(`../${name}`, import.meta.url));

export const packageVersion = (): string => JSON.parse(readFileSync(packagePath("package.json"), "utf8")).version;
