/** Returns a function that calls `load` once. In a loop, even the `import()` of a loaded module is slow. */
export function cacheImport<Module>(load: () => Promise<Module>): () => Promise<Module> {
  let promise: Promise<Module> | undefined;
  return () => promise ??= load();
}
