import type { Defines } from "../dart/project/defines.ts";
import type { NativeAssetsOption } from "../dart/project/native-assets.ts";
import type { CompressionKind } from "../snapshot/index.ts";
import type { ToolPaths } from "../targets/index.ts";
import type { Format, Mode } from "../targets/target.ts";

export interface RemoteCacheOptions {
  url: string;
  /** Store results there too. Default: false. */
  upload?: boolean;
  /** How long one build's downloads may take in all, and its uploads too. Default: 20. */
  timeoutSeconds?: number;
}

export const OPTIMIZE_CHOICES = ["default", "quick", "size"] as const;
export type Optimize = (typeof OPTIMIZE_CHOICES)[number];

export const COMPRESSION_KINDS = ["fast", "small"] as const;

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
  readonly buildName?: string | undefined;
  readonly buildNumber?: string | undefined;
  readonly treeShakeIcons?: boolean | undefined;
  readonly nativeAssets: NativeAssetsOption | undefined;
  readonly compress: boolean | undefined;
  readonly compression?: CompressionKind;
  readonly optimize?: Optimize;
  readonly obfuscate: boolean | undefined;
  readonly splitDebugInfo: string | undefined;
  readonly exeWriter: "dart-build" | "dart-compile";
  readonly until: "kernel" | "snapshot" | undefined;
  readonly fromSnapshot: string | undefined;
  readonly depfile: string | undefined;
  readonly dartSdk: string | undefined;
  readonly flutterSdk: string | undefined;
  readonly genSnapshot: ToolPaths | undefined;
  readonly runtime: ToolPaths | undefined;
  readonly sign: string | false | undefined;
  readonly cache: boolean;
  readonly cacheDir: string;
  readonly cacheMaxSize: number;
  readonly remoteCache: Readonly<Required<RemoteCacheOptions>> | undefined;
  readonly jobs: number;
  readonly offline: boolean;
  readonly enforceLockfile?: boolean | undefined;
  readonly allowUntransformed?: readonly string[] | undefined;
  readonly testData?: readonly string[] | Readonly<Record<string, readonly string[]>> | undefined;
  readonly dryRun: boolean;
  readonly explain: boolean;
  readonly trace: string | undefined;
  readonly dumpKernel: boolean;
  readonly project: string | undefined;
  readonly pub: boolean;
  readonly packageConfig: string | undefined;
  readonly hot: boolean;
  readonly hosted: boolean;
  readonly testing?: boolean | undefined;
}
