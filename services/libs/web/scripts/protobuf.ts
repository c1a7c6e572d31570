// Runs the stock protobuf generator. buf comes from npm, so no protoc is needed.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { root } from "./bundle.js";

/** Each folder of generated code, and the file that it comes from. */
export const schemas = {
  "client/generated": "../../../proto/throng/v1/client.proto",
  "play/generated": "../sample-game/sample.proto",
};

export function generate(out: string): void {
  for (const [folder, schema] of Object.entries(schemas)) {
    const plugin = { local: "protoc-gen-es", out: join(out, folder), opt: ["target=ts"] };
    const template = JSON.stringify({ version: "v2", clean: true, plugins: [plugin] });
    execFileSync("buf", ["generate", schema, "--template", template], { cwd: root, stdio: "inherit" });
  }
}
