import { useState } from "preact/hooks";
import { Failure, messageOf } from "../../system/failure.js";
import { ApiError, SLOW_ANSWER_MS } from "./api.js";
import { w } from "./words.js";

export interface Problem {
  text: string;
  /** The part of a /loop line that is at fault. */
  about?: string;
}

/** Sends a request for a click. A slow one is not cancelled, because a suspended loopchat would still carry it out. */
export function useRequest() {
  const [problem, setProblem] = useState<Problem>();

  /** Resolves with whether the request succeeded. */
  async function send(request: () => Promise<unknown>): Promise<boolean> {
    const slowTimer = setTimeout(() => setProblem({ text: w.panel.noAnswerYet }), SLOW_ANSWER_MS);
    try {
      await request();
      setProblem(undefined);
      return true;
    } catch (error) {
      setProblem(problemOf(error));
      return false;
    } finally {
      clearTimeout(slowTimer);
    }
  }
  return { problem, send, dismiss: () => setProblem(undefined) };
}

function problemOf(error: unknown): Problem {
  const [text = ""] = messageOf(error).split("\n");
  return { text, about: error instanceof ApiError || error instanceof Failure ? error.about : undefined };
}

export const ProblemText = ({ problem, id }: { problem: Problem | undefined; id?: string }) =>
  problem && (
    <p id={id} class="problem" role="alert">
      {problem.text}
    </p>
  );
