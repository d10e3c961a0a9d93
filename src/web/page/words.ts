import type { Wording } from "../../messages/en.js";
import { languageOf, loadWording } from "../../messages/languages.js";

/** The page's words, which `chooseWords` loads before anything is shown. */
export let w: Wording;

/** Loads the session's language if the user chose one, and otherwise the browser's. */
export async function chooseWords(asked: string | undefined): Promise<void> {
  const language = [asked ?? "", ...navigator.languages].map(languageOf).find(Boolean) ?? "en";
  w = await loadWording(language);
  document.documentElement.lang = language === "zh" ? "zh-Hans" : language;
}
