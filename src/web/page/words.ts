import { en, type Wording } from "../../messages/en.js";
import { languageOf, loadWording } from "../../messages/languages.js";

export let w: Wording = en;

/** Loads the session's language if the user chose one, and otherwise the browser's. */
export async function chooseWords(asked: string | undefined): Promise<void> {
  const language = [asked ?? "", ...navigator.languages].map(languageOf).find(Boolean) ?? "en";
  w = await loadWording(language);
  document.documentElement.lang = language === "zh" ? "zh-Hans" : language;
}
