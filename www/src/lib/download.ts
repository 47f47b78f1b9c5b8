/** At four bytes each, these fit a file system's 255 with their ending. */
const MOST_LETTERS = 60;
/** Windows keeps these for devices, whatever their ending. */
const DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)$/;

/** A name that every file system takes, made of the words of `title`. */
export function fileName(title: string | undefined, extension: string): string {
  const words = title
    ?.toLowerCase()
    .replace(/['’]/g, "")
    .match(/[\p{L}\p{N}_][\p{L}\p{M}\p{N}_]*/gu);
  const stem = [...(words?.join("-") ?? "graph")].slice(0, MOST_LETTERS).join("");
  return `${stem.replace(DEVICE, "$&_")}.${extension}`;
}

/** Hands a file to the browser, which saves it. */
export function download(name: string, content: BlobPart, type = "application/octet-stream") {
  const link = document.createElement("a");
  link.download = name;
  link.href = URL.createObjectURL(new Blob([content], { type }));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
