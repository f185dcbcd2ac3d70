import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { StepContext } from "../../../cache/steps/step.ts";
import type { Build } from "../../../core/build.ts";
import type { Resident } from "../../../core/resident.ts";
import type { Package } from "../../../dart/project/package-config.ts";
import { pinnedVersion } from "../../../dart/pub/graph.ts";
import type { Command } from "../../../generators/command.ts";
import { packagesAt } from "../../../generators/dart-code.ts";
import type { Generator, KnownTool, ToolReport } from "../../../generators/generator.ts";
import { BuildError } from "../../../system/diagnostics/diagnostic.ts";
import { wayFrom } from "../../../system/files/globs.ts";
import { findUp, isFile, isInside } from "../../../system/files/paths.ts";
import { fingerprint, status } from "../../../system/files/status.ts";
import { resourcePath } from "../../../system/installation.ts";
import { machineVariables, pickVariables } from "../../../system/processes/environment.ts";
import type { ToolResult } from "../../../system/processes/tool.ts";
import {
  type AssetGraph,
  findAssetGraph,
  findAssetGraphs,
  hasDigest,
  readAssetGraph,
} from "./asset-graph.ts";
import { Daemon } from "./daemon.ts";

const POLL_MS = 500;
/** How long to wait for the user's own build_runner: if its record shows that it is behind, and if there is no telling. */
const BEHIND_MS = 10 * 60_000;
const UNKNOWN_MS = 5000;

/** What a watch keeps of one package's build_runner. */
interface Kept extends Resident {
  daemon?: Daemon | undefined;
  /** The asset graph as the daemon left it. */
  graph?: string;
  /** The daemon did not start, so it is not tried again. */
  isUnavailable?: boolean;
}

/** For a command of the user's own that starts build_runner. It must not end their `watch` either. */
export function sparingOthers(build: Build, generator: Generator): Generator {
  const { cwd, command, env, passEnv } = generator;
  const tool = new BuildRunner(build, cwd, packagesAt(build, cwd).all, { args: command, env, passEnv });
  return {
    ...generator,
    forget: () => tool.forget(),
    deferToOthers: (step, inputs) => tool.deferToOthers(step, inputs),
  };
}

/** Drives build_runner in one folder, for one pass. */
export class BuildRunner implements KnownTool {
  constructor(
    private readonly build: Build,
    private readonly cwd: string,
    /** Those that it builds, and their dependencies. Some releases also digest every other member of a workspace. */
    private readonly visible: readonly Package[],
    private readonly options: Pick<Generator, "env" | "passEnv"> & { readonly args: readonly string[] },
  ) {}

