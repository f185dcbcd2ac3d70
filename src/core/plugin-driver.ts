import { promisify } from "node:util";
import { currentScope, inScope } from "../cache/steps/scope.ts";
import { SKIPPED_IN_DRY_RUN } from "../cache/steps/step.ts";
import { BuildError, isBuildError } from "../system/diagnostics/diagnostic.ts";
import { suggest } from "../system/diagnostics/suggest.ts";
import { digestData, isHashedFile } from "../system/digest.ts";
import type { KernelTransform } from "./build.ts";
import { toBuildError } from "./failure.ts";
import { createHooks, type HookArgs, type HookName, type Hooks, type TapableHook } from "./hooks.ts";
import { isBuiltIn, type LoadedPlugin, type Plugin, type PluginHost } from "./plugin.ts";
import { observeHost } from "./plugin-keys.ts";
import { untilSettled } from "./settle.ts";

type TapFunction = (...args: unknown[]) => unknown;
type Tap = TapableHook["taps"][number];

/** Where a tap holds its plugin. An interceptor that copies the tap copies this too. */
const OWNER = Symbol("owner");

function ownerOf(tap: Tap): LoadedPlugin {
  const owner = (tap as { [OWNER]?: LoadedPlugin })[OWNER];
  if (owner) return owner;
  throw new BuildError({
    code: "plugin-misuse",
    message: `The tap "${tap.name}" belongs to no plugin.`,
    hint: "Tap hooks inside apply. From an interceptor's register, return a copy of the tap: { ...tap, fn }.",
  });
}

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

/** Owns the hooks. An interceptor on each ties every tap to its plugin, so that a fault names the plugin and the hook. */
export class PluginDriver {
  readonly #hooks = createHooks();

  constructor() {
    for (const name of Object.keys(this.#hooks) as HookName[])
      this.#hooks[name].intercept({ register: (tap) => this.#register(name, tap) });
  }

  async apply(owner: LoadedPlugin, host: Omit<PluginHost, "hooks" | "isTapped">): Promise<void> {
    const hooks = refusingUnknownNames(this.#hooks, owner.plugin);
    const isTapped = (name: HookName): boolean => this.isTapped(name);
    await this.#guard(owner, "apply", async () =>
      owner.plugin.apply(observeHost({ ...host, hooks, isTapped }, owner)),
    );
  }

  tapping(name: HookName): Plugin[] {
    return this.#hooks[name].taps.map((tap) => ownerOf(tap).plugin);
  }

  isTapped(name: HookName): boolean {
    return !this.tapping(name).every(isBuiltIn);
  }

  call<Name extends HookName>(name: Name, ...args: HookArgs<Name>): Promise<HookArgs<Name>[0]> {
    return callHook(this.#hooks[name], name, args) as Promise<HookArgs<Name>[0]>;
  }

  /** The taps of `transformKernel`, which are run one by one, so that each can be cached. */
  get transforms(): KernelTransform[] {
    const { taps, interceptors } = this.#hooks.transformKernel;
    // No key says what a plugin's interceptor does to a transform. The first interceptor is the driver's.
    const intercepted = interceptors.length > 1;
    return taps.map((tap) => {
      const owner = ownerOf(tap);
      const { name, cacheKey, perLibrary, optional, rule } = owner.plugin;
      const identity = cacheKey === undefined || intercepted ? undefined : owner.identity();
      const alone = (): TapableHook =>
        Object.assign(createHooks().transformKernel, { taps: [tap], interceptors });
      return {
        plugin: name,
        cacheKey: identity && digestData([name, identity, cacheKey]),
        perLibrary,
        optional: optional || owner.optional,
        rule,
        run: async (...args) => void (await callHook(alone(), "transformKernel", args)),
      };
    });
  }

  #register(hook: HookName, tap: Tap): Tap {
    const owner = currentScope().plugin ?? ownerOf(tap);
    const given = tap.fn as TapFunction;
    const fn: TapFunction =
      tap.type === "sync" ? synchronous(owner, hook, given) : tap.type === "async" ? promisify(given) : given;
    const guarded: TapFunction = (...args) =>
      this.#guard(owner, hook, async () => checked(owner, hook, await fn(...args)));
    return { ...tap, type: "promise", fn: guarded, [OWNER]: owner } as Tap;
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

function refusingUnknownNames(hooks: Record<HookName, TapableHook>, plugin: Plugin): Hooks {
  return new Proxy(hooks as unknown as Hooks, {
    get(target, name) {
      if (typeof name === "symbol" || name in target) return Reflect.get(target, name);
      throw new BuildError({
        code: "plugin-hook-unknown",
        message: `Plugin "${plugin.name}" asks for the hook "${name}", which does not exist.`,
        hint: suggest(name, Object.keys(hooks)),
      });
    },
  });
}

async function callHook(hook: TapableHook, name: HookName, args: unknown[]): Promise<unknown> {
  try {
    return await hook.promise(...args);
  } catch (cause) {
    // Whatever a tap throws is a BuildError by now.
    if (isBuildError(cause)) throw cause;
    throw new BuildError({
      code: "plugin-failed",
      message: `An interceptor of hooks.${name} failed: ${cause instanceof Error ? cause.message : cause}`,
      hint: "Run again with --verbose to see the stack.",
      cause,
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
