import { boundedMatch } from "../../system/text/bounded-match.js";
import { withoutIgnored } from "../output/stream-scanner.js";

/**
 * Returns for each line whether --ignore covers it whole. A line on which the patterns take too long counts as not
 * covered, and so does any later one of `lines` that is nearly as long, or each would block the program as well.
 */
export function areIgnored(lines: string[], ignore: RegExp[], onTooSlow: (length: number) => void): boolean[] {
  const answers: boolean[] = [];
  let tooLong = Infinity;
  const isCovered = (line: string) => line !== "" && line.length < tooLong && withoutIgnored(line, ignore) === "";
  const answerRest = () => {
    for (const line of lines.slice(answers.length)) answers.push(isCovered(line));
  };
  while (answers.length < lines.length) {
    try {
      boundedMatch("--ignore", 0, answerRest);
    } catch {
      const { length } = lines[answers.length] ?? "";
      tooLong = length / 2;
      onTooSlow(length);
    }
  }
  return answers;
}
