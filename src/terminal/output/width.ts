import { eastAsianWidth } from "get-east-asian-width";

/** Text is segmented in slices of this size, because the segmenter copies its whole input for each character. */
const SLICE = 256;

let segmenter: Intl.Segmenter | undefined;

export const withoutStyles = (text: string): string => text.replace(/\x1b\[\d+m/g, "");

/** Returns how many columns text takes on a terminal. */
export function widthOf(styled: string): number {
  const text = styled.includes("\x1b") ? withoutStyles(styled) : styled;
  // Every character below U+0300, where the combining marks begin, is one column wide.
  if (!/[^ -\u02ff]/.test(text)) return text.length;
  let width = 0;
  for (const character of charactersOf(text)) {
    const isEmoji = /\p{Emoji_Presentation}|\ufe0f/u.test(character);
    if (!/^[\p{M}\p{Cf}]/u.test(character)) width += isEmoji ? 2 : eastAsianWidth(character.codePointAt(0) as number);
  }
  return width;
}

// Splits text into visible characters. The segmenter is slow to start, so it is used only for combining marks and
// emoji.
function charactersOf(text: string): Iterable<string> {
  if (!/[\p{M}\p{Emoji_Modifier}\p{Regional_Indicator}\u200d]/u.test(text)) return text;
  segmenter ??= new Intl.Segmenter();
  const characters: string[] = [];
  for (let index = 0; index < text.length; ) {
    const found = Array.from(segmenter.segment(text.slice(index, index + SLICE)), ({ segment }) => segment);
    // The last two characters of a slice are read again with the next, because the slice may have cut them.
    const isLastSlice = index + SLICE >= text.length;
    const whole = isLastSlice ? found : found.slice(0, Math.max(1, found.length - 2));
    characters.push(...whole);
    index += whole.join("").length;
  }
  return characters;
}
