import type { Defines } from "../dart/project/defines.ts";
import type { NativeAssetsOption } from "../dart/project/native-assets.ts";
import type { ExecutorSettings, GrpcServer } from "../remote/settings.ts";
import type { ToolPaths } from "../targets/index.ts";
import type { Format, Mode } from "../targets/target.ts";
import type { RemoteSteps } from "./remote.ts";

/** The options of a build, with flags, environment and config merged. Every path is absolute. */
export interface ResolvedOptions {
  readonly mode: Mode;
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  readonly configFile: string | undefined;
  /** The folder that paths in plugin options count from: the config's, or else `cwd`. */
  readonly baseDir: string;
  readonly entry: string | undefined;
  readonly entries: readonly string[];
  readonly subfolder: string | undefined;
  readonly targets: readonly string[];
  readonly out: string | undefined;
  readonly format: Format | undefined;
  readonly defines: Readonly<Defines>;
  readonly defineFiles: readonly string[];
  readonly flavor: string | undefined;
  readonly nativeAssets: NativeAssetsOption | undefined;
  readonly until: "kernel" | "snapshot" | undefined;
  readonly fromSnapshot: string | undefined;
  readonly depfile: string | undefined;
  readonly dartSdk: string | undefined;
  readonly flutterSdk: string | undefined;
  readonly genSnapshot: ToolPaths | undefined;
  readonly runtime: ToolPaths | undefined;
  readonly cache: boolean;
  readonly cacheDir: string;
  readonly cacheMaxSize: number;
  readonly remoteCache: (GrpcServer & { readonly upload: boolean }) | undefined;
  /** Undefined with `offline`. */
  readonly remoteExecutor: ExecutorSettings | undefined;
  readonly remoteSteps: RemoteSteps;
  readonly jobs: number;
  readonly offline: boolean;
  readonly enforceLockfile?: boolean | undefined;
  readonly dryRun: boolean;
  readonly explain: boolean;
  readonly trace: string | undefined;
  readonly dumpKernel: boolean;
  readonly project: string | undefined;
  readonly pub: boolean;
  readonly packageConfig: string | undefined;
  readonly hot: boolean;
}
