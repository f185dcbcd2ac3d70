import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Build } from "../../../core/build.ts";
import type { Package } from "../../../dart/project/package-config.ts";
import { releaseOf } from "../../../dart/pub/graph.ts";

/** A package's `hook/build.dart` or `hook/link.dart`. */
export interface PackageHook {
  readonly kind: "build" | "link";
  readonly package: Package;
  readonly script: string;
}

/** The hooks of every resolved package, whether or not the app needs it. Debug builds link nothing. */
export function findHooks(build: Build): PackageHook[] {
  const kinds = linkingEnabled(build) ? (["build", "link"] as const) : (["build"] as const);
  return build.packages.all.flatMap((owner) =>
    kinds.flatMap((kind) => {
      const script = join(owner.root, "hook", `${kind}.dart`);
      if (releaseOf(owner) === undefined) build.track(script);
      return existsSync(script) ? [{ kind, package: owner, script }] : [];
    }),
  );
}

/** Whether the hook's package lies outside the pub cache. */
export function isEditable(hook: PackageHook): boolean {
  return releaseOf(hook.package) === undefined;
}

export function linkingEnabled({ mode }: Build): boolean {
  return mode !== "debug";
}

/** Such as "The build hook of sqlite3". */
export function titleOf(hook: PackageHook): string {
  return `The ${hook.kind} hook of ${hook.package.name}`;
}
