import type { LoadedPlugin } from "../../core/plugin.ts";
import { digestData } from "../../system/digest.ts";
import { codeDigest } from "../../system/installation.ts";
import { type Environment, machineVariables, pickVariables } from "../../system/processes/environment.ts";
import type { Lineage } from "./entries.ts";
import { digestInputs } from "./explain.ts";
import type { Answers } from "./observations.ts";
import type { Step } from "./step.ts";

/** The identity of each of dart-build's own plugins. */
export const BUILT_IN = "built-in";

/** What is known of a step before it runs. */
export interface StepKey {
  readonly declared: Answers;
  readonly digest: string;
  readonly lineage: Lineage;
  readonly siblings: Lineage | undefined;
  readonly seeds: boolean;
  /** What the cache may give it: its result, only the previous one to start from, or nothing. */
  readonly use: "result" | "previous" | "nothing";
}

export function keyOf(
  step: Step<unknown>,
  plugin: LoadedPlugin | undefined,
  variables: Environment,
): StepKey {
  const { name, inputs = {}, evolving, siblingsBy, cache } = step;
  const identity = plugin ? plugin.identity() : "core";
  const declare = (some: typeof inputs): Answers => ({
    // One release never uses the results of another.
    "dart-build": codeDigest,
    "the plugin's code or options": `${plugin?.plugin.name}:${identity}`,
    ...digestInputs({ "the variables": variables }),
    ...digestInputs(some),
  });
  const declared = declare(inputs);
  const digest = digestData([name, declared, cache === "previous"]);
  const keyWithout = (names: readonly string[]): string =>
    digestData([
      name,
      declare(Object.fromEntries(Object.entries(inputs).filter(([input]) => !names.includes(input)))),
      names,
    ]);
  return {
    declared,
    digest,
    lineage: { key: evolving ? keyWithout(evolving) : digest, sameReads: evolving !== undefined },
    seeds: step.seeds === true,
    siblings: siblingsBy && { key: keyWithout(siblingsBy), sameReads: false },
    use: cache === false || identity === undefined ? "nothing" : cache === "previous" ? cache : "result",
  };
}

/** What a step's tools inherit. They cannot read a variable that could change a result without changing its key. */
export function environmentOf({ cache, passEnv }: Step<unknown>, env: Environment): Environment {
  if (cache === false && !passEnv) return env;
  return { ...machineVariables(env), ...pickVariables(env, passEnv ?? []) };
}
