import { type Build, findLinker, type HashedFile, type Library, type Snapshot } from "../../api.ts";

export async function assembleLibrary(snapshot: Snapshot, build: Build): Promise<Library> {
  const { format, ...rest } = snapshot;
  const file = format === "assembly" ? await link(snapshot.file, build) : snapshot.file;
  return {
    ...rest,
    file,
    format: format === "assembly" ? "elf" : format,
    buildId: await buildIdOf(file, build),
  };
}

async function link(assembly: HashedFile, build: Build): Promise<HashedFile> {
  const { os, cpu } = build.target;
  const linker = await build.step({
    name: "find a linker",
    cache: false,
    quiet: true,
    supportsDryRun: true,
    run: (step) => findLinker({ os, cpu } as Parameters<typeof findLinker>[0], step.exec, build.options.env),
  });
  return build.step({
    name: "assemble",
    supportsDryRun: true,
    inputs: {
      "the assembly": assembly,
      "the linker": linker.programs.map((path) => build.file(path)),
      target: { os, cpu },
    },
    async run(step) {
      await linker.link(
        { sources: [assembly.path], output: step.path("app.so"), workDir: step.dir },
        step.exec,
      );
      return step.output("app.so");
    },
  });
}

/** A step, so that an unchanged build does not load the binary readers. */
async function buildIdOf(file: HashedFile, build: Build): Promise<string | undefined> {
  if (build.options.dryRun) return undefined;
  return build.step({
    name: "read the build id",
    quiet: true,
    inputs: { file },
    async run() {
      const { loadSnapshotFile } = await import("../../snapshot/index.ts");
      return (await loadSnapshotFile(file.path)).snapshots[0].buildId;
    },
  });
}
