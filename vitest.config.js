import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

// Tests import the built package, as users do. Node loads it directly, untransformed by Vite.
const server = { deps: { external: [/\/js\/dist\//, /\/pkg\//] } };

// The limits only end a hung test: speed is the benchmark's business.
const limits = { testTimeout: 180_000, hookTimeout: 180_000 };

// Vitest would leave one of two cores idle, and more browsers than this only slow each other.
const maxWorkers = Math.min(availableParallelism(), 4);

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: "node",
          include: ["tests/node/**/*.test.{js,ts}"],
          maxWorkers,
          server,
          ...limits,
        },
      },
      {
        test: {
          name: "browser",
          include: ["tests/browser/**/*.test.{js,ts}"],
          maxWorkers,
          sequence: { groupOrder: 1 },
          server,
          ...limits,
        },
      },
      {
        test: {
          name: "python-graphs",
          include: ["tests/python/**/*.test.js"],
          sequence: { groupOrder: 2 },
          server,
          ...limits,
        },
      },
    ],
  },
});
