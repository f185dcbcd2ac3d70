import { AsyncLocalStorage } from "node:async_hooks";
import type { LoadedPlugin } from "../../core/plugin.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";
import type { Run } from "./entries.ts";
import type { Json } from "./step.ts";

/** Something that a plugin did to its build. Those of a step are stored, and happen again on a cache hit. */
export type Effect =
  | { readonly type: "report"; readonly diagnostic: Diagnostic }
  | { readonly type: "emit"; readonly path: string; readonly file: HashedFile }
  | { readonly type: "describe"; readonly key: string; readonly value: Json };

export interface StepRecorder {
  readonly name: string;
  track(path: string): void;
  toolArgs(tool: string, args: readonly string[]): Promise<readonly string[]>;
  record(effect: Effect): void;
  /** The step has run another, which was given these variables. */
  include(inner: Run, variables: readonly string[]): void;
  /** Another plugin's tap runs as part of the step, as a transform does. */
  involve(plugin: LoadedPlugin, hook: string | undefined): void;
}

/** Who is running. It lets one shared `build` object know which plugin and step a call comes from. */
export interface Scope {
  readonly plugin?: LoadedPlugin;
  readonly hook?: string;
  /** That of the running pass. */
  readonly signal?: AbortSignal;
  readonly step?: StepRecorder;
  /** Stands for a command that makes several builders, so that they can share work. */
  readonly command?: object;
}

const storage = new AsyncLocalStorage<Scope>();

export function currentScope(): Scope {
  return storage.getStore() ?? {};
}

export function inScope<T>(scope: Scope, action: () => T): T {
  const outer = currentScope();
  // A key holds what `toolArgs` returns, so the code behind that does not matter.
  if (scope.plugin && scope.hook !== "toolArgs") outer.step?.involve(scope.plugin, scope.hook);
  return storage.run({ ...outer, ...scope }, action);
}
