// `npm run fresh`: fails if the generated code or dist/ differs from what the sources give.
// It builds in a temporary folder and changes nothing in the tree.

import { existsSync, mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bundle, pages, root } from "./bundle.js";
import { generate, schemas } from "./protobuf.js";

function differences(folder: string, scratch: string): string[] {
  const sides = [join(root, folder), join(scratch, folder)];
  const names = new Set(sides.flatMap((side) => (existsSync(side) ? readdirSync(side) : [])));
  const differs = (name: string): boolean => {
    const [kept, made] = sides.map((side) => join(side, name)).map((path) => existsSync(path) && readFileSync(path));
    return !kept || !made || !kept.equals(made);
  };
  return [...names].filter(differs).map((name) => join(folder, name));
}

const scratch = mkdtempSync(join(tmpdir(), "throng-fresh-"));
try {
  generate(scratch);
  for (const page of pages) await bundle(page, scratch);
  const folders = [...Object.keys(schemas), ...pages.map((page) => `dist/${page}`)];
  const stale = folders.flatMap((folder) => differences(folder, scratch));
  if (stale.length > 0) {
    console.error(`Out of date: ${stale.join(", ")}\nRun "npm run generate && npm run build", and commit the result.`);
    process.exitCode = 1;
  }
} finally {
  rmSync(scratch, { recursive: true });
}
