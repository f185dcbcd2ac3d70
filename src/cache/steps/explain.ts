import type { LoadedPlugin } from "../../core/plugin.ts";
import { digestData, isHashedFile } from "../../system/digest.ts";
import { isRecord } from "../../system/records.ts";
import type { Answers } from "./observations.ts";

/** A digest for each input, and for each member of an input such as `defines`, so that a change has a name. */
export function digestInputs(inputs: Readonly<Record<string, unknown>>): Answers {
  const digests: Answers = {};
  for (const [name, value] of Object.entries(inputs)) {
    const members =
      isRecord(value) && !isHashedFile(value) && Object.getPrototypeOf(value) === Object.prototype;
    if (!members) digests[name] = digestData(value);
    else
      for (const [key, member] of Object.entries(value))
        digests[`${name}[${JSON.stringify(key)}]`] = digestData(member);
  }
  return digests;
}

const NAMED = 5;

/** Why a step ran, from what it depended on last time and what it depends on now. */
export function explainRun(previous: Answers | undefined, current: Answers): string {
  if (!previous) return "it has not run in this project before";
  const changes = Object.keys({ ...previous, ...current })
    .filter((name) => previous[name] !== current[name])
    .map((name) => ({
      name: readable(name),
      how: !(name in previous) ? "is new" : name in current ? "changed" : "is gone",
    }))
    // A changed input is usually the cause. New and missing ones often follow from it, so they come last.
    .sort((a, b) => Number(b.how === "changed") - Number(a.how === "changed"))
    .map(({ name, how }) => `${name} ${how}`);
  if (changes.length === 0) return "its inputs are as before, but its result is not in the cache";
  const more = changes.length > NAMED ? `, and ${changes.length - NAMED} more` : "";
  return changes.slice(0, NAMED).join(", ") + more;
}

/** The plugins whose code ran in a step, each with the hook that it ran in. */
export type InvolvedPlugins = Map<LoadedPlugin, string | undefined>;

/** Why a step has no key. */
export function whyNotCached(plugins: InvolvedPlugins): string {
  const reasons = [...plugins].flatMap(([loaded, hook]) => {
    const { plugin } = loaded;
    const keyless = hook === "transformKernel" && plugin.cacheKey === undefined;
    return keyless ? `plugin "${plugin.name}" has no cacheKey` : (loaded.uncacheableReason?.() ?? []);
  });
  return reasons.length > 0 ? `it is not cached, because ${reasons.join(", and ")}` : "it is never cached";
}

export function readable(name: string): string {
  return name.replace(/^<<project>>\//, "").replace(/^<<([^>]+)>>/, "$1");
}
