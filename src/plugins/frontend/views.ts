import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Build } from "../../core/build.ts";
import { VirtualRoot } from "../../dart/compiler/virtual-root.ts";
import type { FrontendArguments } from "./protocol/arguments.ts";

/** How the compiler sees the user's files. */
export interface SourceView {
  /** All about the view that shapes the output. */
  readonly key: unknown;
  /** Writes what the view needs into a scratch folder. */
  open(scratch: string): OpenView;
}

export interface OpenView {
  readonly args: readonly string[];
  /** The compiler's working folder. */
  readonly cwd: string;
  /** Called before each compile but the first, for a view that may hold copies of the sources. */
  refresh?(): void;
  /** Adapts an argument that holds a URI from `build.sourceUri()`. */
  adapt(arg: string): string;
  toPath(uri: string): string | undefined;
  reveal(message: string): string;
  /** A view to try again with, if these messages are only this view's fault. */
  retry(messages: string): SourceView | undefined;
}

/** Debuggers and the widget inspector need real paths; other builds are the same from any folder. */
export function viewFor(build: Build, cwd: string = build.project.root): SourceView {
  if (build.mode === "debug")
    return {
      key: build.packages.all,
      open: (scratch) => realView(build, cwd, copyPackageConfig(build, scratch)),
    };
  const root = new VirtualRoot(build.project.root, build.packages);
  return virtualView(root.unambiguous(), cwd, root.projectUri, 0);
}

/** The packages as they are in the key. Pub may rewrite its own file at any time. */
function copyPackageConfig({ packages }: Build, scratch: string): string | undefined {
  if (!packages.file) return undefined;
  const file = join(scratch, "package_config.json");
  writeFileSync(file, packages.withAbsolutePaths());
  return file;
}

function realView({ packages }: Build, cwd: string, config: string | undefined): OpenView {
  // The compiler prints paths as URIs relative to its working folder.
  const base = `${pathToFileURL(cwd)}/`;
  return {
    args: config ? ["--packages", pathToFileURL(config).href] : [],
    cwd,
    adapt: (arg) => arg,
    toPath: (uri) => packages.toPath(new URL(uri, base).href),
    reveal: (message) => message,
    retry: () => undefined,
  };
}

/** For a caller whose own arguments say where the files are. */
export function callersView(args: FrontendArguments, cwd: string, { packages }: Build): SourceView {
  return {
    key: [packages.all, cwd],
    open: () => ({
      args: [],
      cwd,
      adapt: (arg) => arg,
      toPath: (uri) => args.fileOfUri(uri, cwd),
      reveal: (message) => message,
      retry: () => undefined,
    }),
  };
}

function virtualView(root: VirtualRoot, cwd: string, usualUri: string, attempt: number): SourceView {
  return {
    key: root.packageConfig,
    open(scratch) {
      const dir = join(scratch, `root${attempt || ""}`);
      return {
        args: root.mount(dir),
        refresh: () => void root.mount(dir),
        cwd,
        adapt: (arg) => (arg.startsWith(`${usualUri}/`) ? root.projectUri + arg.slice(usualUri.length) : arg),
        toPath: (uri) => root.toPath(uri, dir),
        reveal: (message) => root.reveal(message, dir),
        retry(messages) {
          const wider = root.escapes(messages, dir) ? root.widen() : undefined;
          return wider && virtualView(wider, cwd, usualUri, attempt + 1);
        },
      };
    },
  };
}
