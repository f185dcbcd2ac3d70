import * as z from "zod";
import { BuildError, type Dependency, type Problem, suggest } from "../../api.ts";

const PLATFORMS = ["android", "ios", "linux", "macos", "web", "windows"] as const;

const transformer = z.strictObject({ package: z.string().min(1), args: z.array(z.string()).nullish() });

const detailedEntry = z.strictObject({
  path: z.string().min(1),
  flavors: z.array(z.string()).nullish(),
  platforms: z.array(z.enum(PLATFORMS)).nullish(),
  transformers: z.array(transformer).nullish(),
});

/** A bare string is a URI to Flutter, so `%20` in it is a space. Under `path` it is not. */
const entries = z
  .array(
    z.preprocess((entry) => (typeof entry === "string" ? { path: decodePath(entry) } : entry), detailedEntry),
  )
  .nullish();

const font = z.strictObject({
  asset: z.string().min(1).transform(decodePath),
  weight: z.literal([100, 200, 300, 400, 500, 600, 700, 800, 900]).optional(),
  style: z.enum(["normal", "italic"]).optional(),
});

const family = z.strictObject({ family: z.string(), fonts: z.array(font) });
const component = z.strictObject({
  name: z.string(),
  libraries: z.array(z.string()).nullish(),
  assets: entries,
});

const section = z.strictObject({
  "uses-material-design": z.boolean().optional(),
  assets: entries,
  shaders: entries,
  fonts: z.array(family).nullish(),
  licenses: z.array(z.string()).nullish(),
  "deferred-components": z.array(component).nullish(),
  // These have no bearing on the bundle.
  config: z.unknown().optional(),
  "default-flavor": z.unknown().optional(),
  "disable-swift-package-manager": z.unknown().optional(),
  generate: z.unknown().optional(),
  module: z.unknown().optional(),
  plugin: z.unknown().optional(),
});

export type AssetEntry = z.output<typeof detailedEntry>;
export type Transformer = z.output<typeof transformer>;
export type Declarations = z.output<typeof section>;
export type Warn = (problem: Problem) => void;

/**
 * The `flutter` section of a package's pubspec. A key that is unknown here may ask for something that would
 * then be missing: that stops the app's build, and is a warning in a dependency, which the user cannot edit.
 */
export function readDeclarations({ pubspec, kind }: Dependency, warn: Warn): Declarations {
  const value = structuredClone(pubspec.value.flutter ?? {});
  const result = section.safeParse(value);
  if (result.success) return result.data;

  for (const issue of result.error.issues) {
    const path = ["flutter", ...issue.path];
    if (issue.code !== "unrecognized_keys") {
      throw new BuildError({
        code: "assets-pubspec-invalid",
        message: `${z.core.toDotPath(path)}: ${issue.message.replace(/^Invalid \w+: /, "")}.`,
        hint: "Check the value, and the indentation of the lines around it.",
        location: pubspec.locate(...path),
      });
    }
    for (const key of issue.keys) {
      const problem = {
        code: "assets-key-unknown",
        message: `dart-build does not know what "${key}" under ${z.core.toDotPath(path)} asks for.`,
        hint: suggest(key, keysAt(issue.path)),
        location: pubspec.locate(...path, key),
      };
      if (kind === "app") throw new BuildError(problem);
      warn(problem);
      Reflect.deleteProperty(
        issue.path.reduce<object>((parent, step) => Reflect.get(parent, step), value),
        key,
      );
    }
  }
  return section.parse(value);
}

/** The keys that the map at `path` may have. A map in a list is known by the name of the list. */
function keysAt(path: readonly PropertyKey[]): string[] {
  const inLists: Record<PropertyKey, z.ZodObject> = {
    assets: detailedEntry,
    shaders: detailedEntry,
    transformers: transformer,
    fonts: path.length > 2 ? font : family,
    "deferred-components": component,
  };
  return Object.keys((inLists[path.at(-2) ?? ""] ?? section).shape);
}

function decodePath(uri: string): string {
  try {
    return decodeURIComponent(uri);
  } catch {
    // Dart, too, reads a stray percent sign as itself.
    return uri;
  }
}
