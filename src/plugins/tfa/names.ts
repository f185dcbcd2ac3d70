/** gen_kernel passes over a name that matches nothing, so a slip would keep a `toString` or obfuscate a class. */
import { readFileSync } from "node:fs";
import type { Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import type { Library } from "../../kernel/index.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { suggest } from "../../system/diagnostics/suggest.ts";

interface Names {
  readonly deleteToString: readonly string[];
  readonly keepClassNames: readonly string[];
}

export async function checkNames(names: Names, { file, platform }: Kernel, build: Build): Promise<void> {
  // Elsewhere the options have no effect, and the program may be a test that uses only a part of the app.
  const severity = build.precompiled ? "error" : "warning";
  await build.step({
    name: "tfa-names",
    quiet: true,
    inputs: { "the kernel": file, "the platform libraries": platform, "the names": names, severity },
    async run() {
      const libraries = await librariesOf(file.path, platform.path);
      if (!libraries) return;
      const check = (option: keyof Names, what: string, namesIn: (library: Library) => string[]): void => {
        const known = new Set<string>();
        // Decoding stops once all are found, as they nearly always are.
        const missing = new Set(names[option]);
        for (const library of libraries) {
          if (missing.size === 0) return;
          for (const name of namesIn(library)) {
            known.add(name);
            missing.delete(name);
          }
        }
        for (const name of missing) {
          build.report({
            code: "option-no-match",
            severity,
            message: `tfa: "${name}" in "${option}" matches no ${what} of the program.`,
            hint: `${suggest(name, known)} To allow it, set "optional: true".`,
          });
        }
      };
      check("deleteToString", "package", ({ uri }) =>
        /^(package|dart):/.test(uri) ? uri.split("/", 1) : [],
      );
      check("keepClassNames", "class", ({ classes }) => classes.map(({ name }) => name));
    },
  });
}

/** Undefined for a format that dart-build cannot read, which must still build. */
async function librariesOf(kernel: string, platform: string): Promise<Library[] | undefined> {
  const { readProgram } = await import("../../kernel/index.ts");
  try {
    return readProgram(readFileSync(kernel), { platform: readFileSync(platform) }).allLibraries();
  } catch (error) {
    if (error instanceof BuildError && error.code === "kernel-format-unsupported") return undefined;
    throw error;
  }
}
