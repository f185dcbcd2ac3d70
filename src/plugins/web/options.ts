import * as z from "zod/mini";
import { parseOptions } from "../../core/plugin.ts";

export interface WebOptions {
  /** More flags for dart2js, such as `-O4` or `--csp`. */
  dart2js?: readonly string[];
  /** More flags for dart2wasm, such as `--enable-deferred-loading`. */
  dart2wasm?: readonly string[];
  /** Put the source maps beside the output, with the sources in them. Default: in debug mode, and in profile mode without `splitDebugInfo`. */
  shipSourceMaps?: boolean;
}

/** The build would not know of the files and values that these name. */
const RESERVED =
  /^(-[Do]|--(define|out|output|packages|phases|cfe-only|stage|multi-root(-scheme)?|platform(-binaries)?)(=|$))/;

const flags = z.optional(
  z.array(
    z.string().check(
      z.regex(/^-/, "Expected a flag, with its value in the same word"),
      z.refine((flag) => !RESERVED.test(flag), "dart-build sets this flag itself"),
    ),
  ),
);

const Options = z.strictObject({ dart2js: flags, dart2wasm: flags, shipSourceMaps: z.optional(z.boolean()) });

export function parseWebOptions(options: WebOptions | undefined): WebOptions {
  return parseOptions("web", Options, options);
}
