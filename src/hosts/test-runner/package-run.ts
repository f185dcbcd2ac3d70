import { readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Diagnostic } from "../../api.ts";
import { BuildFailure } from "../../builds.ts";
import { createScratch, removeScratch } from "../../files/scratch.ts";
import { encodeUriPath } from "../../project/package-config.ts";
import { isFile, posixRelative } from "../../project/paths.ts";
import { writeFailure } from "./bootstrap.ts";
import { passedSuites } from "./report.ts";
import type { TestRequest } from "./request.ts";
import type { RunnerSettings } from "./runner-settings.ts";
import { type BuiltSuite, SuiteBuilder } from "./suite-builder.ts";
import type { Suite } from "./suites.ts";

/** The runner's status if its filters left no test. */
export const NO_TESTS_RAN = 79;
const LCOV = "coverage/lcov.info";

/** What a watch carries from round to round. */
export interface Memory {
  /** The key with which each suite, by its absolute path, last passed or was skipped. */
  readonly passed: Map<string, string>;
  track(path: string): void;
}

/** Compiles a plain Dart package's suites, and hands those that must run to `dart test`. Gives its exit status. */
export async function runPackage(
  root: string,
  suites: readonly Suite[],
  runner: RunnerSettings,
  request: TestRequest,
  { passed, track }: Memory,
): Promise<number> {
  const scratch = createScratch(tmpdir(), "dart-build-suites-");
  const [dir, report] = [join(scratch, "kernels"), join(scratch, "report.json")];
  const builder = new SuiteBuilder({
    root,
    runner,
    dir,
    track,
    options: request.options,
    skips: ({ path }, key, hasPassed) =>
      passed.get(join(root, path)) === key || (request.affected === true && hasPassed()),
  });
  const tell = once(request.onDiagnostic);
  try {
    const built: BuiltSuite[] = [];
    for (const suite of suites) {
      const one = await builder.build(suite);
      built.push(one);
      if (one.key === undefined) writeFailure(dir, one.path, whyNotCompiled(root, one));
      // Such a suite may not be meant for the VM. Only the runner can tell, and it has the errors.
      if (one.key !== undefined || !hasTestOn(join(root, one.path))) tell(one.diagnostics);
    }
    const due = built.filter(({ skipped }) => !skipped);
    request.onPlan({ root, suites: built.length, skipped: built.length - due.length });
    if (due.length === 0) return 0;

    tell(platformWarning(runner));
    const status = await request.launch(
      [
        ...[builder.dart, "test", "--precompiled", dir],
        ...(runner.otherPlatforms.length > 0 ? ["--platform=vm"] : []),
        ...(runner.hasFileReporter ? [] : [`--file-reporter=json:${report}`]),
        ...(request.coverage ? [`--coverage-path=${LCOV}`] : []),
        ...runner.args,
        ...due.flatMap(({ path, queries }) => queries.map((query) => runnerPath(path) + query)),
      ],
      { cwd: root, env: {} },
    );
    request.options.signal?.throwIfAborted();
    const names = runner.hasFileReporter
      ? new Set(status === 0 ? due.map(({ path }) => path) : [])
      : passedSuites(isFile(report) ? readFileSync(report, "utf8") : "", runner.failFast);
    // The tests that a filter asks for may all be in the skipped suites.
    const excused = status === NO_TESTS_RAN && due.length < built.length;
    const good = status <= 1 ? due.filter(({ path, key }) => key !== undefined && names.has(path)) : [];
    for (const { path } of due) passed.delete(join(root, path));
    for (const { path, key } of good) passed.set(join(root, path), key as string);
    tell(await builder.record(good));
    return excused ? 0 : status;
  } catch (error) {
    if (error instanceof BuildFailure) tell(error.result.diagnostics);
    throw error;
  } finally {
    await builder.close();
    removeScratch(scratch);
  }
}

/** The runner reads a path as a URI, and decodes it. */
function runnerPath(path: string): string {
  return encodeUriPath(path).replace(/^-|:/g, (char) => `%${char.charCodeAt(0).toString(16)}`);
}

/** Suites share most of their code, and so their messages. */
function once(listener: (diagnostic: Diagnostic) => void): (diagnostics: readonly Diagnostic[]) => void {
  const seen = new Set<string>();
  return (diagnostics) => {
    for (const diagnostic of diagnostics) {
      const name = JSON.stringify([diagnostic.message, diagnostic.location]);
      if (!seen.has(name)) listener(diagnostic);
      seen.add(name);
    }
  };
}

function hasTestOn(file: string): boolean {
  return isFile(file) && /^\s*@(\w+\.)?TestOn\b/m.test(readFileSync(file, "utf8"));
}

function whyNotCompiled(root: string, { diagnostics }: BuiltSuite): string {
  const lines = diagnostics
    .filter(({ severity }) => severity === "error")
    .map(({ location, message }) => {
      const place = location && [posixRelative(root, location.file), location.line, location.column];
      return place ? `${place.filter(Boolean).join(":")}: ${message}` : message;
    });
  return ["It did not compile.", ...lines].join("\n");
}

function platformWarning({ otherPlatforms, files }: RunnerSettings): Diagnostic[] {
  if (otherPlatforms.length === 0) return [];
  return [
    {
      code: "test-platform-skipped",
      severity: "warning",
      message: `The tests run on the VM only, and not on ${otherPlatforms.join(", ")}.`,
      hint: `Run those with "dart test --platform ${otherPlatforms.join(",")}", which applies no transforms.`,
      location: { file: files[0] as string },
    },
  ];
}
