import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Build } from "../../core/build.ts";
import { withoutCommas } from "../../dart/compiler/uris.ts";
import { VirtualRoot } from "../../dart/compiler/virtual-root.ts";

const FOLDER = "root";
const WRAPPER = "entry.dart";

/** How a front end finds what `Sources.mount` has laid out. */
export const ENTRY_ARGS = {
  roots: [`--multi-root=${FOLDER}/`, "--multi-root-scheme=app"],
  packages: "app:///package_config.json",
} as const;

/** The user's files as a front end sees them: by their real paths in a debug build or for another tool, and else in a virtual root. */
export class Sources {
  readonly #build: Build;
  readonly #root: VirtualRoot | undefined;

  constructor(build: Build, root?: VirtualRoot) {
    const { mode, takenOver, project, packages } = build;
    this.#build = build;
    this.#root =
      root ?? (mode === "debug" || takenOver ? undefined : new VirtualRoot(project.root, packages));
  }

  /** The view to try first. */
  unambiguous(): Sources {
    return new Sources(this.#build, this.#root?.unambiguous());
  }

  /** All about the view that shapes the kernel. */
  get key(): unknown {
    return this.#root?.packageConfig ?? this.#build.packages.all;
  }

  /** The file whose `main` starts the program. */
  get main(): string {
    return this.#build.callersEntry ?? this.#build.project.entry;
  }

  /** The URI to compile. No compiler for the web takes a second one, so a wrapper imports the added sources. */
  get entry(): string {
    return this.#build.sources.length > 0 ? `app:///${WRAPPER}` : withoutCommas(this.#toUri(this.main));
  }

  /** Lays the sources out for a tool that runs in `cwd`. */
  mount(cwd: string): void {
    const { sources, packages } = this.#build;
    const dir = join(cwd, FOLDER);
    mkdirSync(dir, { recursive: true });
    if (this.#root) this.#root.mount(dir);
    else writeFileSync(join(dir, "package_config.json"), packages.withAbsolutePaths());

    const usual = new Sources(this.#build);
    const added = sources.map((uri) => this.#toUri(usual.toPath(uri, cwd) ?? uri));
    const lines = [
      ...added.map((uri) => `import ${quoted(uri)};\n`),
      `export ${quoted(this.#toUri(this.main))} show main;\n`,
    ];
    writeFileSync(join(dir, WRAPPER), lines.join(""));
  }

  /** The user's file behind a URI that a tool in `cwd` gave. */
  toPath(uri: string, cwd: string): string | undefined {
    const { href } = new URL(uri, `${pathToFileURL(cwd)}/`);
    return this.#root ? this.#root.toPath(href, join(cwd, FOLDER)) : this.#build.packages.toPath(href);
  }

  /** Puts real paths in place of the virtual URIs in a message. */
  reveal(message: string, cwd: string): string {
    return this.#root?.reveal(message, join(cwd, FOLDER)) ?? message;
  }

  /** A view to try again with, if these messages say that a relative import has left the virtual root. */
  retry(messages: string, cwd: string): Sources | undefined {
    const text = messages.replaceAll(`app:///${WRAPPER}`, "");
    const wider = this.#root?.escapes(text, join(cwd, FOLDER)) ? this.#root.widen() : undefined;
    return wider && new Sources(this.#build, wider);
  }

  #toUri(path: string): string {
    return (this.#root ?? this.#build.packages).toUri(path);
  }
}

/** A URI holds no double quote or backslash, so it fits in a raw string. */
const quoted = (uri: string): string => `r"${uri}"`;
