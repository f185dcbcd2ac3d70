import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { execa } from "execa";
import { root as repository } from "../../scripts/constants.ts";
import { sdk } from "../support/sdks.ts";

/**
 * Its front end compiles nothing. It writes what a compiler would find in `lib` where the kernel belongs, so a build takes
 * a fraction of a second. The generators come from `generators.json`, with `$FLAVOR` in any text replaced.
 */
const CONFIG = `import fs from "node:fs";
const frontend = {
  name: "frontend",
  apply({ hooks }) {
    hooks.compileKernel.tapPromise("frontend", (_, build) => build.step({ name: "read lib", cache: false, async run(step) {
      const hold = "hold-compile-" + build.options.flavor;
      if (fs.existsSync(hold)) fs.writeFileSync(hold + ".reached", "");
      while (fs.existsSync(hold)) await new Promise((resolve) => setTimeout(resolve, 10));
      const paths = fs.readdirSync("lib", { recursive: true }).filter((path) => fs.statSync("lib/" + path).isFile());
      const files = paths.sort().map((path) => ["lib/" + path, fs.readFileSync("lib/" + path, "utf8")]);
      fs.writeFileSync(step.path("lib.json"), JSON.stringify(Object.fromEntries(files)));
      const file = step.output("lib.json");
      return { file, platform: file, state: "unlinked" };
    } }));
  },
};
export default ({ flavor }) => {
  const generators = JSON.parse(fs.readFileSync("generators.json", "utf8").replaceAll("$FLAVOR", flavor));
  return { plugins: [frontend, ...generators.map((options) => ["generate", options])] };
};
`;

/** A line of shell that stops a generator for as long as the file `hold` exists. */
export const HOLD = "[ ! -e hold ] || { : > hold.reached; while [ -e hold ]; do sleep 0.02; done; }";

export interface Seen {
  readonly exitCode: number | undefined;
  /** What the compiler would have read. */
  readonly lib: Record<string, string>;
  readonly diagnostics: { code: string; severity: string; message: string; hint?: string }[];
  readonly stdout: string;
}

/** A project in `dir` whose builds show which files their generators left for the compiler. */
export function observedProject(dir: string, cacheDir = join(dir, "cache")) {
  const root = join(dir, "app");
  const at = (path: string): string => join(root, path);
  const write = (files: Record<string, string>): void => {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(at(path)), { recursive: true });
      writeFileSync(at(path), text);
    }
  };
  write({
    "pubspec.yaml": "name: app\nenvironment:\n  sdk: ^3.6.0\n",
    "bin/app.dart": "void main() {}",
    "dart-build.config.mjs": CONFIG,
    // Written by another tool than pub, so that no build waits for pub.
    ".dart_tool/package_config.json": JSON.stringify({
      configVersion: 2,
      packages: [{ name: "app", rootUri: "../", packageUri: "lib/", languageVersion: "3.6" }],
    }),
  });
  mkdirSync(at("lib"), { recursive: true });

  function start({ flavor = "dev", flags = [] as string[], env = {} } = {}) {
    const args = [
      "debug",
      "--until",
      "kernel",
      "--offline",
      "--json",
      "--flavor",
      flavor,
      "--out",
      `build/${flavor}`,
    ];
    const child = execa(process.execPath, [join(repository, "dist/cli.js"), ...args, ...flags], {
      cwd: root,
      env: { DART_SDK: sdk.root, DART_BUILD_CACHE_DIR: cacheDir, DART_BUILD_REMOTE_CACHE: undefined, ...env },
      reject: false,
    });
    const ended = child.then(({ exitCode, stdout }): Seen => {
      const { targets, diagnostics = [] } = exitCode === undefined ? {} : JSON.parse(stdout);
      const lib = exitCode === 0 ? JSON.parse(readFileSync(targets[0].artifact, "utf8")) : {};
      const own = diagnostics.filter(({ plugin }: { plugin?: string }) => plugin === "generate");
      return { exitCode, lib, diagnostics: own, stdout };
    });
    return { ended, kill: () => child.kill("SIGKILL") };
  }

  return {
    root,
    cacheDir,
    write,
    start,
    read: (path: string) => (existsSync(at(path)) ? readFileSync(at(path), "utf8") : undefined),
    remove: (...paths: string[]) => {
      for (const path of paths) rmSync(at(path), { recursive: true, force: true });
    },
    configure: (...generators: object[]) => write({ "generators.json": JSON.stringify(generators) }),
    runs: () => statSync(at(".runs"), { throwIfNoEntry: false })?.size ?? 0,
    async build(options?: Parameters<typeof start>[0]): Promise<Seen> {
      const seen = await start(options).ended;
      if (seen.exitCode !== 0) throw new Error(`The build failed: ${seen.stdout}`);
      return seen;
    },
    /** Resolves to true when a build has stopped at `hold`, and to false if it ends without coming there. */
    async reaches(hold: string, ended: Promise<unknown>): Promise<boolean> {
      const over = ended.then(() => true);
      while (!existsSync(at(`${hold}.reached`)))
        if (await Promise.race([over, delay(5, false)])) return false;
      rmSync(at(`${hold}.reached`));
      return true;
    },
    /** The text of every backup. */
    backups(): string[] {
      const folder = at(".dart_tool/dart_build/generate/backup");
      const paths = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
      const files = paths.map((path) => join(folder, path)).filter((path) => statSync(path).isFile());
      return files.map((path) => readFileSync(path, "utf8"));
    },
  };
}
