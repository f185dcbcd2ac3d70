import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Build } from "../../contract/build.ts";
import { readProgram, splitComponents, supportedFormats } from "../../kernel/index.ts";
import { hasMain, missingMain } from "../../plugins/vm/main.ts";
import { parseCompilerMessages } from "../../toolchain/compiler-output.ts";
import { frontendArgs } from "../../toolchain/frontend-args.ts";
import { FrontendServer } from "../../toolchain/frontend-server/client.ts";
import type { Reply } from "../../toolchain/frontend-server/replies.ts";
import type { CompilerState, ResidentSession } from "./resident-session.ts";

export interface Compiled {
  /** The transformed kernel. */
  readonly path: string;
  /** The URIs of a delta's libraries or, if its format is unknown, of the files that changed. */
  readonly libraries: readonly string[];
}

/** A resident compiler with the project's transforms behind it. What it has to say goes to the session's journal. */
export class HotCompiler {
  /** The files that the last good compile and any later one have read or looked for. */
  readonly sources = new Set<string>();
  readonly #unused = new Set<string>();
  /** Changed since the last good compile. The compiler forgets them when a compile is rejected. */
  readonly #changed = new Set<string>();
  #phase: "new" | "failing" | "running" = "new";

  static async start(session: ResidentSession): Promise<HotCompiler> {
    const { build } = session;
    const settings = build.target.kernel(build.sdks, build.mode);
    const packages = build.packages.file ? ["--packages", pathToFileURL(build.packages.file).href] : [];
    const args = await session.compilerArgs([...frontendArgs(settings, build.defines), ...packages]);
    const state = session.compilerState([args, build.project.entry], settings.platform);
    const files = ["--initialize-from-dill", state.path, "--output-dill", session.path("compiled.dill")];
    const nativeAssets = nativeAssetsArgs(build, session.path("native_assets.yaml"));
    const server = new FrontendServer(
      build.sdks.dart.frontendServer,
      [...args, ...files, ...nativeAssets],
      build.project.root,
    );
    return new HotCompiler(session, server, state, settings.platform);
  }

  private constructor(
    readonly session: ResidentSession,
    readonly server: FrontendServer,
    private readonly state: CompilerState,
    private readonly platform: string,
  ) {}

  invalidate(paths: readonly string[]): void {
    for (const path of paths) this.#changed.add(path);
  }

  /** The whole program, or what changed since the last good compile. Undefined if there are errors. */
  async compile(extent: "whole" | "delta"): Promise<Compiled | undefined> {
    const { session, server } = this;
    const { output } = this.#note(await this.#ask(extent));
    const kernel = output?.errors === 0 ? readFileSync(output.path) : undefined;
    const bytes =
      kernel &&
      this.#requireMain(kernel, extent) &&
      (await session.transform(kernel, this.platform, extent === "delta"));
    if (!output || !bytes) {
      // With nothing accepted yet, there is nothing to go back to.
      if (this.#phase === "running") await server.request(["reject"], false);
      else this.#phase = "failing";
      session.settle("reject");
      return undefined;
    }
    server.send("accept");
    session.settle("accept");
    this.#phase = "running";
    const changed = [...this.#changed].map((path) => session.build.sourceUri(path));
    this.#changed.clear();
    for (const path of this.#unused) this.sources.delete(path);
    this.#unused.clear();
    if (extent === "whole") this.state.save(output.path);
    const path = session.path(extent === "whole" ? "app.dill" : "delta.dill");
    writeFileSync(path, bytes);
    return { path, libraries: extent === "delta" ? (librariesOf(bytes) ?? changed) : [] };
  }

  async close(): Promise<void> {
    await this.server.close();
    await this.session.close();
  }

  #ask(extent: "whole" | "delta"): Promise<Reply> {
    const { build } = this.session;
    const entry = build.sourceUri(build.project.entry);
    if (this.#phase === "new") return this.server.compile(entry);
    if (extent === "whole") this.server.send("reset");
    return this.server.recompile(
      entry,
      [...this.#changed].map((path) => pathToFileURL(path).href),
    );
  }

  #note(reply: Reply): Reply {
    const { build, journal } = this.session;
    const base = `${pathToFileURL(build.project.root)}/`;
    const diagnostics = parseCompilerMessages(
      reply.messages,
      (uri) => build.packages.toPath(new URL(uri, base).href) ?? uri,
    );
    for (const diagnostic of diagnostics) journal.report(diagnostic);
    if (reply.output?.errors !== 0 && !diagnostics.some(({ severity }) => severity === "error"))
      journal.report({
        code: "compile-error",
        severity: "error",
        message: reply.messages.join("\n") || "The compiler failed.",
      });
    for (const line of reply.dependencies ?? []) {
      if (!line.startsWith("file:", 1)) continue;
      const path = fileURLToPath(line.slice(1));
      if (line.startsWith("-")) this.#unused.add(path);
      else if (!this.#unused.delete(path)) this.sources.add(path);
    }
    return reply;
  }

  #requireMain(kernel: Buffer, extent: "whole" | "delta"): boolean {
    if (extent === "delta" || hasMain(kernel) !== false) return true;
    const { journal, build } = this.session;
    journal.report({ ...missingMain("The entry point", build.project.entry), severity: "error" });
    return false;
  }
}

/** Those with a source: the compiler and the transforms add others to each delta. */
function librariesOf(kernel: Uint8Array): string[] | undefined {
  const [{ formatVersion } = { formatVersion: 0 }] = splitComponents(kernel);
  if (!supportedFormats.some(({ version }) => version === formatVersion)) return undefined;
  return readProgram(kernel)
    .libraries()
    .map(({ uri }) => uri)
    .filter((uri) => /^(package|file):/.test(uri));
}

/** Nothing is packaged here, so the libraries are loaded from where they are. */
function nativeAssetsArgs({ nativeAssets, target }: Build, path: string): string[] {
  if (nativeAssets.length === 0) return [];
  const lookups = nativeAssets.map((asset) => [
    asset.id,
    asset.link === "bundled"
      ? ["absolute", asset.path]
      : asset.link === "system"
        ? ["system", asset.name]
        : [asset.link],
  ]);
  const assets = { [`${target.os}_${target.cpu}`]: Object.fromEntries(lookups) };
  writeFileSync(path, JSON.stringify({ "format-version": [1, 0, 0], "native-assets": assets }));
  return ["--native-assets", path];
}
