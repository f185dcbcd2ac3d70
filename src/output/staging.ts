import { constants, copyFileSync } from "node:fs";
import { BuildError } from "../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../system/digest.ts";
import { hashFile } from "../system/digest.ts";
import { status } from "../system/files/status.ts";

/**
 * Copies a file for the output. It is never a link, since the user may edit or sign the output.
 * The copy of one of `inputs` is hashed again, since the user may have changed that file meanwhile.
 */
export function stageFile(file: HashedFile, copy: string, inputs: ReadonlySet<string>): void {
  const isInput = inputs.has(file.path);
  if (isInput && !status(file.path)?.isFile()) throw changed(file, "removed");
  copyFileSync(file.path, copy, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
  if (isInput && hashFile(copy).digest !== file.digest) throw changed(file, "changed");
}

function changed({ path }: HashedFile, how: string): BuildError {
  return new BuildError({
    code: "input-changed",
    message: `${path} was ${how} during the build.`,
    hint: "Build again. The previous output is as it was.",
  });
}
