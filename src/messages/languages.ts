import { usageError } from "../system/failure.js";
import type { Wording } from "./en.js";

const LOADERS = {
  en: async () => (await import("./en.js")).en,
  zh: async () => (await import("./zh.js")).zh,
  ja: async () => (await import("./ja.js")).ja,
  de: async () => (await import("./de.js")).de,
  ru: async () => (await import("./ru.js")).ru,
} satisfies Record<string, () => Promise<Wording>>;

export type Language = keyof typeof LOADERS;
export const LANGUAGES = Object.keys(LOADERS) as Language[];

export const loadWording = (language: Language): Promise<Wording> => LOADERS[language]();

/** Returns the language of a tag such as `de`, `de-AT` or `de_DE.UTF-8`. Traditional Chinese has no translation. */
export function languageOf(tag: string): Language | undefined {
  const [code] = tag.toLowerCase().split(/[-_.@]/);
  return /^zh[-_](hant|tw|hk|mo)/i.test(tag) ? undefined : LANGUAGES.find((language) => language === code);
}

export function parseLanguage(tag: string): Language {
  const language = languageOf(tag);
  if (!language) throw usageError(`unknown language "${tag}". Languages: ${LANGUAGES.join(", ")}`);
  return language;
}
