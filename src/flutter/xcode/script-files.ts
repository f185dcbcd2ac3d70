/** Follows a phase into the script files that it calls, since Flutter's step may be in one of them. */
import { readFileSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { status } from "../../system/files/status.ts";
import { type FlutterCall, flutterCalls, ownCalls, wordsOf } from "./scripts.ts";

/** What a phase runs, in its own text or in files. */
export interface Calls {
  readonly flutter: Pick<FlutterCall, "step" | "isWrapped">[];
  readonly own: ReturnType<typeof ownCalls>;
}

const MAX_SCRIPT_BYTES = 256 * 1024;
/** Flutter's scripts and dart-build's are known by their names. */
const KNOWN = /^(xcode_backend|macos_assemble|dart-build)(\.sh)?$/;
/** Up to a path's last variable or command, such as `$SRCROOT` or `$(dirname "$0")`. */
const COMPUTED = /^.*(\$\w+|[})`])/s;

/** @param sourceRoot The folder that holds the `.xcodeproj`. */
export function callsOfPhase(script: string, sourceRoot: string): Calls {
  const calls: Calls = { flutter: [], own: [] };
  const seen = new Set<string>();
  /** Where a relative path may start. Each `cd` adds to them, as it is not known which branches run. */
  const bases = new Set([sourceRoot, dirname(sourceRoot)]);
  const follow = (text: string, folder: string, inWrapper: boolean): void => {
    calls.flutter.push(
      ...flutterCalls(text).map(({ step, isWrapped }) => ({ step, isWrapped: isWrapped || inWrapper })),
    );
    calls.own.push(...ownCalls(text));
    const words = wordsOf(text);
    for (const [index, { word, isWrapped }] of words.entries()) {
      const previous = basename(words[index - 1]?.word ?? "");
      if (previous === "flutter" && word === "assemble")
        calls.flutter.push({ step: undefined, isWrapped: false });
      if (KNOWN.test(basename(word))) continue;
      for (const base of [folder, ...bases]) {
        const file = join(base, word.replace(COMPUTED, ""));
        if (/^(cd|pushd)$/.test(previous) && status(file)?.isDirectory()) bases.add(realpathSync(file));
        const called = readScript(file);
        const key = called && `${isWrapped} ${realpathSync(file)}`;
        if (!key || seen.has(key)) continue;
        seen.add(key);
        follow(called, dirname(file), inWrapper || isWrapped);
      }
    }
  };
  follow(script, sourceRoot, false);
  // Only Flutter has an action of this name, so a program that cannot be read here passes it on.
  if (
    calls.flutter.length + calls.own.length === 0 &&
    wordsOf(script).some(({ word }) => word === "embed_and_thin")
  )
    calls.flutter.push({ step: "embed", isWrapped: false });
  return calls;
}

function readScript(file: string): string | undefined {
  const stats = status(file);
  if (!stats?.isFile() || stats.size > MAX_SCRIPT_BYTES) return undefined;
  const text = readFileSync(file, "utf8");
  return /\.((ba|z)?sh|command)$/.test(file) || text.startsWith("#!") ? text : undefined;
}
