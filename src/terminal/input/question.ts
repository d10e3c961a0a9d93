const ANSWERS = ["yes", "no", "always"] as const;
export type Answer = (typeof ANSWERS)[number];

/** A question that is on screen. */
export interface Question {
  answer(answer: Answer | undefined): void;
  isFromBackground: boolean;
  /** The line that was being typed, which is restored after the answer. */
  draft: string;
}

/**
 * Gives a typed line to the question. Returns false for a command typed during a background loop's question; other text
 * joins the interrupted draft.
 */
export function takesLine(question: Question, typed: string): boolean {
  const word = typed.trim().toLowerCase();
  const answer = ANSWERS.find((name) => word === name || word === name[0]);
  if (answer) question.answer(answer);
  if (answer || !question.isFromBackground) return true;
  if (!question.draft && word.startsWith("/")) return false;
  question.draft += typed && `${typed} `;
  return true;
}
