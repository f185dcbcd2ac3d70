import type { FileDigests } from "../cache/file-digests.ts";
import type { ResolvedOptions } from "../config/options.ts";
import type { Output } from "../core/artifacts.ts";
import type { Build } from "../core/build.ts";
import type { HashedFile } from "../system/digest.ts";
import type { Commit } from "./publish.ts";

interface EmittingBuild extends Build {
  readonly emitted: readonly { readonly path: string; readonly file: HashedFile }[];
}

/** What publishing needs of a pass. */
export interface Publisher {
  readonly options: ResolvedOptions;
  /** Whether `--watch` started the pass. */
  readonly watching: boolean;
  /** Default: `commitAlone`. */
  readonly commit?: Commit | undefined;
  readonly builds: readonly EmittingBuild[];
  readonly digests: FileDigests;
  readonly signal: AbortSignal;
  /** Every file and folder that the pass has read. */
  readonly inputs: ReadonlySet<string>;
  buildOf(target: string): EmittingBuild;
  call(hook: "verify", output: Output, build: Build): Promise<unknown>;
}
