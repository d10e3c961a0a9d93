import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/**
 * Returns the path of a file that ships with the package. This code is one folder below the root, both in src/ and in
 * dist/.
 */
export const packagePath = (name: string): string => fileURLToPath(new URL(`../${name}`, import.meta.url));

export const packageVersion = (): string => JSON.parse(readFileSync(packagePath("package.json"), "utf8")).version;
