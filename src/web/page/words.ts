import { en, type Wording } from "../../messages/en.js";
import { languageOf, loadWording } from "../../messages/languages.js";

export let w: Wording = en;

/** The session's language if one was asked for, and otherwise the browser's. */
export async function chooseWords(asked: string | undefined): Promise<void> {
  const language = [asked ?? "", ...navigator.languages].map(languageOf).find(Boolean) ?? "en";
  w = await loadWording(language);
  document.documentElement.lang = language === "zh" ? "zh-Hans" : language;
}
