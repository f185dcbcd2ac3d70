import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { basename, extname, join, relative, resolve } from "node:path";
import type { Build } from "../../core/build.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { suggest } from "../../system/diagnostics/suggest.ts";
import type { HashedFile } from "../../system/digest.ts";
import { depfileInputs } from "../../system/files/depfile.ts";
import { machineVariables } from "../../system/processes/environment.ts";
import { Disk } from "./disk.ts";
import type { AssetFile } from "./package-assets.ts";

/** A key holds only the digest. With the files beside it, a step that runs also checks that they stay unchanged. */
interface Code {
  readonly files: readonly HashedFile[];
  toJSON(): string;
}

/** Runs the Dart programs that a pubspec lists under an asset's `transformers`. */
export class Transformers {
  readonly #codeDigests = new Map<string, Code>();
  readonly #disk: Disk;

  constructor(
    private readonly build: Build,
    private readonly passEnv: readonly string[],
  ) {
    this.#disk = new Disk((path) => build.track(path));
  }

  async apply(asset: AssetFile, source: HashedFile): Promise<HashedFile> {
    const { build } = this;
    const { key, transformers } = asset;
    const { dart } = build.sdks.dart;
    const code = transformers.map((transformer) => this.#codeDigest(transformer.package, asset));
    const named = await Promise.all(code.map((each) => variablesNamedIn(each, build)));
    return build.step({
      name: `transform ${key}`,
      supportsDryRun: true,
      passEnv: [...new Set([...this.passEnv, ...named.flat()])],
      inputs: {
        dart: dart.files.map((path) => build.file(path)),
        "the asset": source,
        "the transformers": transformers,
        "their code": code,
        "files that their arguments name": transformers.flatMap(({ args }) => this.#namedFiles(args ?? [])),
        "the mode": build.mode,
      },
      async run(step) {
        // Transformers go by the extension, and may do as they like with their input.
        const name = (index: number): string =>
          `${basename(asset.source)}-transformOutput${index}${extname(asset.source)}`;
        step.stage(source, name(0));
        for (const [index, { package: program, args }] of transformers.entries()) {
          const [input, output] = [step.path(name(index)), step.path(name(index + 1))];
          const { exitCode, stdout, stderr } = await step.exec({
            ...dart,
            args: ["run", program, `--input=${input}`, `--output=${output}`, ...(args ?? [])],
            cwd: build.project.root,
            env: { FLUTTER_BUILD_MODE: build.mode },
            allowFailure: true,
          });
          if (exitCode === 0 && (step.dryRun || existsSync(output))) {
            step.discovered(furtherInputs(build, program, `${output}.d`));
            continue;
          }
          const outcome = exitCode === 0 ? "wrote no output" : `failed with exit code ${exitCode}`;
          throw new BuildError({
            code: "asset-transformer-failed",
            message: `The transformer ${program} ${outcome} for "${key}".\n${stderr}\n${stdout}`.trimEnd(),
            hint: "It must read the file at --input, write the one at --output, and exit with 0.",
            location: { file: asset.source },
          });
        }
        return step.output(name(transformers.length));
      },
    });
  }

  /** A digest of all that is in `bin` and `lib` of the transformer's package and of those that it depends on. */
  #codeDigest(program: string, { key }: AssetFile): Code {
    const { packages, project } = this.build;
    const [name = ""] = program.split(":");
    const known = this.#codeDigests.get(name);
    if (known) return known;
    if (!packages.get(name)) {
      throw new BuildError({
        code: "asset-transformer-unknown",
        message: `The asset "${key}" needs the transformer ${name}, which is not a dependency of the app.`,
        hint: `Add it to dev_dependencies. ${suggest(
          name,
          packages.all.map((each) => each.name),
        )}`,
        location: { file: join(project.root, "pubspec.yaml") },
      });
    }
    const hash = createHash("sha256");
    const files: HashedFile[] = [];
    // The app's own programs may also use its dev dependencies.
    for (const each of name === project.name ? packages.all : packages.closureOf(name)) {
      for (const path of [each.lib, join(each.root, "bin")].flatMap((dir) => this.#disk.filesBelow(dir))) {
        const portable = relative(each.root, path).replaceAll("\\", "/");
        const file = this.build.file(path);
        files.push(file);
        hash.update(`${each.name}\0${each.languageVersion}\0${portable}\0${file.digest}\0`);
      }
    }
    const digest = hash.digest("hex");
    const code = { files, toJSON: () => digest };
    this.#codeDigests.set(name, code);
    return code;
  }

  /** Such as the file of `--config=tool/colors.json`. */
  #namedFiles(args: readonly string[]): HashedFile[] {
    return args
      .map((arg) => resolve(this.build.project.root, arg.replace(/^-[^=]*=/, "")))
      .filter((path) => existsSync(path) && this.#disk.isFile(path))
      .map((path) => this.build.file(path));
  }
}

const LOOKUP = /\benvironment\s*(?:\[|\.containsKey\()\s*r?['"](\w+)['"]/g;
const UPPER_CASE_STRING = /['"]([A-Z][A-Z\d_]+)['"]/g;

/**
 * Flutter gives a transformer every variable, but a step may see only those in its key. So it gets those that its code
 * looks up by name, and each upper-case string in a file that uses `Platform.environment`.
 */
function variablesNamedIn(code: Code, build: Build): Promise<string[]> {
  return build.step({
    name: "find a transformer's variables",
    quiet: true,
    supportsDryRun: true,
    inputs: { "its code": [code] },
    run() {
      const names = code.files
        .filter(({ path }) => path.endsWith(".dart"))
        .flatMap(({ path }) => {
          const text = readFileSync(path, "utf8");
          const patterns = /Platform\s*\.environment/.test(text) ? [LOOKUP, UPPER_CASE_STRING] : [LOOKUP];
          return patterns.flatMap((pattern) => [...text.matchAll(pattern)].flatMap(([, name]) => name ?? []));
        });
      // Every step gets a machine's variables, and the mode is in the key already.
      return [...new Set(names)].filter((name) => !isMachineVariable(name) && name !== "FLUTTER_BUILD_MODE");
    },
  });
}

function isMachineVariable(name: string): boolean {
  return name in machineVariables({ [name]: "" });
}

/** The files that a transformer says it read, in a depfile beside its output. Like Flutter, goes on if that is malformed. */
function furtherInputs(build: Build, program: string, depfile: string): string[] {
  if (!existsSync(depfile)) return [];
  const inputs = depfileInputs(readFileSync(depfile, "utf8"));
  if (inputs) return inputs.map((path) => resolve(build.project.root, path));
  build.report({
    code: "asset-depfile-invalid",
    severity: "warning",
    message: `The transformer ${program} wrote a depfile that is not of the form "output: input input".`,
    hint: "Its inputs are unknown, so it runs in every build. Correct the depfile.",
  });
  // A step that claims to have read a file that does not exist is not stored.
  return [join(build.project.root, ".dart_tool", `the unknown inputs of ${program.replace(":", " ")}`)];
}
