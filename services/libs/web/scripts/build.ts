// `npm run build [-- PAGE]`: rebuilds dist/.

import { bundle, pages, root } from "./bundle.js";

const asked = process.argv.slice(2);
const unknown = asked.find((page) => !pages.includes(page));
if (unknown !== undefined) {
  console.error(`There is no page "${unknown}". The pages are: ${pages.join(", ")}.`);
  process.exit(2);
}
for (const page of asked.length > 0 ? asked : pages) await bundle(page, root);