  /** Since 2.14, starting build_runner ends a `watch` or `serve` in the same package. So that one's files are used instead. */
  async deferToOthers(step: StepContext, inputs: readonly string[]): Promise<boolean> {
    const kept = await this.#kept();
    // A daemon takes no lock and ends no watch, and a look at the lock would slow every reload.
    if (kept.daemon?.isRunning && kept.graph === this.recordStatus()) return false;
    // Another process has built here, so the daemon's memory is out of date.
    await kept.daemon?.close();
    const startedAt = Date.now();
    for (let root = await this.#lockedRoot(step); root; root = await this.#lockedRoot(step)) {
      if (!isInside(root, this.cwd))
        throw busy(root, "build-runner-busy", "would be ended by a build of the workspace");
      // Its files may be those of another flavor. That will do for debugging, since nothing is cached.
      if (this.#hasSettings() && this.build.mode !== "debug")
        throw busy(root, "build-runner-busy", "may not have this build's variables and arguments");
      const file = findAssetGraph(root);
      const graph = readAssetGraph(file);
      const waited = Date.now() - startedAt;
      const isCurrent = file && this.#isCurrent(file, graph, inputs);
      if (isCurrent && graph?.failed) throw busy(root, "generator-failed", "failed");
      if (isCurrent) return true;
      if (graph && waited > BEHIND_MS)
        throw busy(root, "build-runner-busy", "has not caught up with the sources");
      if (!graph && waited > UNKNOWN_MS) {
        const { diagnostic } = busy(root, "build-runner-busy", "may not have caught up with the sources");
        this.build.report({ ...diagnostic, severity: "warning" });
        return true;
      }
      await delay(POLL_MS);
    }
    return false;
  }

  async run(command: Command, step: StepContext): Promise<ToolResult> {
    const { build, options } = this;
    const canStay =
      build.recurring && build.packages.get("build_daemon") && !options.args.includes("--workspace");
    return (canStay && (await this.#askDaemon(command, step.signal))) || step.exec(command.call);
  }

  report(): ToolReport | undefined {
    const graph = readAssetGraph(findAssetGraph(this.cwd));
    if (!graph) return undefined;
    const outputs = new Map(this.#files(graph.outputs).map((file) => [file.path, file]));
    const used = [...graph.sources].filter(([id, digest]) => digest || graph.missing.has(id));
    return {
      // The versions in the key stand for the lock file, which also holds those of other members.
      inputs: this.#files(new Map(used))
        .filter(
          ({ path, digest }) =>
            (digest || !status(join(this.cwd, path))) && !/(^|\/)(pubspec\.lock$|\.dart_tool\/)/.test(path),
        )
        .map(({ path }) => path),
      outputs: [...outputs.keys()],
      isAsWritten: (path) =>
        hasDigest(join(this.cwd, path), outputs.get(path)?.id ?? "", outputs.get(path)?.digest),
    };
  }

  recordStatus(): string {
    return fingerprint(status(findAssetGraph(this.cwd) ?? ""));
  }

  /** To delete the outputs is not enough, since most are joined from parts in its own cache. Its compiled builders stay. */
  async forget(): Promise<void> {
    await (await this.#kept()).daemon?.close();
    for (const file of findAssetGraphs(this.cwd)) rmSync(file, { force: true });
  }

  /** Whether the config gives the builders anything that a plain `build_runner watch` lacks. */
  #hasSettings(): boolean {
    const { env, passEnv, args } = this.options;
    const configures = (arg: string): boolean => /^(-c|-r$|--(config|define|release)\b)/.test(arg);
    return Object.keys(env).length + passEnv.length > 0 || args.some(configures);
  }

  /** The files of editable packages, each with its path from the folder that build_runner runs in. */
  #files(digests: AssetGraph["sources"]): { id: string; path: string; digest: string | undefined }[] {
    const editable = this.visible.filter((each) => !pinnedVersion(this.build.packages, each));
    const roots = new Map(editable.map(({ name, root }) => [name, root]));
    return [...digests].flatMap(([id, digest]) => {
      const root = roots.get(id.slice(0, id.indexOf("|")));
      return root ? { id, digest, path: wayFrom(this.cwd, join(root, id.slice(id.indexOf("|") + 1))) } : [];
    });
  }

  /** Whether the last build saw the sources as they are now. A watch ignores the edits that no builder cares about. */
  #isCurrent(file: string, graph: AssetGraph | undefined, inputs: readonly string[]): boolean {
    const builtAt = status(file)?.mtimeMs ?? 0;
    const newer = inputs.filter((path) => (status(join(this.cwd, path))?.ctimeMs ?? 0) > builtAt);
    if (!graph) return newer.length === 0;
    const sources = this.#files(graph.sources);
    const known = new Set(sources.map(({ path }) => path));
    return (
      sources.every(({ id, path, digest }) => !digest || hasDigest(join(this.cwd, path), id, digest)) &&
      newer.every((path) => known.has(path) || !/^lib\/.*\.dart$/.test(path))
    );
  }

  /** The folder that another build_runner is building, if starting this one would end it. */
  async #lockedRoot(step: StepContext): Promise<string | undefined> {
    const lockIn = (root: string, name: string): { root: string; file: string } => ({
      root,
      file: join(root, ".dart_tool", "build", "lock", name),
    });
    const roots = this.options.args.includes("--workspace")
      ? this.visible.map(({ root }) => root)
      : [this.cwd];
    const locks = [
      lockIn(findUp(".dart_tool/package_config.json", this.cwd) ?? this.cwd, "build_runner.workspace.lock"),
      ...roots.map((root) => lockIn(root, "build_runner.lock")),
    ].filter(({ file }) => isFile(file));
    if (locks.length === 0) return undefined;
    const { stdout } = await step.exec({
      tool: "find_locked",
      command: this.build.sdks.dart.dart.command,
      script: resourcePath("find_locked.dart"),
      args: locks.map(({ file }) => file),
    });
    return locks[Number(stdout)]?.root;
  }

  #kept(): Promise<Kept> {
    return this.build.keep(
      `daemon ${this.cwd}`,
      [this.options.args, this.options.env, this.options.passEnv],
      () => {
        const kept: Kept = { close: () => kept.daemon?.close() };
        return kept;
      },
    );
  }

  /** Undefined if no daemon could do the build. */
  async #askDaemon({ call }: Command, signal: AbortSignal): Promise<ToolResult | undefined> {
    const kept = await this.#kept();
    if (kept.isUnavailable) return undefined;
    let result: ToolResult | undefined;
    try {
      result = await kept.daemon?.build(signal);
      if (!result) {
        await kept.daemon?.close();
        const all = { ...process.env, ...this.build.options.env };
        const env = { ...machineVariables(all), ...pickVariables(all, this.options.passEnv), ...call.env };
        const withheld = Object.fromEntries(Object.keys(all).map((name) => [name, undefined]));
        const args = call.args
          .with(call.args.indexOf("build"), "daemon")
          .concat("--build-mode=BuildMode.Manual");
        const toolArgs = await this.build.toolArgs(call.tool, args);
        kept.daemon = new Daemon(this.build.spawn({ ...call, args: toolArgs, env: { ...withheld, ...env } }));
        kept.isUnavailable = !(await kept.daemon.connect(this.cwd, env, signal));
        if (!kept.isUnavailable) result = await kept.daemon.build(signal);
      }
      return result;
    } finally {
      kept.graph = this.recordStatus();
      if (!result) await kept.daemon?.close();
    }
  }
}

function busy(root: string, code: string, what: string): BuildError {
  return new BuildError({
    code,
    message: `The build_runner that is already running in ${root} ${what}.`,
    hint: "Look at its output, or stop it, and dart-build will run build_runner itself.",
  });
}
