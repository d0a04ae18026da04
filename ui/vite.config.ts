import { svelte } from "@sveltejs/vite-plugin-svelte";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [svelte()],
  build: {
    target: "safari16",
    // The content security policy allows no `data:` URLs.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    // Two pages, so that the prompt loads none of the main window's code.
    rolldownOptions: { input: ["index.html", "prompt.html"], checks: { bundlerTimings: false } },
  },
});
