import react from "@vitejs/plugin-react";
import { defineConfig, type Plugin } from "vite";

/** React Aria brings its few labels in some thirty languages, and the page is in one. */
const englishOnly: Plugin = {
  name: "english-only",
  load: {
    filter: { id: /\/intl\/.*\/(?!en-US)[a-z]{2}-[A-Z]{2}\.mjs$/ },
    handler: () => 'export { default } from "./en-US.mjs";',
  },
};

export default defineConfig({
  // Relative addresses let the site be served from any sub-path.
  base: "./",
  plugins: [react(), englishOnly],
  worker: { format: "es" },
  build: {
    outDir: "dist",
    emptyOutDir: true,
    target: "es2023",
    chunkSizeWarningLimit: 1200,
    // React Flow carries directives for a compiler that this build does not use.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
