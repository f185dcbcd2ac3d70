import { existsSync, readFileSync } from "node:fs";
import type { Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { Stage } from "../../core/hooks.ts";
import { definePlugin, type Plugin } from "../../core/plugin.ts";
import { defineArgs } from "../../dart/compiler/frontend-args.ts";
import {
  compileResident,
  FrontendArguments,
  type FrontendServer,
  type Reply,
  readReply,
  startFromPrevious,
} from "../../plugins/frontend/index.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";
import { depfileInputs } from "../../system/files/depfile.ts";
import { pathOf, WHOLE_PROGRAM, wholeProgramArgs } from "../whole-program.ts";

/** Where the compiler reads and writes its own files. These never reach it as the caller gave them. */
const FILE_OPTIONS = [
  "output-dill",
  "output-incremental-dill",
  "depfile",
  "initialize-from-dill",
  "assume-initialize-from-dill-up-to-date",
];

/** One compile that the caller asked for, and what became of it. */
export interface Job {
  /** The entry point, as the caller spelt it. */
  readonly entry: string;
  readonly invalidated?: readonly string[];
  /** The real compiler's answer. There is none if a plugin has replaced the front end. */
  reply?: Reply;
  stderr?: string;
  /** The inputs that the real compiler listed in its depfile, in its own dialect. */
  sources?: string;
  server?: FrontendServer;
  /** After every plugin. */
  kernel?: Uint8Array;
}

/** A front end that passes on the caller's arguments, and takes the finished kernel for it. */
export function callersFrontend(given: FrontendArguments, currentJob: () => Job): Plugin {
  const at = (stage: number): { name: string; stage: number } => ({ name: "frontend-server", stage });
  return definePlugin({
    name: "frontend-server",
    incremental: true,
    apply({ hooks }) {
      hooks.compileKernel.tapPromise(
        at(Stage.produce),
        async (kernel, build) => kernel ?? compile(given, currentJob(), build),
      );
      hooks.compileKernel.tap(at(Number.POSITIVE_INFINITY), (kernel) => {
        currentJob().kernel = kernel && readFileSync(kernel.file.path);
      });
      hooks.toolArgs.tap(at(Stage.prepare), (args, tool, build) => {
        if (tool !== "gen_kernel" || !args.includes("--aot")) return;
        // Left out, these mean something else to frontend_server than to the tfa plugin.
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
          ...wholeProgramArgs(given.without("tfa"), build),
          ...words,
          entry as string,
        ];
      });
    },
  });
}

async function compile(given: FrontendArguments, job: Job, build: Build): Promise<Kernel> {
  const { defines } = given;
  const added = Object.entries(build.defines).filter(([key, value]) => defines[key] !== value);
  const whole = given
    .without(...FILE_OPTIONS)
    .with(
      ...added.flatMap(([key, value]) => defineArgs(key, value)),
      ...build.sources.flatMap((uri) => ["--source", uri]),
    );
  // The project's plugins must see the program before it is tree-shaken. Without a config there are none.
  const args =
    whole.has("aot") && build.options.configFile
      ? whole
          .without("aot", "link-platform", ...WHOLE_PROGRAM)
          .with(
            "--no-link-platform",
            "--no-support-mirrors",
            "--incremental",
            "--no-incremental-serialization",
          )
      : whole;
  const platform = build.file(
    pathOf(args.value("platform") ?? "platform_strong.dill", pathOf(args.value("sdk-root") ?? ".")),
  );
  const kernel = await (build.options.hot ? inResident : inProcess)(args, platform, job, build);
  if (kernel) return kernel;
  throw new BuildError({
    code: "compile-error",
    message: job.reply?.messages.join("\n") || "The compiler failed.",
  });
}

async function inResident(
  args: FrontendArguments,
  platform: HashedFile,
  job: Job,
  build: Build,
): Promise<Kernel | undefined> {
  const request = {
    args: [...args.words, job.entry],
    platform,
    cwd: build.options.cwd,
    invalidated: job.invalidated,
  };
  const { reply, server, kernel } = await compileResident(build, request);
  Object.assign(job, { reply, server });
  return kernel;
}

/** The compiler starts from its own last output, since the caller's has been transformed. */
async function inProcess(
  args: FrontendArguments,
  platform: HashedFile,
  job: Job,
  build: Build,
): Promise<Kernel | undefined> {
  const incremental = args.has("incremental");
  const file = await build.step({
    name: "frontend",
    cache: incremental && "previous",
    inputs: {
      "the arguments": [...args.words, job.entry],
      "the platform libraries": platform,
      "the packages": build.packages.all,
    },
    async run(step) {
      const { cwd } = build.options;
      const [state, output, depfile] = [
        step.path("previous.dill"),
        step.path("app.dill"),
        step.path("app.d"),
      ];
      const files = [
        ...(incremental ? ["--initialize-from-dill", state] : []),
        "--output-dill",
        output,
        "--depfile",
        depfile,
      ];
      const succeeds = async (): Promise<boolean> => {
        const { stdout, stderr } = await step.exec({
          ...build.sdks.dart.frontendServer,
          args: [...args.words, ...files, job.entry],
          cwd,
          allowFailure: true,
        });
        job.stderr = stderr;
        job.reply = await readReply(stdout.split(/\r?\n/).values(), true);
        return job.reply.output?.errors === 0;
      };
      const start = await startFromPrevious(step, state, (uri) => args.pathOf(uri, cwd));
      if (!(await succeeds()) || !((await start.confirm(output)) || (await succeeds()))) return undefined;
      if (existsSync(depfile)) {
        const listed = depfileInputs(readFileSync(depfile, "utf8")) ?? [];
        const sources = new Set([...listed, ...start.unlisted]);
        job.sources = [...sources].map((path) => ` ${escapePath(path)}`).join("");
        if (incremental) step.discovered(sources);
      }
      return step.output("app.dill");
    },
  });
  const isLinked = !incremental && !args.words.includes("--no-link-platform");
  return file && { file, platform, state: args.has("aot") ? "optimized" : isLinked ? "linked" : "unlinked" };
}

/** The compiler's own dialect of depfile is all that Flutter reads: only spaces and backslashes are escaped. */
export function escapePath(path: string): string {
  return path.replace(/[\\ ]/g, "\\$&");
}
