/** `--recorded-uses`, which Flutter passes to every release build. The list is a cached result of the `tfa` step. */
import { readFileSync } from "node:fs";
import type { Build } from "../../core/build.ts";
import { recordedUsesOf, wantsRecordedUses } from "../../core/recorded-uses.ts";
import type { FrontendArguments } from "../../plugins/frontend/index.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { writeAtomically } from "../../system/files/atomic.ts";
import { resolvePathOrUri } from "../whole-program.ts";

/** Writes the list where the caller asked for it, unless the real compiler has done the whole job. */
export function writeRecordedUses(args: FrontendArguments, build: Build): void {
  const path = args.value("recorded-uses");
  if (path === undefined || !wantsRecordedUses(build)) return;
  const file = recordedUsesOf(build);
  if (!file) {
    throw new BuildError({
      code: "frontend-server-unsupported",
      message: "--recorded-uses was given, but tree shaking recorded none.",
      hint: 'It needs Dart 3.12 or later, and the built-in "tfa" plugin.',
    });
  }
  writeAtomically(resolvePathOrUri(path, build.options.cwd), readFileSync(file.path));
}
