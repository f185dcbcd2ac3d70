import { promisify } from "node:util";
import { currentScope, inScope } from "../cache/steps/scope.ts";
import { SKIPPED_IN_DRY_RUN } from "../cache/steps/step.ts";
import { BuildError } from "../system/diagnostics/diagnostic.ts";
import { suggest } from "../system/diagnostics/suggest.ts";
import { digestData, isHashedFile } from "../system/digest.ts";
import type { KernelTransform } from "./build.ts";
import { toBuildError } from "./failure.ts";
import { createHooks, type HookArgs, type HookName, type Hooks, type TapOptions } from "./hooks.ts";
import type { LoadedPlugin, Plugin, PluginHost } from "./plugin.ts";
import { untilSettled } from "./settle.ts";

type TapFunction = (...args: unknown[]) => unknown;

const hasFile = (value: unknown): boolean => isHashedFile((value as { file?: unknown } | null)?.file);
const isBundle = (value: unknown): boolean => Array.isArray((value as { entries?: unknown } | null)?.entries);

/** What each waterfall's taps may return. */
const RESULTS: Partial<Record<HookName, [expected: string, check: (value: unknown) => boolean]>> = {
  targets: [
    "an array of Targets",
    (value) =>
      Array.isArray(value) &&
      value.every((target) => typeof target?.name === "string" && typeof target.kernel === "function"),
  ],
  compileKernel: ["a Kernel", hasFile],
  resolveNativeAssets: [
    "an array of native assets",
    (value) => Array.isArray(value) && value.every((asset) => typeof asset?.id === "string"),
  ],
  genSnapshot: ["a Snapshot", hasFile],
  assemble: ["a Library", hasFile],
  package: ["a Bundle", isBundle],
  combine: ["an array of Bundles", (value) => Array.isArray(value) && value.every(isBundle)],
  toolArgs: [
    "an array of strings",
    (value) => Array.isArray(value) && value.every((arg) => typeof arg === "string"),
  ],
};

/** Owns the hooks, and stands between them and the plugins so that every fault gets a name. */
export class PluginDriver {
  readonly #hooks = createHooks();
  readonly #owners = new Map<unknown, LoadedPlugin>();

  constructor(private readonly builtIns: readonly string[]) {}

  async apply(owner: LoadedPlugin, host: Omit<PluginHost, "hooks" | "isTapped">): Promise<void> {
    const hooks = this.#hooksFor(owner);
    const isTapped = (name: HookName): boolean => this.isTapped(name);
    await this.#guard(owner, "apply", async () => owner.plugin.apply({ ...host, hooks, isTapped }));
  }

  tapping(name: HookName): Plugin[] {
    return this.#hooks[name].taps.map(({ fn }) => (this.#owners.get(fn) as LoadedPlugin).plugin);
  }

  isTapped(name: HookName): boolean {
    return this.tapping(name).some((plugin) => !this.builtIns.includes(plugin.name));
  }

  call<Name extends HookName>(name: Name, ...args: HookArgs<Name>): Promise<HookArgs<Name>[0]> {
    const [a, b, c] = args as unknown[];
    return this.#hooks[name].promise(a, b, c) as Promise<HookArgs<Name>[0]>;
  }

  get transforms(): KernelTransform[] {
    return this.#hooks.transformKernel.taps.map(({ fn }) => {
      const owner = this.#owners.get(fn) as LoadedPlugin;
      const { name, cacheKey, perLibrary, optional, rule } = owner.plugin;
      const identity = cacheKey === undefined ? undefined : owner.identity();
      return {
        plugin: name,
        cacheKey: identity && digestData([name, identity, cacheKey]),
        perLibrary,
        optional: optional || owner.optional,
        rule,
        run: fn as KernelTransform["run"],
      };
    });
  }

  #hooksFor(owner: LoadedPlugin): Hooks {
    const facade = (name: HookName): object => ({
      tap: (options: TapOptions, fn: TapFunction) =>
        this.#tap(owner, name, options, synchronous(owner, name, fn)),
      tapPromise: (options: TapOptions, fn: TapFunction) => this.#tap(owner, name, options, fn),
      tapAsync: (options: TapOptions, fn: TapFunction) => this.#tap(owner, name, options, promisify(fn)),
    });
    const names = Object.keys(this.#hooks) as HookName[];
    return new Proxy({} as Hooks, {
      get(_, name) {
        if (typeof name === "symbol") return undefined;
        if (names.includes(name as HookName)) return facade(name as HookName);
        throw new BuildError({
          code: "plugin-hook-unknown",
          message: `Plugin "${owner.plugin.name}" asks for the hook "${name}", which does not exist.`,
          hint: suggest(name, names),
        });
      },
    });
  }

  #tap(owner: LoadedPlugin, name: HookName, options: TapOptions, fn: TapFunction): void {
    const guarded = (...args: unknown[]): Promise<unknown> =>
      this.#guard(owner, name, async () => {
        // tapable always passes three arguments, and a `tapAsync` callback must come right after the real ones.
        const count = args.findLastIndex((arg) => arg !== undefined) + 1;
        return checked(owner, name, await fn(...args.slice(0, count)));
      });
    this.#owners.set(guarded, owner);
    const stage = typeof options === "string" ? undefined : options.stage;
    this.#hooks[name].tapPromise({ name: owner.plugin.name, stage }, guarded as () => Promise<never>);
  }

  #guard(owner: LoadedPlugin, hook: string, action: () => Promise<unknown>): Promise<unknown> {
    const stalled = (): BuildError =>
      new BuildError({
        code: "plugin-never-settled",
        message: `Plugin "${owner.plugin.name}" never finished in ${hook}, and nothing is left to wait for.`,
        hint: "Its promise must resolve or reject, or its callback must be called.",
      });
    return inScope({ plugin: owner, hook }, async () => {
      try {
        // These two run after the signal has fired.
        const signal = hook === "failed" || hook === "close" ? undefined : currentScope().signal;
        return await untilSettled(action, stalled, signal);
      } catch (error) {
        if (error === SKIPPED_IN_DRY_RUN) return undefined;
        throw toBuildError(error);
      }
    });
  }
}

/** tapable would not wait for the promise, and the build would go on without the plugin's work. */
function synchronous(owner: LoadedPlugin, hook: HookName, fn: TapFunction): TapFunction {
  return (...args) => {
    const result = fn(...args);
    if (typeof (result as PromiseLike<unknown> | undefined)?.then !== "function") return result;
    Promise.resolve(result).catch(() => undefined);
    throw new BuildError({
      code: "plugin-async-tap",
      message: `Plugin "${owner.plugin.name}" passed an async function to hooks.${hook}.tap().`,
      hint: `Use hooks.${hook}.tapPromise() for a function that returns a promise.`,
    });
  };
}

function checked(owner: LoadedPlugin, hook: HookName, result: unknown): unknown {
  const [expected, check] = RESULTS[hook] ?? [];
  if (!check || result === undefined || check(result)) return result;
  throw new BuildError({
    code: "plugin-result-invalid",
    message: `Plugin "${owner.plugin.name}" returned something other than ${expected} from ${hook}.`,
    hint: "Return a changed copy of the value that the tap was given, or nothing. Files come from step.output() or build.file().",
  });
}
