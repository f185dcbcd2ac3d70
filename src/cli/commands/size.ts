import { type Command, InvalidArgumentError, Option } from "commander";
import { BuildFailure, type BuildResult } from "../../core/result.ts";
import { adviceFor, renderMarkdown, reportSize } from "../../plugins/size/index.ts";
import { writeAtomically } from "../../system/files/atomic.ts";
import { addBuildFlags, type BuildFlags, toBuildOptions } from "../build-flags.ts";
import { printJson } from "../render/json.ts";
import { printSizes, printWhy } from "../render/size.ts";
import { showPath } from "../render/text.ts";

interface SizeFlags extends BuildFlags {
  readonly html?: string;
  readonly save?: string;
  readonly diff?: string;
  readonly markdown?: boolean;
  readonly why?: string;
  readonly top: number;
}

export function register(program: Command): void {
  const command = program
    .command("size")
    .description("show where the bytes of a release are")
    .argument("[file]", "an entry point to build; or a binary, a framework or a saved report")
    .option("--html <file>", "write a page with a treemap")
    .option("--save <file>", "write the report, for --diff or as a baseline")
    .option("--diff <earlier>", "compare with a saved report or a binary")
    .addOption(new Option("--markdown", "print Markdown, for a pull request").conflicts(["json", "why"]))
    .option("--why <package>", "show the imports that bring in a package or a library")
    .option("--top <count>", "how many rows each table has", parseCount, 10);
  addBuildFlags(command).action(size);
}

function parseCount(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number above 0.");
}

async function size(file: string | undefined, flags: SizeFlags): Promise<void> {
  const { html, save, diff, markdown, top, why: query, json, verbose: _verbose, ...forBuilds } = flags;
  let result: BuildResult | undefined;
  const { report, diffs, why } = await reportSize(
    { file, html, save, diff, why: query, buildFlags: spell({ ...forBuilds, why: query }) },
    {
      write: writeAtomically,
      async build(plugin) {
        const { reportedBuild } = await import("../reported-build.ts");
        const options = { ...toBuildOptions("release", file, forBuilds), entries: [], plugins: [plugin] };
        result = await reportedBuild(options, flags).catch((error) => {
          // A report is wanted most when the build is over its budget.
          if (!(error instanceof BuildFailure) || !/^size-budget-(exceeded|unchecked)$/.test(error.code))
            throw error;
          process.exitCode = error.exitCode;
          return error.result;
        });
      },
    },
  );

  if (json) {
    const built = (name: string): object | undefined => result?.targets.find(({ target }) => target === name);
    const targets = report.targets.map((target) => ({ ...built(target.target), ...target }));
    const { ok = true, steps = [], diagnostics } = result ?? {};
    const advice = report.targets.map((size) => ({ target: size.target, items: adviceFor(size, top) }));
    printJson({ ok, ...report, targets, advice, diff: diffs, why, steps, diagnostics });
  } else if (markdown) {
    const failures = result?.diagnostics.filter(({ code }) => code === "size-budget-exceeded") ?? [];
    process.stdout.write(renderMarkdown(report, { diffs, failures, top }));
  } else {
    if (!why || diffs) printSizes(report, diffs, top);
    if (why) printWhy(why, top);
  }
  if (html) process.stderr.write(`Wrote ${showPath(html)}\n`);
}

/** The flags that were given, as they are typed. The parser fills in `cache`. */
function spell({ cache, ...flags }: BuildFlags & Pick<SizeFlags, "why">): string[] {
  const given = Object.entries(flags).flatMap(([name, value]) => (value === undefined ? [] : name));
  return [...(cache ? [] : ["noCache"]), ...given].map(
    (name) => `--${name.replace(/[A-Z]/g, "-$&").toLowerCase()}`,
  );
}
