/** Writes the type declarations that ship. */
import { join } from "node:path";
import { emitDeclarations } from "./api/emit.ts";
import { root } from "./constants.ts";

emitDeclarations(join(root, "dist/types"));
