/** This function is built into its own file, because code loaded from a compile cache cannot call `import()`. */
export const importPlugin = (url: string): Promise<{ default?: unknown }> => import(url);
