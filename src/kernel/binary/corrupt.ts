import { BuildError } from "../../system/diagnostics/diagnostic.ts";

/** Kept apart from the other errors, which load the schema, so that a build can read a file's index without it. */
export function corrupt(detail: string): BuildError {
  return new BuildError({
    code: "kernel-corrupt",
    message: `The kernel file is damaged: ${detail}.`,
    hint: "Compile it again. If it was copied or downloaded, check that all of it arrived.",
  });
}
