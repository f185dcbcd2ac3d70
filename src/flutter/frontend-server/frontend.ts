import { existsSync, readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import type { Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { Stage } from "../../core/hooks.ts";
import { definePlugin, type Plugin } from "../../core/plugin.ts";
import { requestRecordedUses } from "../../core/recorded-uses.ts";
import { defineArgs } from "../../dart/compiler/frontend-args.ts";
import { optimizeFlags } from "../../plugins/aot/optimize.ts";
import { moduleDefines } from "../../plugins/flutter/defines.ts";
import {
  type Compiled,
  Compiler,
  callersView,
  compileError,
  compileHot,
  FrontendArguments,
  type Reply,
} from "../../plugins/frontend/index.ts";
import type { HashedFile } from "../../system/digest.ts";
import { depfileInputs } from "../../system/files/depfile.ts";
import { refuseSnapshotArgs } from "../ignored-settings.ts";
import { resolvePathOrUri, WHOLE_PROGRAM, wholeProgramArgs } from "../whole-program.ts";

/** Where the compiler reads and writes its own files. These never reach it as the caller gave them. */
const FILE_OPTIONS = [
  "output-dill",
  "output-incremental-dill",
  "depfile",
  "initialize-from-dill",
  "assume-initialize-from-dill-up-to-date",
];

/** One compile that the caller asked for, and its results. */
export interface Job {
  /** The entry point, as the caller spelt it. */
  readonly entry: string;
  readonly invalidated?: readonly string[];
  /** The real compiler's answer. There is none if a plugin has replaced the front end. */
  reply?: Reply;
  stderr?: string;
  /** The inputs that the real compiler listed in its depfile, in its own dialect. */
  sources?: string;
  /** Set if the compiler stays running. */
  compiler?: Compiler;
  /** The kernel after every plugin has run. */
  kernel?: Uint8Array;
}

/** Gives the whole-program step the options that the caller meant for the compiler. */
export function callersOptions(given: FrontendArguments): Plugin {
  const name = "frontend-server";
  return definePlugin({
    name,
    incremental: true,
    apply({ hooks }) {
      hooks.run.tap(name, (build) => {
        if (given.has("recorded-uses") && shakesLater(given, build)) requestRecordedUses(build);
        addAppVersion(build);
        Object.assign(build.defines, moduleDefines(build.project.pubspec));
      });
      if (given.has("aot") && given.value("target") === "flutter")
        hooks.run.tapPromise({ name, stage: Stage.judge }, refuseSnapshotArgs);
      hooks.toolArgs.tap({ name, stage: Stage.prepare }, (args, tool, build) => {
        if (tool !== "gen_kernel" || !args.includes("--aot")) return;
        // frontend_server has other defaults for these than the tfa plugin, and the caller expects frontend_server's.
        const { words, entry } = FrontendArguments.parse(args).without(
          "target-os",
          "target",
          ...(given.has("tfa") ? [] : ["tfa"]),
        );
        const shared = [`--target=${given.value("target") ?? "vm"}`, ...given.only("enable-asserts").words];
        const tfa = given.has("tfa") ? [] : ["--no-tfa"];
        return [
          ...shared,
          ...tfa,
          ...optimizeFlags(build).genKernel,
          ...wholeProgramArgs(given.without("tfa"), build),
          ...words,
          entry as string,
        ];
      });
    },
  });
}

/** The config's version beats the pubspec's, which Flutter passes by default, but not one from Flutter's flags. */
export function addAppVersion({ options, project, defines }: Build): void {
  if (!project.flutter) return;
  const [name, number] = String(project.pubspec?.document.version ?? "").split("+");
  for (const [key, configured, usual] of [
    ["FLUTTER_BUILD_NAME", options.buildName, name],
    ["FLUTTER_BUILD_NUMBER", options.buildNumber, number],
  ] as const)
    if (configured && (defines[key] ?? usual) === usual) defines[key] = configured;
}

/** The project's plugins must see the program before it is tree-shaken. Without a config there are none. */
function shakesLater(given: FrontendArguments, { options }: Build): boolean {
  return given.has("aot") && options.configFile !== undefined;
}

/** Compiles with the caller's arguments, and notes the compiler's answer in `job`. */
export async function compileForCaller(given: FrontendArguments, job: Job, build: Build): Promise<Kernel> {
  const { defines } = given;
  const added = Object.entries(build.defines).filter(([key, value]) => defines[key] !== value);
  const whole = given
    .without(...FILE_OPTIONS)
    .with(
      ...added.flatMap(([key, value]) => defineArgs(key, value)),
      ...build.sources.flatMap((uri) => ["--source", uri]),
    );
  const args = shakesLater(given, build)
    ? whole
        .without("aot", "link-platform", ...WHOLE_PROGRAM)
        .with("--no-link-platform", "--no-support-mirrors", "--incremental", "--no-incremental-serialization")
    : whole;
  const platform = build.file(
    resolvePathOrUri(
      args.value("platform") ?? "platform_strong.dill",
      resolvePathOrUri(args.value("sdk-root") ?? "."),
    ),
  );
  const { compiled, kernel } = await (build.options.hot ? inResident : inOwnProcess)(
    args,
    platform,
    job,
    build,
  );
  if (kernel) return kernel;
  throw compileError(compiled);
}

interface Answer {
  readonly compiled: Compiled;
  readonly kernel: Kernel | undefined;
}

async function inResident(
  args: FrontendArguments,
  platform: HashedFile,
  job: Job,
  build: Build,
): Promise<Answer> {
  const { entry, invalidated } = job;
  const view = callersView(args, build.options.cwd, build);
  const answer = await compileHot(build, { args: args.words, entry, invalidated, view, platform });
  const { reply, unlisted } = answer.compiled;
  // The caller watches the sources that the reply lists.
  const added = unlisted.map((path) => `+${pathToFileURL(path).href}`);
  job.reply = {
    ...reply,
    dependencies: reply.dependencies && [...new Set([...reply.dependencies, ...added])],
  };
  job.compiler = answer.compiler;
  return answer;
}

/** The compiler starts from its own last output, since the caller's has been transformed. */
async function inOwnProcess(
  args: FrontendArguments,
  platform: HashedFile,
  job: Job,
  build: Build,
): Promise<Answer> {
  const incremental = args.has("incremental");
  const view = callersView(args, build.options.cwd, build);
  let compiled!: Compiled;
  const file = await build.step({
    name: "frontend",
    cache: incremental && "previous",
    inputs: {
      "the arguments": [...args.words, job.entry],
      "the platform libraries": platform,
      "the package config": view.key,
    },
    async run(step) {
      // The caller may have switched off the list of sources in the reply.
      const depfile = step.path("app.d");
      const command = { args: [...args.words, "--depfile", depfile], entry: job.entry };
      compiled = await new Compiler(step.dir, view).compile({ ...command, build, step });
      job.stderr = compiled.stderr;
      job.reply = compiled.reply;
      if (compiled.kernel && existsSync(depfile)) {
        const listed = depfileInputs(readFileSync(depfile, "utf8")) ?? [];
        const sources = new Set([...listed, ...compiled.unlisted]);
        job.sources = [...sources].map((path) => ` ${escapePath(path)}`).join("");
        if (incremental) step.discovered(sources);
      }
      return compiled.kernel;
    },
  });
  const isLinked = !incremental && !args.words.includes("--no-link-platform");
  const state = args.has("aot") ? "optimized" : isLinked ? "linked" : "unlinked";
  return { compiled, kernel: file && { file, platform, state } };
}

/** The compiler's own dialect of depfile is all that Flutter reads: only spaces and backslashes are escaped. */
export function escapePath(path: string): string {
  return path.replace(/[\\ ]/g, "\\$&");
}
