import { join } from "node:path";
import { type Mode, type ResolvedOptions, UsageError } from "../api.ts";
import { type BuildOptions, outline } from "../builds.ts";
import { digestData, hashFile } from "../cache/digest.ts";
import type { Problem } from "../diagnostics/diagnostic.ts";
import { isFile } from "../project/paths.ts";
import { codeDigest } from "../toolchain/installation.ts";

/** What a Flutter app's config asks of a build that Flutter drives. */
export interface Survey {
  readonly options: ResolvedOptions;
  /** The names of the plugins that change the kernel. */
  readonly transforms: readonly string[];
  readonly compress: boolean;
  /** The value of the define `STAMP`. Without a config there is none, and Flutter needs no starter. */
  readonly stamp: string | undefined;
}

export type SurveyOptions = Pick<BuildOptions, "config" | "env" | "flutterSdk">;

export async function surveyApp(root: string, mode: Mode, given: SurveyOptions = {}): Promise<Survey> {
  const { env = process.env, config = env.DART_BUILD_CONFIG || undefined, flutterSdk } = given;
  const { options, files, transforms, tapping } = await outline({
    cwd: root,
    project: root,
    entry: join(root, "pubspec.yaml"),
    hosted: true,
    mode,
    // Any of Flutter's targets will do, and this one has every mode.
    targets: ["android-arm64"],
    format: "bundle",
    config,
    env,
    flutterSdk,
  });
  const compilers = tapping("compileKernel").flatMap(({ name, builtIn }) => (builtIn ? [] : name));
  const stamp = digestData([
    codeDigest,
    files.filter(isFile).map((file) => hashFile(file)),
    options.defines,
    transforms.map(({ plugin, cacheKey }) => [plugin, cacheKey ?? null]),
  ]);
  return {
    options,
    transforms: [...new Set([...transforms.map(({ plugin }) => plugin), ...compilers])],
    compress: tapping("genSnapshot").some(({ name }) => name === "compress"),
    stamp: options.configFile && stamp.slice(0, 32),
  };
}

/** A way of building that the transforms do not reach. */
export interface Gap {
  /** As `allowUntransformed` spells it. */
  readonly name: string;
  readonly reason: string;
  /** What would bring the transforms in, if anything can. */
  readonly remedy?: string;
}

export const WEB: Gap = { name: "web", reason: "Flutter's compilers for the web take no transforms" };

type Wishes = Pick<Survey, "options" | "transforms">;

export function accepts({ options }: Pick<Survey, "options">, gap: Gap): boolean {
  return options.allowUntransformed?.includes(gap.name) ?? false;
}

/** What is wrong with building through `gap`, unless nothing would be lost or the config accepts the loss. */
export function untransformed(wishes: Wishes, gap: Gap): Problem | undefined {
  if (wishes.transforms.length === 0 || accepts(wishes, gap)) return undefined;
  return {
    code: "transforms-not-applied",
    message: `${gap.reason}, so the app would lack the work of: ${wishes.transforms.join(", ")}.`,
    hint: `${gap.remedy ? `${gap.remedy} ` : ""}To go on without it, put allowUntransformed: ["${gap.name}"] in the config.`,
  };
}

export function refuseUntransformed(wishes: Wishes, gap: Gap): void {
  const problem = untransformed(wishes, gap);
  if (problem) throw new UsageError(problem);
}

/** A native build in which Flutter compiles with its own compiler. */
export function unwired(platform: string): Gap {
  return {
    name: platform,
    reason: `Flutter's own step compiles for ${platform} without dart-build`,
    remedy: 'Run "dart-build init --wire", or build with "dart-build flutter".',
  };
}
