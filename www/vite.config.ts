import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  // Relative addresses let the site be served from any sub-path.
  base: "./",
  plugins: [react()],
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
