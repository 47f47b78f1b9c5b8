export const elementCount = (shape: readonly number[]) =>
  shape.reduce((count, size) => count * size, 1);
