/** Writes the type declarations that ship. */
import { join } from "node:path";
import { root } from "./constants.ts";
import { emitDeclarations } from "./emit-types.ts";

emitDeclarations(join(root, "dist/types"));
