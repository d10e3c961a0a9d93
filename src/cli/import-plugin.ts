/** A file of its own, also when built: code that comes from a compile cache cannot call `import()`. */
export const importPlugin = (url: string): Promise<{ default?: unknown }> => import(url);
