import { readFileSync } from "node:fs";
import type { Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import type { Diagnostic, SourceLocation } from "../../system/diagnostics/diagnostic.ts";
import { type Library, librariesOf } from "./libraries.ts";

/** A `@Native` function or variable. */
interface Native {
  readonly id: string;
  readonly symbol: string;
  readonly location: SourceLocation | undefined;
}

/** What the front end turns `@Native` into. A variable gets only the first. */
const NATIVE_PRAGMAS = ["cfe:ffi:native-marker", "vm:ffi:native"];

/** Every process has these, so a lookup without an asset finds them. */
const IN_PROCESS = new Set(["malloc", "calloc", "realloc", "free"]);

const packageOf = (id: string): string => /^package:([^/]+)\//.exec(id)?.[1] ?? "";

/**
 * Reports `@Native` functions whose library is there under another id. An id without an asset is no fault by
 * itself: the VM then looks in the process, and many packages have code for only some systems.
 */
export async function compareIds(kernel: Kernel, hooked: readonly string[], build: Build): Promise<void> {
  if (build.options.dryRun) return;
  const ids = build.nativeAssets.map(({ id }) => id);
  const libraries = librariesOf(build);
  await build.step({
    name: "native asset ids",
    quiet: true,
    inputs: {
      "the kernel": kernel.file,
      "the assets": ids.map((id) => [
        id,
        libraries.get(id)?.file,
        libraries.get(id)?.collected?.dependencies,
      ]),
      "the hooks": [hooked, build.target.name],
    },
    async run() {
      const owners = [...new Set([...ids.map(packageOf), ...hooked])];
      const natives = await readNatives(kernel, owners, build);
      const unused = ids.filter((id) => !natives.some((native) => native.id === id));
      const strays = natives.filter(({ id, symbol }) => !ids.includes(id) && !IN_PROCESS.has(symbol));
      const exporters = strays.length > 0 ? await exportersOf(libraries, build) : new Map<string, string>();
      for (const id of new Set(strays.map((native) => native.id))) {
        const own = strays.filter((native) => native.id === id);
        const exported = own.find(({ symbol }) => exporters.has(symbol));
        const { symbol, location } = exported ?? (own[0] as Native);
        const owner = packageOf(id);
        const other = exporters.get(symbol) ?? unused.find((each) => packageOf(each) === owner);
        const report = (severity: Diagnostic["severity"], more: string, hint: string): void =>
          build.report({
            code: "native-assets-missing",
            severity,
            message: `The @Native "${symbol}" is looked up in the asset ${id}, which ${build.target.name} does not have. ${more}`,
            hint,
            location,
          });

        if (other === undefined) {
          // Only a tree-shaken program shows that the function can be called on this system.
          if (kernel.state === "optimized" && hooked.includes(owner) && !ids.map(packageOf).includes(owner))
            report(
              "warning",
              `The hooks of ${owner} made none.`,
              "Check that the package supports this target.",
            );
        } else {
          // Without tree shaking, this may be another system's binding for a function that the library's own bindings have too.
          const hasTwin = natives.some((native) => native.id === other && native.symbol === symbol);
          const fails = exported && (kernel.state === "optimized" || !hasTwin);
          const [more, hint] = hooked.includes(packageOf(other))
            ? [
                `A hook made ${other}.`,
                `The hook must use the id "${id}", or the @Native must have assetId: "${other}".`,
              ]
            : [`It has ${other}.`, `In the "nativeAssets" option, use the id "${id}".`];
          report(fails ? "error" : "warning", more, hint);
        }
      }
    },
  });
}

/**
 * In a tree-shaken program, all of them. Otherwise only those of the project and of the packages that own assets, since decoding every
 * library would slow each rebuild of a large app.
 */
async function readNatives(kernel: Kernel, owners: readonly string[], build: Build): Promise<Native[]> {
  const { readProgram, splitComponents, supportedFormats, constantValue } = await import(
    "../../kernel/index.ts"
  );
  const bytes = readFileSync(kernel.file.path);
  const readable = splitComponents(bytes).every(({ formatVersion }) =>
    supportedFormats.some(({ version }) => version === formatVersion),
  );
  if (!readable) return [];
  // An id that names no package may be meant for any.
  const onlyOwners = kernel.state !== "optimized" && owners.every((name) => build.packages.get(name));
  const program = readProgram(bytes);
  const own = program
    .libraries(`package:${build.project.name}/**`)
    .filter(({ fileUri }) => Buffer.from(program.source(fileUri)?.bytes ?? []).includes("Native<"));
  const owned = program.libraries(onlyOwners ? owners.map((name) => `package:${name}/**`) : "**");
  const members = [...new Set([...own, ...owned])]
    .filter(({ uri }) => !/^(dart:|package:flutter\/)/.test(uri))
    .flatMap((library) => library.members);
  return members.flatMap((member) =>
    member.annotations.flatMap((annotation): Native[] => {
      if (!("constant" in annotation)) return [];
      const { name, options } = Object(constantValue(annotation.constant));
      if (!NATIVE_PRAGMAS.includes(name) || typeof options?.assetId !== "string") return [];
      const file = build.packages.toPath(member.library.uri);
      const place = member.fileUri === member.library.fileUri ? member.location : undefined;
      const location = file === undefined ? undefined : { file, line: place?.line, column: place?.column };
      return [{ id: options.assetId, symbol: options.symbol, location }];
    }),
  );
}

/** For each symbol, the id of a library that exports it. Else that of one which loads such a library, since a lookup searches those too. */
async function exportersOf(libraries: Map<string, Library>, { target }: Build): Promise<Map<string, string>> {
  const { readLibrary } = await import("./binary.ts");
  const loaded = [...libraries].flatMap(([id, { collected }]) =>
    (collected?.dependencies ?? []).map((file) => [id, { file }] as const),
  );
  return new Map(
    [...loaded, ...libraries].flatMap(([id, { file }]) => {
      const { format, exports } = readLibrary(file.path, target);
      return exports.map(({ name }) => [format === "macho" ? name.replace(/^_/, "") : name, id] as const);
    }),
  );
}
