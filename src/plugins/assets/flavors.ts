import * as z from "zod/mini";
import type { Dependency } from "../../dart/project/dependencies.ts";
import type { Problem } from "../../system/diagnostics/diagnostic.ts";
import { suggest } from "../../system/diagnostics/suggest.ts";

const Section = z.object({ assets: z.array(z.unknown()) });
const Entry = z.object({ flavors: z.array(z.string()) });

/** Where assets are chosen by flavor, a flavor that none of them names is probably misspelt. */
export function unnamedFlavor(
  flavor: string | undefined,
  packages: readonly Dependency[],
): Problem | undefined {
  const named = packages
    .flatMap(({ pubspec }) => Section.safeParse(pubspec.value.flutter).data?.assets ?? [])
    .flatMap((entry) => Entry.safeParse(entry).data?.flavors ?? []);
  if (flavor === undefined || named.length === 0 || named.includes(flavor)) return undefined;
  return {
    code: "flavor-unknown",
    message: `No asset in the pubspec is for the flavor "${flavor}", so only those for every flavor are bundled.`,
    hint: suggest(flavor, [...new Set(named)]),
  };
}
