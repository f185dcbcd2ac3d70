import { writeFileSync } from "node:fs";
import type { BundleEntry } from "../../../core/artifacts.ts";
import type { Build } from "../../../core/build.ts";
import { AD_HOC, codesignCall, requireCodesign } from "../../../dart/signing.ts";
import type { HashedFile } from "../../../system/digest.ts";
import type { Library } from "../libraries.ts";
import { librariesToShip, type Shipment } from "./libraries.ts";

/** A plain Dart program's libraries, in `lib/`. */
export async function besideProgram(build: Build): Promise<{ path: string; file: HashedFile }[]> {
  const shipment = await librariesToShip(build);
  const { libraries } = shipment;
  const names = await checkLibraries([shipment], build);
  const relinked = build.target.os === "macos" ? await findEachOther(libraries, names, build) : {};
  return libraries.map(({ name, file }) => ({ path: `lib/${name}`, file: relinked[name] ?? file }));
}

/** The libraries of the targets that share a bundle, each in the form in which its system loads it. */
export async function inApp(builds: readonly Build[]): Promise<BundleEntry[]> {
  const [first] = builds as [Build];
  const shipments = await Promise.all(builds.map(librariesToShip));
  const libraries = shipments.flatMap((shipment) => shipment.libraries);
  const names = await checkLibraries(shipments, first);
  if (first.target.container === "macho")
    return (await import("./frameworks.ts")).makeFrameworks(libraries, names, first);
  return libraries.map(({ build, name, file }) => ({
    path: `${build.target.layout?.nativeLibraries}/${name}`,
    file,
  }));
}

/** For each name by which one library may load another, the name that the other is shipped under. */
export type ShippedNames = readonly (readonly [installName: string, shipped: string])[];

/** Checks that each library is for its target, and that it will find those that it loads. */
async function checkLibraries(shipments: readonly Shipment[], first: Build): Promise<ShippedNames> {
  const libraries = shipments.flatMap((shipment) => shipment.libraries);
  const dependencies = shipments.flatMap((shipment) => shipment.dependencies);
  const ownNames = await first.step({
    name: "native libraries",
    supportsDryRun: true,
    inputs: {
      "the libraries": libraries.map(({ build, name, file }) => [build.target.name, name, file]),
      "their dependencies": dependencies,
    },
    async run() {
      const [{ readLibrary }, { requireSearchPath }] = await Promise.all([
        import("../binary.ts"),
        import("../dependencies.ts"),
      ]);
      const read = libraries.map((each) => ({
        ...each,
        binary: readLibrary(each.file.path, each.build.target),
      }));
      const shipped = read.map(({ binary }) => binary);
      return read.flatMap(({ build, name, binary }) => {
        requireSearchPath(name, binary, dependencies, shipped, build);
        return binary.name === undefined ? [] : [[binary.name, name] as const];
      });
    },
  });
  return [...ownNames, ...shipments.flatMap((shipment) => shipment.aliases)];
}

/** On macOS, a library that loads another is changed to look in its own folder, and is then signed again. */
function findEachOther(
  libraries: readonly Library[],
  names: ShippedNames,
  build: Build,
): Promise<Record<string, HashedFile>> {
  return build.step({
    name: "install names",
    quiet: true,
    supportsDryRun: true,
    inputs: { "the libraries": libraries.map(({ name, file }) => [name, file]), "the install names": names },
    async run(step) {
      const { readLibrary } = await import("../binary.ts");
      const { renameLibraries } = await import("./install-names.ts");
      const newNames = new Map(names.map(([old, name]) => [old, `@loader_path/${name}`]));
      const changed: Record<string, HashedFile> = {};
      for (const { name, file } of libraries) {
        const binary = readLibrary(file.path, build.target);
        if (!binary.libraries.some((old) => newNames.has(old))) continue;
        writeFileSync(step.path(name), renameLibraries(binary, name, `@rpath/${name}`, newNames));
        const codesign = requireCodesign(build.options.env, {
          message: `${name} must be signed again, and Apple's codesign was not found.`,
          hint: "Put /usr/bin on PATH.",
        });
        await step.exec(codesignCall(codesign, AD_HOC, step.path(name)));
        changed[name] = step.output(name);
      }
      return changed;
    },
  });
}
