/**
 * Matches the options with which a git command that only reads would write a file or run a program, however
 * shortened.
 */
export const GIT_WRITES_OR_RUNS = /^--(ou(t(p(ut?)?)?)?|ext(-[a-z]*)?|help)(=|$)/;

export const runsGit = (words: string[]): boolean => words.some((word) => /(^|\/)git$/.test(word));
