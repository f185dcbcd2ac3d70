import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Kernel } from "../../../core/artifacts.ts";
import type { Build } from "../../../core/build.ts";
import { Stage } from "../../../core/hooks.ts";
import { definePlugin, type Plugin } from "../../../core/plugin.ts";
import { UsageError } from "../../../system/diagnostics/diagnostic.ts";
import type { VmService } from "./vm-service.ts";

/** What a build's result says of the program. */
interface Built {
  readonly targets: readonly { readonly command?: readonly string[]; readonly format: string }[];
  readonly inputs: readonly string[];
}

/** The command that starts what was built. Without its package config, a program could not resolve a `package:` URI. */
export function launchCommand(
  { targets: [target], inputs }: Built,
  vmFlags: readonly string[] = [],
): string[] {
  const [program, ...rest] = target?.command ?? [];
  if (program === undefined) {
    throw new UsageError({
      code: "run-not-runnable",
      message: "The build made nothing that this machine can run.",
      hint: 'Remove "until" from the config, and check any plugin that replaces the bundle.',
    });
  }
  const packages = inputs.find((path) => path.endsWith("package_config.json"));
  const isJit = target?.format === "kernel" || target?.format === "jit";
  return [
    program,
    ...vmFlags,
    ...(packages && isJit ? [`--packages=${pathToFileURL(packages)}`] : []),
    ...rest,
  ];
}

/** For `dart`: the VM service on loopback, with its token. Port 0 is any free one. The VM prints the address. */
export function serviceFlags(port: number): string[] {
  return [`--enable-vm-service=${port}/127.0.0.1`];
}

/** A service for dart-build alone needs no DDS, and no banner in the program's own output. */
const PRIVATE_SERVICE = [...serviceFlags(0), "--no-dds", "-DSILENT_VM_SERVICE=true"];

/** Hands each delta to the VM of the program that was last started with `launch`. */
export class HotReload {
  /** The URIs of the libraries in the last delta or, if its format is unknown, of the files that changed. */
  libraries: readonly string[] = [];
  #service: VmService | undefined;
  /** The native assets of the last whole build. */
  #native = "";
  #starts = 0;

  /**
   * @param dir A folder that no other user can read: the VM writes its address and token there.
   * @param isObserved Whether `vmFlags` start the service already.
   */
  constructor(
    private readonly dir: string,
    private readonly vmFlags: readonly string[],
    private readonly isObserved: boolean,
  ) {}

  readonly plugin: Plugin = definePlugin({
    name: "hot-reload",
    incremental: true,
    apply: ({ hooks }) => {
      hooks.done.tap("hot-reload", (_, [build]) => {
        this.#native = nativeState(build as Build);
      });
      // Last, so that any other tap can still ask for a restart or fail the pass.
      hooks.reload.tapPromise({ name: "hot-reload", stage: Stage.finish }, (delta, build) =>
        this.#reload(delta, build),
      );
    },
  });

  async launch(built: Built): Promise<string[]> {
    const { VmService } = await import("./vm-service.ts");
    const isKernel = built.targets[0]?.format === "kernel";
    const infoFile = join(this.dir, `service-${this.#starts++}.json`);
    this.#service = isKernel ? new VmService(infoFile) : undefined;
    const service = [...(this.isObserved ? [] : PRIVATE_SERVICE), `--write-service-info=${infoFile}`];
    return launchCommand(built, [...(isKernel ? service : []), ...this.vmFlags]);
  }

  /** Rejects with a message for the user. */
  async evaluate(expression: string): Promise<string> {
    if (!this.#service) throw new Error("Expressions can only be evaluated in a run with the format kernel.");
    return this.#service.evaluate(expression);
  }

  async #reload(delta: Kernel, build: Build): Promise<void> {
    if (nativeState(build) !== this.#native)
      return build.requestRestart("A native library changed, and a running program cannot load it again.");
    this.libraries = (await librariesOf(delta)) ?? build.changed.map((path) => build.sourceUri(path));
    if (this.libraries.length === 0) return;
    await this.#service?.reload(delta.file.path).catch((error: Error) => {
      build.requestRestart(`The VM cannot reload this change. ${error.message}`);
    });
  }
}

function nativeState(build: Build): string {
  return JSON.stringify(
    build.nativeAssets.map((asset) =>
      asset.link === "bundled" ? [asset.id, build.file(asset.path).digest] : asset,
    ),
  );
}

/** Those with a source: the compiler and the transforms add others to each delta. */
async function librariesOf({ file }: Kernel): Promise<string[] | undefined> {
  const { tryLookInto } = await import("../../../kernel/binary/look-into.ts");
  const uris = tryLookInto(readFileSync(file.path), (program) => program.libraries().map(({ uri }) => uri));
  return uris?.filter((uri) => /^(package|file):/.test(uri));
}
