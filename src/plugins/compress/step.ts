import type { Library } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { findLinker, type Linker } from "../../dart/linker/index.ts";
import type { HashedFile } from "../../system/digest.ts";
import { resourcePath } from "../../system/installation.ts";
import { linkTargetOf } from "../../targets/target.ts";
import { macWorkerOf } from "../../targets/tools.ts";
import { LOADERS } from "./loaders.ts";

export function linkerFor(build: Build): Promise<Linker> {
  const { os, cpu } = linkTargetOf(build.target);
  const { env, remoteExecutor } = build.options;
  return build.step({
    name: "find a linker",
    inputs: { target: { os, cpu } },
    cache: false,
    quiet: true,
    run: (step) => findLinker({ os, cpu }, step.exec, env, macWorkerOf(build.target, remoteExecutor)),
  });
}

/** The build id is the input's, unless the code had to move. */
export async function compressLibrary(
  library: HashedFile,
  build: Build,
): Promise<Pick<Library, "file" | "buildId">> {
  const linker = await linkerFor(build);
  const { compression = "fast", allowNewUuid = false, env } = build.options;
  return build.step({
    name: "compress",
    inputs: {
      "the library": library,
      "the linker": linker.worker ?? linker.programs.map((path) => build.file(path)),
      "the loader": LOADERS[compression].files.map((name) => build.file(resourcePath(`compress/${name}`))),
      compression,
      allowNewUuid,
    },
    remote: [],
    async run(step) {
      const { compressFile } = await import("./file.ts");
      const input = step.stage(library, "library");
      const request = {
        input,
        output: input,
        workDir: step.dir,
        systemLoader: true,
        compression,
        allowNewUuid,
        env,
        worker: linker.worker,
        signal: step.signal,
      };
      const {
        summary,
        diagnostics,
        mustSign: _signedWithTheBundle,
        ...sizes
      } = await compressFile(request, step.exec);
      for (const diagnostic of diagnostics) build.report(diagnostic);
      if (sizes.status !== "not-smaller")
        build.report({ code: "compress-report", severity: "info", message: summary });
      build.describe("compression", { ...sizes, before: { ...sizes.before }, after: { ...sizes.after } });
      const { loadSnapshotFile } = await import("../../snapshot/index.ts");
      const [{ buildId }] = (await loadSnapshotFile(input)).snapshots;
      return { file: step.output("library"), buildId };
    },
  });
}
