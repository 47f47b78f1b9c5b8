export const baseName = (path: string) => path.split(/[\\/]/).at(-1) ?? path;

export const withoutEnding = (path: string) => path.replace(/\.[^.]*$/, "");

export const stem = (path: string) => withoutEnding(baseName(path));

/** macOS spells an accent in a file's name as a letter of its own. */
export const isSameName = (a: string, b: string) => a.normalize() === b.normalize();
