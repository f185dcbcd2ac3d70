import type { Library, Snapshot } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import type { HashedFile } from "../../system/digest.ts";
import type { AotSettings } from "./options.ts";
import { extractDsym, linkerFor, programsOf, symbolToolsFor } from "./tools.ts";

/** The largest page of any Linux or Android device, which gen_snapshot's own libraries allow for. */
const LARGEST_PAGE = 64 * 1024;

export async function assembleLibrary(
  snapshot: Snapshot,
  settings: AotSettings,
  build: Build,
): Promise<Library> {
  const library: Library =
    snapshot.format === "assembly"
      ? { ...snapshot, ...(await link(snapshot.file, settings, build)), format: build.target.container }
      : { ...snapshot, format: snapshot.format };
  if (library.format !== "macho" || !settings.strip) return library;
  return { ...library, file: await strip(library.file, build) };
}

async function link(
  assembly: HashedFile,
  { minOS, libraryName, rpaths }: AotSettings,
  build: Build,
): Promise<Pick<Library, "file" | "dsym">> {
  const { os, cpu, container, runsHere } = build.target;
  const linker = await linkerFor(build, minOS);
  const symbolTools = container === "macho" ? await symbolToolsFor(build) : undefined;
  const name = container === "macho" ? "App.framework/App" : "app.so";
  const request = { name: libraryName, rpaths, pageSize: runsHere ? undefined : LARGEST_PAGE };
  return build.step({
    name: "assemble",
    supportsDryRun: true,
    inputs: {
      "the assembly": assembly,
      "the linker": [...programsOf(linker, build), ...programsOf(symbolTools, build)],
      target: { os, cpu, minOS, ...request },
      // Xcode's clang takes the minimum from here, since Flutter's arguments name none for macOS.
      MACOSX_DEPLOYMENT_TARGET: os === "macos" ? build.options.env.MACOSX_DEPLOYMENT_TARGET : undefined,
    },
    remote: ["the assembly"],
    async run(step) {
      const output = step.path(name);
      await linker?.link({ ...request, sources: [assembly.path], output, workDir: step.dir }, step.exec);
      const dsym = symbolTools && (await extractDsym(symbolTools, output, step));
      return { file: step.output(name), dsym };
    },
  });
}

async function strip(library: HashedFile, build: Build): Promise<HashedFile> {
  const tools = await symbolToolsFor(build);
  if (!tools) return library;
  return build.step({
    name: "strip",
    supportsDryRun: true,
    inputs: { "the library": library, strip: programsOf(tools, build) },
    remote: ["the library"],
    async run(step) {
      await tools.strip({ library: library.path, output: step.path("App") }, step.exec);
      return step.output("App");
    },
  });
}
