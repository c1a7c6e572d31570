// Bundles a page. The same sources give the same bytes on any machine.

import { build } from "esbuild";
import { copyFile, readdir, rm } from "node:fs/promises";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));
export const pages = ["play", "console"];

const copied = new Set([".html", ".css", ".svg"]);

/** Writes `main.js` and the page's HTML, CSS and SVG files to `out/dist/PAGE`. */
export async function bundle(page: string, out: string): Promise<void> {
  const outdir = join(out, "dist", page);
  await rm(outdir, { recursive: true, force: true });
  await build({
    absWorkingDir: root,
    entryPoints: [`${page}/main.ts`],
    outdir,
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2022",
    logLevel: "warning",
  });
  for (const name of await readdir(join(root, page))) {
    if (copied.has(extname(name))) await copyFile(join(root, page, name), join(outdir, name));
  }
}
