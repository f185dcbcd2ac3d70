import { basename, dirname } from "node:path";
import type { Build } from "../../../core/build.ts";
import { badName, type Library, type LibraryFiles, librariesOf, nameLibrary } from "../libraries.ts";
import type { ShippedNames } from "./index.ts";

/** All the native libraries of one target. */
export interface Shipment {
  readonly libraries: readonly Library[];
  /** The names of those that are no assets, and ship only because another library loads them. */
  readonly dependencies: readonly string[];
  readonly aliases: ShippedNames;
}

/** The library of each asset, and those that they load. A dependency with an asset's file name is taken to be that asset. */
export async function librariesToShip(build: Build): Promise<Shipment> {
  const assets = await Promise.all(
    [...new Set(librariesOf(build).values())].map(async (library) => ({
      library,
      files: library.collected ?? (await collect(library)),
    })),
  );
  const byFileName = new Map(
    assets.map(({ library, files }) => [basename(library.file.path), { ...library, file: files.file }]),
  );
  const dependencies: string[] = [];
  for (const { library, files } of assets) {
    for (const file of files.dependencies) {
      const subject = `A library that ${library.name} loads`;
      const known = byFileName.get(basename(file.path));
      if (known && dependencies.includes(known.name) && known.file.digest !== file.digest)
        throw badName(subject, known, "another one would be shipped under the same name");
      if (known) continue;
      const named = nameLibrary(file, subject, [...byFileName.values()], build);
      byFileName.set(basename(file.path), named);
      dependencies.push(named.name);
    }
  }
  const aliases = assets
    .flatMap(({ files }) => files.aliases)
    .map(([alias, fileName]) => [alias, byFileName.get(fileName)?.name ?? fileName] as const);
  return { libraries: [...byFileName.values()], dependencies, aliases };
}

/** For a library that no hook made, such as one of the `nativeAssets` option. */
async function collect({ build, file }: Library): Promise<LibraryFiles> {
  const files = await build.step({
    name: "find library dependencies",
    quiet: true,
    supportsDryRun: true,
    inputs: { "the library": [file, file.path], "the target": build.target.name },
    async run(step) {
      const [{ readLibrary }, { collectLibrary }] = await Promise.all([
        import("../binary.ts"),
        import("../dependencies.ts"),
      ]);
      const track = (path: string): void => build.track(path);
      const collection = { step, build, folder: "lib", cwd: dirname(file.path), track };
      const collected = collectLibrary(file.path, readLibrary(file.path, build.target), collection);
      // Most load only the system's libraries, and need not go through the cache.
      return collected.dependencies.length > 0 ? collected : undefined;
    },
  });
  return files ?? { file, dependencies: [], aliases: [] };
}
