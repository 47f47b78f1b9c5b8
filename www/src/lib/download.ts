/** A name that every file system takes, made of the words of `title`. */
export function fileName(title: string | undefined, extension: string): string {
  const words = title
    ?.toLowerCase()
    .replace(/['’]/g, "")
    .match(/[\p{L}\p{N}_]+/gu);
  return `${words?.join("-").slice(0, 100) ?? "graph"}.${extension}`;
}

/** Hands a file to the browser, which saves it. */
export function download(name: string, content: BlobPart, type = "application/octet-stream") {
  const link = document.createElement("a");
  link.download = name;
  link.href = URL.createObjectURL(new Blob([content], { type }));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
