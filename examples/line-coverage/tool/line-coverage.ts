import { addLibraryOf, definePlugin } from "dart-build";
import { isLowered } from "dart-build/kernel";

const RUNTIME = "tool/coverage.dart";

/** They run nothing by themselves, or the compiler has made them. */
const SILENT = ["Block", "EmptyStatement", "LabeledStatement", "FunctionDeclaration"];

/** Counts how often each line of `lib` starts to run, also in machine code, and writes lcov.info when `main` ends. */
export default definePlugin({
  name: "line-coverage",
  cacheKey: "",
  perLibrary: true,
  apply({ hooks }) {
    hooks.run.tap("line-coverage", (build) => addLibraryOf(build, `${RUNTIME}#hit`));
    hooks.transformKernel.tap("line-coverage", (program) => {
      // What this returns is remembered for the libraries that a later build skips.
      const lines = program.eachMember("lib/**", (member) => {
        if (isLowered(member)) return [];
        const counted = new Set<string>();
        const first = new Map<unknown, string>();
        member.transform({
          Statement: {
            // One line can be many statements in the kernel. The outermost of the first counts.
            enter(statement, _, { location }) {
              const line = location && `${program.pathOf(location.file)}:${location.line}`;
              if (!line || counted.has(line) || SILENT.includes(statement.kind) || isLowered(statement))
                return;
              counted.add(line);
              first.set(statement, line);
            },
            exit(statement, b) {
              const line = first.get(statement);
              return line ? [b.statement(b.call(`${RUNTIME}#hit`, [line])), statement] : undefined;
            },
          },
        });
        return [...counted];
      });

      const { main } = program;
      if (!main?.function.body || !main.library.isEditable) return;
      const b = program.builder.at(main);
      const write = b.call(`${RUNTIME}#writeReport`, [b.constants.list(b.types.string, lines.flat())]);
      main.function.body = b.tryFinally(main.function.body, write);
    });
  },
});
