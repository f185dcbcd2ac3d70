import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Build } from "../core/build.ts";
import type { FrontendArguments } from "../plugins/frontend/index.ts";

/** Options whose value is a file that the whole-program transformations read. */
const INPUTS = ["native-assets", "dynamic-interface"];

/** Options that name an extra output file. The `tfa` step does not cache those files, so a cache hit would not write them. */
export const SIDE_OUTPUTS: readonly string[] = ["dump-detailed-dynamic-interface"];

/** `frontend_server`'s options for the whole-program transformations. Here those are a later step, which `gen_kernel` runs. */
export const WHOLE_PROGRAM: readonly string[] = [
  ...["tfa", "rta", "target-os", "tree-shake-write-only-fields", "delete-tostring-package-uri"],
  ...["protobuf-tree-shaker-v2", "protobuf-tree-shaker-mixins", "keep-class-names-implementing"],
  ...INPUTS,
  ...SIDE_OUTPUTS,
  "recorded-uses",
];

/** Those options among `args`, as `gen_kernel` takes them. Paths become absolute, so that the files count in the step's key. */
export function wholeProgramArgs(args: FrontendArguments, { options }: Build): string[] {
  const files = [...INPUTS, ...SIDE_OUTPUTS];
  return [
    ...args.only(...WHOLE_PROGRAM).without(...files, "recorded-uses").words,
    ...files.flatMap((name) =>
      args.values(name).map((value) => `--${name}=${resolvePathOrUri(value, options.cwd)}`),
    ),
  ];
}

/** The compiler takes a path or a `file:` URI wherever it takes a file. */
export function resolvePathOrUri(value: string, base = "."): string {
  return value.startsWith("file:") ? fileURLToPath(value) : resolve(base, value);
}
