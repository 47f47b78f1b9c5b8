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

/** The page's own components are made by src/lib/jsx.ts. */
const namesStayText: Plugin = {
  name: "names-stay-text",
  enforce: "pre",
  resolveId(source, importer) {
    const isOurs = source === "react/jsx-runtime" && importer?.endsWith(".tsx");
    return isOurs ? this.resolve("/src/lib/jsx.ts") : undefined;
  },
};

export default defineConfig({
  // Relative addresses let the site be served from any sub-path.
  base: "./",
  plugins: [react(), englishOnly, namesStayText],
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
