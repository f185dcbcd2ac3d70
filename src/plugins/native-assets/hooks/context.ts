import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { LimitFunction } from "p-limit";
import { PortablePaths } from "../../../cache/steps/portable.ts";
import type { Build } from "../../../core/build.ts";
import { writeAtomically } from "../../../system/files/atomic.ts";
import { withLock } from "../../../system/files/lock.ts";
import { isFile } from "../../../system/files/paths.ts";
import type { Settings } from "../index.ts";
import { findToolchain, type Toolchain } from "./c-toolchain.ts";
import { linkingEnabled, type PackageHook } from "./find.ts";
import { PackageGraph } from "./graph.ts";

/** The name of the folder of all hooks among the portable paths. */
export const HOOKS_ROOT = "hooks";

/** What the hooks of one target share in one pass: their folders, the package graph and the C toolchain. */
export class HookContext {
  /** Kept between builds, for what hooks download or compile in part. */
  readonly root: string;
  readonly graph: PackageGraph;
  /** Makes the paths that hooks pass to one another mean the same in another checkout. */
  readonly portable: PortablePaths;
  #toolchain: Promise<Toolchain> | undefined;
  #holders = 0;
  #lock: { readonly taken: Promise<unknown>; release(): Promise<void> } | undefined;

  constructor(
    readonly build: Build,
    readonly settings: Settings,
    readonly limit: LimitFunction,
  ) {
    const variant = `${build.target.name}-${linkingEnabled(build) ? "linked" : "debug"}`;
    this.root = join(build.project.root, ".dart_tool", "dart_build", "hooks", variant);
    this.graph = new PackageGraph(build);
    const { packages, project, sdks } = build;
    this.portable = new PortablePaths([
      [HOOKS_ROOT, this.root],
      ["project", project.root],
      ...packages.all.map(({ name, root }) => [`package:${name}`, root] as const),
      ["workspace", project.workspaceRoot],
      ["sdk", sdks.flutter?.root ?? sdks.dart.root],
    ]);
  }

  folderOf(hook: PackageHook): string {
    return join(this.root, hook.package.name, hook.kind);
  }

  /** The path of a file whose text no other checkout has, and which goes when `.dart_tool` does. Call it with the lock held. */
  checkoutId(): string {
    const path = join(this.root, "checkout.id");
    if (!isFile(path)) writeAtomically(path, randomUUID());
    return path;
  }

  toolchain(): Promise<Toolchain> {
    this.#toolchain ??= findToolchain(this.build);
    return this.#toolchain;
  }

  /** Keeps other builds out of the folders. This build's hooks share the lock, since they read each other's. */
  async exclusively<T>(action: () => Promise<T>): Promise<T> {
    if (this.build.options.dryRun) return action();
    this.#lock ??= takeLock(`${this.root}.lock`, this.build.signal);
    const lock = this.#lock;
    this.#holders++;
    try {
      await lock.taken;
      return await action();
    } finally {
      if (--this.#holders === 0) {
        this.#lock = undefined;
        await lock.release();
      }
    }
  }
}

function takeLock(path: string, signal: AbortSignal): { taken: Promise<unknown>; release(): Promise<void> } {
  let unlock = (): void => undefined;
  let held: Promise<void>;
  const taken = new Promise<void>((resolve, reject) => {
    const hold = (): Promise<void> =>
      new Promise((done) => {
        unlock = done;
        resolve();
      });
    held = withLock(path, signal, hold).catch(reject);
  });
  return {
    taken,
    release() {
      unlock();
      return held;
    },
  };
}
