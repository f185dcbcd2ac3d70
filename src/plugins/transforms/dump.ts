import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Build } from "../../core/build.ts";
import { type Program, print } from "../../kernel/index.ts";

const DUMP_FILE = /^\d+-.*\.(before|after)\.txt$/;

/**
 * Gives a function that writes the program as text, for `--dump-kernel`. It writes at once, and not with the output,
 * because a dump is wanted most when the build fails.
 */
export function startDump(program: Program, build: Build): (name: string) => void {
  const { options, project, mode, target } = build;
  const folder = join(options.out ?? join(project.root, "build", mode), "kernel-dump", target.name);
  mkdirSync(folder, { recursive: true });
  for (const name of readdirSync(folder)) if (DUMP_FILE.test(name)) rmSync(join(folder, name));
  build.report({
    code: "kernel-dumped",
    severity: "info",
    message: `The program before and after each transform is in ${folder}.`,
  });
  return (name) => {
    const texts = program.libraries().map((library) => {
      try {
        return print(library);
      } catch (error) {
        return `// ${library.uri} is too broken to print: ${error}\n`;
      }
    });
    writeFileSync(join(folder, name), texts.join("\n"));
  };
}
