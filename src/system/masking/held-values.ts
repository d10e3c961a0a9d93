import { IDENTIFYING_LENGTH } from "../text/secret.js";
import { sharedEnds } from "../text/shared-ends.js";
import { markNaming } from "./mark.js";
import { MIN_SECRET_LENGTH } from "./variables.js";

const asPattern = (text: string) => text.replace(/[^\w]/g, "\\$&");

/** Masks the secrets whose values are known, and what is left of one in a line that has been cut short. */
export class HeldValues {
  private readonly starts?: RegExp;

  /** `secrets` maps each value to the name of its variable. */
  constructor(private readonly secrets: Map<string, string>) {
    const starts = [...secrets.keys()].map((secret) => asPattern(secret.slice(0, MIN_SECRET_LENGTH)));
    if (starts.length > 0) this.starts = new RegExp(starts.join("|"), "g");
  }

  mask(text: string): string {
    const { starts } = this;
    if (!starts) return text;
    let masked = "";
    let end = 0;
    for (let start = starts.exec(text); start; start = starts.exec(text)) {
      const found = this.longestAt(text, start.index);
      starts.lastIndex = start.index + (found?.length ?? 1);
      if (!found) continue;
      masked += text.slice(end, start.index) + markNaming(found.name);
      end = starts.lastIndex;
    }
    return masked + text.slice(end);
  }

  private longestAt(text: string, index: number): { name: string; length: number } | undefined {
    let longest: { name: string; length: number } | undefined;
    for (const [secret, name] of this.secrets) {
      const length = sharedEnds(secret, text.slice(index, index + secret.length)).head;
      const next = text.charAt(index + length);
      const isCutShort = next === "…" ? length >= MIN_SECRET_LENGTH : length >= IDENTIFYING_LENGTH && !/\w/.test(next);
      const isSecret = length === secret.length || isCutShort;
      if (isSecret && length > (longest?.length ?? 0)) longest = { name, length };
    }
    return longest;
  }
}
