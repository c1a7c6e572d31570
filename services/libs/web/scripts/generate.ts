// `npm run generate`: rewrites the protobuf code.

import { root } from "./bundle.js";
import { generate } from "./protobuf.js";

generate(root);
