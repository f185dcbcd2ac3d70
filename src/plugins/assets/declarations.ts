import { unescape as unescapeUri } from "node:querystring";
import { isDeepStrictEqual } from "node:util";
import { en } from "zod/locales";
import * as z from "zod/mini";
import { toDotPath } from "zod/v4/core";
import type { Dependency } from "../../dart/project/dependencies.ts";
import { BuildError, type Problem } from "../../system/diagnostics/diagnostic.ts";
import { suggest } from "../../system/diagnostics/suggest.ts";

const PLATFORMS = ["android", "ios", "linux", "macos", "web", "windows"] as const;

const text = z.string().check(z.minLength(1));
const texts = z.nullish(z.array(z.string()));
const ignored = z.optional(z.unknown());

const transformer = z.strictObject({ package: text, args: texts });

const detailedEntry = z.strictObject({
  path: text,
  flavors: texts,
  platforms: z.nullish(z.array(z.enum(PLATFORMS))),
  transformers: z.nullish(z.array(transformer)),
});

/** A bare string is a URI to Flutter, so `%20` in it is a space. Under `path` it is not. */
const detailed = z.transform((entry) => {
  if (typeof entry === "string") return { path: decodePath(entry) };
  // Flutter passes over an empty map.
  return isDeepStrictEqual(entry, {}) ? undefined : entry;
});
const entries = z.nullish(z.array(z.pipe(detailed, z.optional(detailedEntry))));

const font = z.strictObject({
  asset: z.optional(z.pipe(text, z.transform(decodePath))),
  weight: z.optional(
    z.literal(
      [100, 200, 300, 400, 500, 600, 700, 800, 900],
      "expected 100, 200 and so on to 900, without quotes",
    ),
  ),
  style: z.optional(z.enum(["normal", "italic"])),
});

const family = z.strictObject({ family: z.nullish(z.string()), fonts: z.nullish(z.array(font)) });
const component = z.strictObject({ name: z.string(), libraries: texts, assets: entries });

const section = z.strictObject({
  "uses-material-design": z.optional(z.boolean()),
  assets: entries,
  shaders: entries,
  fonts: z.nullish(z.array(family)),
  licenses: texts,
  "deferred-components": z.nullish(z.array(component)),
  // These have no bearing on the bundle.
  config: ignored,
  "default-flavor": ignored,
  "disable-swift-package-manager": ignored,
  generate: ignored,
  module: ignored,
  plugin: ignored,
});

export type AssetEntry = z.output<typeof detailedEntry>;
export type Transformer = z.output<typeof transformer>;
export type Declarations = z.output<typeof section>;
export type Warn = (problem: Problem) => void;

/**
 * The `flutter` section of a package's pubspec. A wrong value or an unknown key in the app's stops the build. In a dependency,
 * which the user cannot edit, it is a warning, and a wrong value leaves the package's assets out, as in Flutter.
 */
export function readDeclarations(owner: Dependency, warn: Warn): Declarations {
  const { pubspec, kind } = owner;
  const value = structuredClone(pubspec.value.flutter ?? {});
  const result = section.safeParse(value, { error: en().localeError });
  if (result.success) return result.data;

  const wrong = result.error.issues.find(({ code }) => code !== "unrecognized_keys");
  if (wrong) {
    const path = ["flutter", ...wrong.path];
    const problem = {
      code: "assets-pubspec-invalid",
      message: `${toDotPath(path)}: ${wrong.message.replace(/^Invalid \w+: /, "")}.`,
      hint: "Check the value, and the indentation of the lines around it.",
      location: pubspec.locate(...path),
    };
    if (kind === "app") throw new BuildError(problem);
    warn({
      ...problem,
      hint: leftOut(owner),
    });
    return {};
  }

  for (const issue of result.error.issues) {
    const path = ["flutter", ...issue.path];
    for (const key of issue.code === "unrecognized_keys" ? issue.keys : []) {
      const problem = {
        code: "assets-key-unknown",
        message: `dart-build does not know what "${key}" under ${toDotPath(path)} asks for.`,
        hint: suggest(key, keysAt(issue.path)),
        location: pubspec.locate(...path, key),
      };
      refuse(owner, problem, warn);
      Reflect.deleteProperty(
        issue.path.reduce<object>((parent, step) => Reflect.get(parent, step), value),
        key,
      );
    }
  }
  return section.parse(value);
}

/** For a declaration that cannot be met. It fails the build in the app's pubspec, and is a warning in a dependency's. */
export function refuse({ kind }: Dependency, problem: Problem, warn: Warn): void {
  if (kind === "app") throw new BuildError(problem);
  warn(problem);
}

export function leftOut({ name }: Dependency): string {
  return `As in Flutter, the assets and fonts of ${name} are left out. Try another version of it.`;
}

/** The keys that the map at `path` may have. A map in a list is known by the name of the list. */
function keysAt(path: readonly PropertyKey[]): string[] {
  const inLists: Record<PropertyKey, z.ZodMiniObject> = {
    assets: detailedEntry,
    shaders: detailedEntry,
    transformers: transformer,
    fonts: path.length > 2 ? font : family,
    "deferred-components": component,
  };
  return Object.keys((inLists[path.at(-2) ?? ""] ?? section).shape);
}

/** As Dart reads a URI: a backslash is a slash, and a stray percent sign is itself. */
function decodePath(uri: string): string {
  return unescapeUri(uri.replaceAll("\\", "/"));
}
