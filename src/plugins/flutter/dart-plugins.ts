import { en } from "zod/locales";
import * as z from "zod/mini";
import { toDotPath } from "zod/v4/core";
import type { Dependency } from "../../dart/project/dependencies.ts";
import { BuildError, type Problem } from "../../system/diagnostics/diagnostic.ts";

/** The class that implements a Flutter plugin in Dart, and must register itself before `main` runs. */
export interface DartPlugin {
  readonly package: string;
  /** A path in the package's `lib`. */
  readonly file: string;
  readonly className: string;
}

const platformSchema = z.object({
  dartPluginClass: z.optional(
    z.string().check(z.regex(/^[A-Za-z_$][\w$]*$/, "expected the name of a class")),
  ),
  dartFileName: z.nullish(z.string()),
  default_package: z.optional(z.string()),
});

type PlatformEntry = z.output<typeof platformSchema>;

/** What one package says about the platform being built. */
interface Declaration extends PlatformEntry {
  readonly owner: Dependency;
  readonly implements: string | undefined;
}

const DESKTOPS = ["linux", "macos", "windows"];

/** Chooses one implementation of each plugin for `platform`, by the rules of Flutter's federated plugins. */
export function resolveDartPlugins(
  dependencies: readonly Dependency[],
  platform: string,
  warn: (problem: Problem) => void,
): DartPlugin[] {
  const declarations = new Map<string, Declaration>();
  for (const owner of dependencies) {
    const declaration = readDeclaration(owner, platform);
    if (declaration) declarations.set(owner.name, declaration);
  }

  const candidates = new Map<string, Declaration[]>();
  for (const declaration of declarations.values()) {
    const { owner, default_package: fallback } = declaration;
    if (fallback !== undefined && !declarations.has(fallback)) {
      warn({
        code: "flutter-plugin-default-missing",
        message: `${owner.name} leaves ${platform} to ${fallback}, which is not a plugin for ${platform} among the dependencies.`,
        hint: `Calls to ${owner.name} will fail on ${platform} unless another package implements it.`,
        location: owner.pubspec.locate("flutter", "plugin", "platforms", platform, "default_package"),
      });
    }
    const implemented = implementedPlugin(declaration, platform);
    if (implemented) candidates.set(implemented, [...(candidates.get(implemented) ?? []), declaration]);
  }

  return [...candidates]
    .map(([name, choices]) =>
      choose(name, choices, declarations.get(name)?.default_package ?? name, platform),
    )
    .map(({ owner, dartFileName, dartPluginClass = "" }) => ({
      package: owner.name,
      file: dartFileName ?? `${owner.name}.dart`,
      className: dartPluginClass,
    }))
    .sort((a, b) => (a.package < b.package ? -1 : 1));
}

function readDeclaration(owner: Dependency, platform: string): Declaration | undefined {
  const plugin = (owner.pubspec.value.flutter as { plugin?: unknown } | null | undefined)?.plugin;
  if (plugin === undefined) return undefined;
  const invalid = (reason: string, ...keys: PropertyKey[]): BuildError =>
    new BuildError({
      code: "flutter-plugin-invalid",
      message: `The plugin ${owner.name} is declared wrongly: ${reason}.`,
      hint: "Correct its pubspec, or use another version of it.",
      location: owner.pubspec.locate("flutter", "plugin", ...keys),
    });

  const { data, error } = z
    .object({
      implements: z.nullish(z.string()),
      platforms: z.optional(z.object({ [platform]: z.optional(platformSchema) })),
    })
    .safeParse(plugin, { error: en().localeError });
  const issue = error?.issues[0];
  if (issue) throw invalid(`${toDotPath(["plugin", ...issue.path])}: ${issue.message}`, ...issue.path);
  const entry = data?.platforms?.[platform];
  if (!entry) return undefined;

  const implemented = data.implements || undefined;
  const isOwnDefault = implemented === owner.name && entry.default_package === owner.name;
  if (entry.default_package !== undefined && (implemented ?? entry.dartPluginClass) && !isOwnDefault) {
    const other = implemented ? "implements" : "dartPluginClass";
    throw invalid(`it has both "default_package" and "${other}"`, "platforms", platform);
  }
  return { ...entry, owner, implements: implemented };
}

function implementedPlugin(declaration: Declaration, platform: string): string | undefined {
  if (declaration.dartPluginClass === undefined) return undefined;
  if (declaration.implements) return declaration.implements;
  return DESKTOPS.includes(platform) && !needsFlutter211(declaration.owner)
    ? undefined
    : declaration.owner.name;
}

/** Before Flutter 2.11, a desktop plugin without `implements` was never registered. Those that allow it still are not. */
function needsFlutter211({ pubspec }: Dependency): boolean {
  const constraint = (pubspec.value.environment as { flutter?: unknown } | null | undefined)?.flutter;
  const lowest = /(?:^|[>^]=?)\s*(\d+)\.(\d+)\.(\d+)(-?)/.exec(String(constraint));
  if (!lowest) return false;
  const [major, minor, patch] = lowest.slice(1, 4).map(Number) as [number, number, number];
  return (major - 2 || minor - 11 || patch || (lowest[4] ? -1 : 0)) >= 0;
}

/** The app's own choice comes first, and then the plugin's default. */
function choose(name: string, choices: Declaration[], fallback: string, platform: string): Declaration {
  const direct = choices.filter(({ owner }) => owner.kind === "direct");
  // An app may name both a plugin that has an implementation of its own, and a replacement for that.
  const replacements = direct.length === 2 ? direct.filter((each) => each.implements) : [];
  const defaults = direct.length === 0 ? choices.filter(({ owner }) => owner.name === fallback) : [];
  const chosen = [choices, direct, replacements, defaults].find(({ length }) => length === 1)?.[0];
  if (chosen) return chosen;

  const rivals = (direct.length > 0 ? direct : choices).map(({ owner }) => owner.name).sort();
  throw new BuildError({
    code: "flutter-plugin-ambiguous",
    message: `The plugin ${name} has several implementations for ${platform}: ${rivals.join(", ")}.`,
    hint:
      direct.length > 0
        ? "Keep only one of them in the app's dependencies."
        : "Add the one that you want to the app's dependencies.",
  });
}
