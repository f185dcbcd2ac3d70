import { delimiter, dirname, join, resolve } from "node:path";
import type { Build } from "../../core/build.ts";
import type { Package } from "../../dart/project/package-config.ts";
import { MissingToolError } from "../../system/diagnostics/diagnostic.ts";
import { literal } from "../../system/files/globs.ts";
import { status } from "../../system/files/status.ts";
import { findOnPath } from "../../system/processes/environment.ts";
import type { ToolCall } from "../../system/processes/tool.ts";

export interface Command {
  readonly call: ToolCall;
  /** What the program is, for the step's key. */
  readonly identity: unknown;
  /** Globs for the generator's own code, which is an input without being listed. */
  readonly code: readonly string[];
}

/** `dart` and `flutter` are the build's own, also for a script that starts them. */
export async function resolveCommand(
  build: Build,
  [program = "", ...args]: readonly string[],
  cwd: string,
  variables: Readonly<Record<string, string>>,
): Promise<Command> {
  if (!status(cwd)?.isDirectory())
    throw notFound(
      `The generator's folder ${cwd} does not exist.`,
      'Correct "cwd". It counts from the config\'s folder.',
    );
  const { dart, flutter } = build.sdks;
  const tools = [dart.dart.command, ...(flutter ? [flutter.executable] : [])].map((path) => dirname(path));
  const path = variables.PATH ?? build.options.env.PATH ?? build.options.env.Path ?? "";
  const env = {
    // The flag that does this is refused by `dart <script>`.
    DASH__SUPPRESS_ANALYTICS: "true",
    ...(flutter && { FLUTTER_ROOT: flutter.root }),
    ...variables,
    PATH: [...tools, path].join(delimiter),
  };
  const common = { tool: program, args, cwd, env, spawnsChildren: true, allowFailure: true };

  const [subject = ""] = args.filter((arg) => !arg.startsWith("-") && arg !== "run" && arg !== "pub");
  const script = /\.(dart|[cm]?[jt]s|py|rb|sh|ps1)$/.test(subject) ? [literal(subject)] : [];
  const fromSdk =
    program === "dart"
      ? { command: dart.dart.command }
      : program === "flutter" &&
        flutter && {
          command: flutter.executable,
          launchArgs: ["--suppress-analytics", "--no-version-check"],
        };
  if (!fromSdk) {
    const command = findProgram(program, cwd, env.PATH);
    return { call: { ...common, command }, identity: build.file(command), code: script };
  }

  const [name = ""] = subject.split(":");
  const packages = build.packages.get(name) ? build.packages.closureOf(name) : [];
  return {
    call: { ...common, ...fromSdk },
    // By version, so that a result made on one system serves another.
    identity: [await build.dartVersion(), flutter?.release.frameworkRevision],
    code: [
      ...script,
      literal(join(build.project.workspaceRoot, "pubspec.lock")),
      ...editableSources(
        build,
        packages.filter(({ name }) => name !== build.project.name),
      ),
    ],
  };
}

/** Globs for those of these packages that can change while the lock file stays the same. */
export function editableSources({ sdks }: Build, packages: readonly Package[]): string[] {
  const inPubCache = /[/\\](hosted[/\\][^/\\]+[/\\]\w+-\d[^/\\]*$|git[/\\][^/\\]+-[0-9a-f]{40}\b)/;
  return packages
    .filter(
      ({ root }) =>
        !inPubCache.test(root) && !(sdks.flutter && root.startsWith(join(sdks.flutter.root, "/"))),
    )
    .flatMap(({ root, lib }) => [lib, join(root, "bin"), join(root, "build.yaml")].map(literal));
}

function findProgram(program: string, cwd: string, path: string): string {
  const isPath = /[/\\]/.test(program);
  const found = isPath ? resolve(cwd, program) : findOnPath(program, { PATH: path });
  if (found && status(found)?.isFile()) return found;
  throw notFound(
    isPath ? `The generator ${found} does not exist.` : `The generator "${program}" is not on PATH.`,
    /\s/.test(program)
      ? `No shell reads the command. Give each argument apart: ${JSON.stringify(program.split(/\s+/))}.`
      : 'Install it, or correct the first item of "command".',
  );
}

function notFound(message: string, hint: string): MissingToolError {
  return new MissingToolError({ code: "generator-not-found", message, hint });
}
