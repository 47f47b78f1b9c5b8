// One line on standard error that says what is going on. Only a terminal gets it.

let isEnabled = false;
let isShown = false;
let context = "";

export function enableProgress(): void {
  isEnabled = process.stderr.isTTY === true && process.env.TERM !== "dumb";
}

/** Puts `text` before every later message, as in "case 3 of 9". */
export function setProgressContext(text: string): void {
  context = `${text}: `;
}

/** `text` must be the program's own words. A line that wrapped could not be erased, so it is cut. */
export function showProgress(text: string): void {
  if (!isEnabled) return;
  const width = (process.stderr.columns || 80) - 1;
  process.stderr.write(`\r\x1b[K${`${context}${text}`.slice(0, width)}`);
  isShown = true;
}

export function clearProgress(): void {
  if (isShown) process.stderr.write("\r\x1b[K");
  isShown = false;
}
