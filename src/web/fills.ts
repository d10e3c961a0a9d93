import { statSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Fill, Slot } from "../api.js";
import { reasonOf, usageError } from "../system/failure.js";

const SLOTS: Slot[] = ["loop.registration", "loop.items"];

export interface Filled {
  slot: Slot;
  id: string;
  file: string;
  /** The URL path of the module. It is random, because a browser sends no token with an import. */
  path: string;
}

/** The modules that plugins have added to the panel's slots. */
export class Fills {
  onChange = () => {};
  private readonly filled = new Set<Filled>();

  constructor(private readonly cwd: string) {}

  list(): Filled[] {
    return [...this.filled];
  }

  add(slot: Slot, { id, module }: Fill): { dispose(): void } {
    if (!SLOTS.includes(slot)) throw usageError(`no slot "${slot}". Slots: ${SLOTS.join(", ")}`);
    if (typeof id !== "string" || !id || !module) throw usageError("a fill needs an id and a module");
    if (this.list().some((known) => known.slot === slot && known.id === id))
      throw usageError(`"${id}" already fills ${slot}`);
    const file = `${module}`.startsWith("file:") ? fileURLToPath(module) : resolve(this.cwd, `${module}`);
    try {
      if (!statSync(file).isFile()) throw new Error("it is not a file");
    } catch (error) {
      throw usageError(`cannot use the module ${module}: ${reasonOf(error)}`);
    }
    const filled = { slot, id, file, path: `/fills/${crypto.randomUUID()}.js` };
    this.filled.add(filled);
    this.onChange();
    const dispose = () => {
      const wasThere = this.filled.delete(filled);
      if (wasThere) this.onChange();
    };
    return { dispose };
  }
}
