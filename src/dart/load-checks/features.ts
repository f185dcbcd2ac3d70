import { parseFeatures } from "../../snapshot/index.ts";
import { type Check, failed, passed, printable, unchecked } from "./check.ts";
import type { Runtime } from "./runtime.ts";

const MODE_NAMES: Readonly<Record<string, string>> = {
  product: "release",
  release: "profile",
  debug: "debug",
};
const CPU_WORD = /^(arm|arm64e?|ia32|x64|riscv32|riscv64)(-\w+)?$/;

/** Switches that the VM has off unless it is started with a flag. It takes the other settable ones from the snapshot. */
const OFF_BY_DEFAULT = new Set(["shared_data"]);
/** Fixed when the VM is compiled, and named in every snapshot that has code. */
const ALWAYS_NAMED = ["asan", "msan", "tsan", "shared_data", "compressed-pointers"];

const flagOf = (word: string): string => word.replace(/^no-/, "");

/** The VM builds its own features string and wants the snapshot's to be equal. This compares them word by word. */
export function checkFeatures(features: string, runtime: Runtime): Check[] {
  const [mode = "", ...words] = printable(features).split(" ");
  const { cpu, os } = parseFeatures(features);
  const flags = words.filter((word) => word !== os && !(cpu && CPU_WORD.test(word)));
  return [
    checkMode(mode, runtime),
    checkMachine("cpu", cpu, runtime),
    checkMachine("os", os, runtime),
    checkFlags(flags, runtime),
  ];
}

function checkMode(mode: string, runtime: Runtime): Check {
  const describe = (word: string): string =>
    runtime.compiler === "jit" || !Object.hasOwn(MODE_NAMES, word)
      ? `"${word}"`
      : `${MODE_NAMES[word]} mode ("${word}")`;
  if (!runtime.mode) return unchecked("mode", `${describe(mode)}; the runtime's is not known`);
  if (mode === runtime.mode) return passed("mode", describe(mode));
  return failed("mode", {
    code: "load-mode",
    message: `The snapshot was compiled for ${describe(mode)}, and ${runtime.name} is built for ${describe(runtime.mode)}.`,
    hint: "Each mode has its own gen_snapshot and engine. Build the app in the mode of the engine that it ships with.",
  });
}

export function checkMachine(name: "cpu" | "os", found: string | undefined, runtime: Runtime): Check {
  const wanted = runtime[name];
  if (!wanted) return unchecked(name, `${found ?? "none named"}; the runtime's is not known`);
  if (found === wanted) return passed(name, found);
  return failed(name, {
    code: name === "cpu" ? "load-cpu" : "load-os",
    message: `The snapshot is for ${found ?? `an unknown ${name === "cpu" ? "CPU" : "system"}`}, and ${runtime.name} is for ${wanted}.`,
    hint: `It was made by another target's gen_snapshot. Build it with a --target for ${[runtime.os, runtime.cpu].filter(Boolean).join(" on ")}, or use the runtime that matches it.`,
  });
}

function checkFlags(flags: readonly string[], runtime: Runtime): Check {
  const known = new Set(runtime.words);
  const spellings = (flag: string): string[] => [`no-${flag}`, flag].filter((word) => known.has(word));
  if (spellings("compressed-pointers").length === 0)
    return unchecked("features", "the runtime's are not known");

  const accepts = (word: string): boolean => known.has(word) && !OFF_BY_DEFAULT.has(word);
  const refused = flags.filter((word) => !accepts(word));
  const named = new Set(flags.map(flagOf));
  const lacking = ALWAYS_NAMED.filter((flag) => !named.has(flag));
  const instead = [...refused.map(flagOf), ...lacking].flatMap((flag) => spellings(flag).find(accepts) ?? []);
  if (refused.length + instead.length === 0) return passed("features", flags.join(" "));
  const list = (words: string[]): string => (words.length > 0 ? `"${words.join(" ")}"` : "nothing");
  return failed("features", {
    code: "load-features",
    message: `The snapshot's features have ${list(refused)} where ${runtime.name} has ${list(instead)}.`,
    hint: instead.some((word) => word.endsWith("compressed-pointers"))
      ? "Flutter's 64-bit Android engine uses compressed pointers, and the Dart SDK does not. Use the gen_snapshot that came with the runtime."
      : "gen_snapshot was given a flag that the runtime was not built with. Remove it, or use the runtime that matches, such as dartaotruntime_asan.",
  });
}
