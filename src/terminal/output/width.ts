import { eastAsianWidth } from "get-east-asian-width";

/** The segmenter copies its whole input for each character that it finds. */
const SLICE = 256;

let segmenter: Intl.Segmenter | undefined;

export const withoutStyles = (text: string): string => text.replace(/\x1b\[\d+m/g, "");

/** The columns that text takes on a terminal. */
export function widthOf(styled: string): number {
  const text = styled.includes("\x1b") ? withoutStyles(styled) : styled;
  // Before the combining marks, every character is one column wide.
  if (!/[^ -\u02ff]/.test(text)) return text.length;
  let width = 0;
  for (const character of charactersOf(text)) {
    const isEmoji = /\p{Emoji_Presentation}|\ufe0f/u.test(character);
    if (!/^[\p{M}\p{Cf}]/u.test(character)) width += isEmoji ? 2 : eastAsianWidth(character.codePointAt(0) as number);
  }
  return width;
}

// The segmenter is slow to start, and only marks and emoji need it.
function charactersOf(text: string): Iterable<string> {
  if (!/[\p{M}\p{Emoji_Modifier}\p{Regional_Indicator}\u200d]/u.test(text)) return text;
  segmenter ??= new Intl.Segmenter();
  const characters: string[] = [];
  for (let index = 0; index < text.length; ) {
    const found = Array.from(segmenter.segment(text.slice(index, index + SLICE)), ({ segment }) => segment);
    // The last ones may have been cut.
    const isLastSlice = index + SLICE >= text.length;
    const whole = isLastSlice ? found : found.slice(0, Math.max(1, found.length - 2));
    characters.push(...whole);
    index += whole.join("").length;
  }
  return characters;
}
