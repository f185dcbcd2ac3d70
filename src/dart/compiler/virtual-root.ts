import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { pathToFileURL } from "node:url";
import { Globs } from "../../system/files/globs.ts";
import { mirrorFolder } from "../../system/files/mirror.ts";
import { ancestors, isInside, posixRelative } from "../../system/files/paths.ts";
import { encodeUriPath, type PackageConfig } from "../project/package-config.ts";
import { withoutCommas } from "./uris.ts";

const SCHEME = "app";
const ROOT = `${SCHEME}:///`;
const PROJECT = "project";
const PACKAGES = ".packages";
const SOURCES = ["**/*.dart", ".dart_tool/**/*.dart"];

/**
 * Shows the compiler the project, with its own packages, at `app:///project/`, and each other package at
 * `app:///.packages/<name>/`, so that its output is the same from any folder.
 */
export class VirtualRoot {
  /** The real folder behind each virtual one. */
  readonly #mounts: ReadonlyMap<string, string>;

  /** `top` is the folder shown as `project`: the project's own, unless its relative imports reach above it. */
  constructor(
    private readonly projectRoot: string,
    private readonly packages: PackageConfig,
    private readonly top: string = projectRoot,
  ) {
    const others = [
      ...packages.all.filter(({ root }) => !isInside(projectRoot, root)),
      ...packages.foreignIn(projectRoot),
    ];
    this.#mounts = new Map([
      [PROJECT, top],
      ...others.map(({ name, root }): [string, string] => [`${PACKAGES}/${name}`, root]),
    ]);
  }

  /** The same view with the folder above as `project`, if there is one. */
  widen(): VirtualRoot | undefined {
    const above = dirname(this.top);
    if (above === this.top) return undefined;
    return new VirtualRoot(this.projectRoot, this.packages, above).unambiguous();
  }

  /**
   * The view to try first. An import of a real folder called `project` outside this one would lead back into the virtual
   * folder of that name, with no error to widen the view.
   */
  unambiguous(): VirtualRoot {
    const namesakes = [...ancestors(dirname(this.top))].map((above) => join(above, PROJECT));
    if (!namesakes.some((folder) => folder !== this.top && existsSync(folder))) return this;
    const isImported = new Globs(this.projectRoot, SOURCES)
      .find()
      .some((file) => readFileSync(join(this.projectRoot, file), "utf8").includes(`../${PROJECT}/`));
    return (isImported && this.widen()) || this;
  }

  toUri(path: string): string {
    const uri = this.packages.toUri(path);
    if (uri.startsWith("package:") || !isInside(this.top, path)) return uri;
    return this.#inProject(path);
  }

  /** The user's file behind a URI of the compiler's. `dir` is where the root was mounted. */
  toPath(uri: string, dir: string): string | undefined {
    const path = uri.startsWith(ROOT)
      ? join(dir, decodeURIComponent(uri.slice(ROOT.length)))
      : this.packages.toPath(uri);
    if (path === undefined || !isInside(dir, path)) return path;
    const names = posixRelative(dir, path).split("/");
    const real = this.#mounts.get(names.splice(0, names[0] === PACKAGES ? 2 : 1).join("/"));
    return real && join(real, ...names);
  }

  /** Puts real paths in place of the virtual URIs in a message. */
  reveal(text: string, dir: string): string {
    return text.replace(VIRTUAL_URI, (uri) => this.toPath(uri, dir) ?? uri);
  }

  /** Whether a message mentions a file that a relative import led to outside every mount. */
  escapes(text: string, dir: string): boolean {
    return (text.match(VIRTUAL_URI) ?? []).some((uri) => this.toPath(uri, dir) === undefined);
  }

  get packageConfig(): string {
    const packages = this.packages.all
      .toSorted((a, b) => (a.name < b.name ? -1 : 1))
      .map(({ name, root, lib, languageVersion }) => ({
        name,
        rootUri: this.#mounts.has(`${PACKAGES}/${name}`)
          ? `${ROOT}${PACKAGES}/${encodeUriPath(name)}/`
          : `${this.#inProject(root)}/`,
        packageUri: `${encodeUriPath(posixRelative(root, lib)) || "."}/`,
        languageVersion,
      }));
    return JSON.stringify({ configVersion: 2, packages });
  }

  get projectUri(): string {
    return this.#inProject(this.projectRoot);
  }

  #inProject(path: string): string {
    return ROOT + encodeUriPath(posix.join(PROJECT, posixRelative(this.top, path)));
  }

  /** Lays the root out in `dir`, and gives the compiler's arguments for it. Call it before each compile: it may make copies. */
  mount(dir: string): string[] {
    mkdirSync(join(dir, PACKAGES), { recursive: true });
    for (const [virtual, real] of this.#mounts) mirrorFolder(real, join(dir, virtual), SOURCES);
    writeFileSync(join(dir, "package_config.json"), this.packageConfig);
    return [
      "--filesystem-root",
      withoutCommas(pathToFileURL(dir).href),
      "--filesystem-scheme",
      SCHEME,
      "--packages",
      `${ROOT}package_config.json`,
    ];
  }
}

const VIRTUAL_URI = /\bapp:\/\/\/[^\s':]+/g;
