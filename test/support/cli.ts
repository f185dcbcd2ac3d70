import { join } from "node:path";
import { execa } from "execa";
import { root } from "../../scripts/constants.ts";
import { type Tree, tempDir } from "./files.ts";
import { sdk } from "./sdks.ts";

export const cliPath = join(root, "dist/cli.js");

/** Each test file has a cache of its own. */
export const cacheDir = tempDir();

const PROXY_VARIABLES = Object.keys(process.env).filter((name) => /_proxy$/i.test(name));

/** Nothing of the developer's own set-up leaks in, and pub has no server to turn to. */
export const testEnv: Record<string, string | undefined> = {
  DART_SDK: sdk.root,
  FLUTTER_ROOT: undefined,
  DART_BUILD_CACHE_DIR: cacheDir,
  DART_BUILD_CACHE_MAX_SIZE: undefined,
  DART_BUILD_REMOTE_CACHE: undefined,
  DART_BUILD_REMOTE_EXECUTOR: undefined,
  DART_BUILD_REMOTE_CACHE_UPLOAD: undefined,
  DART_BUILD_REMOTE_CACHE_S3_REGION: undefined,
  ...Object.fromEntries(PROXY_VARIABLES.map((name) => [name, undefined])),
  DASH__SUPPRESS_ANALYTICS: "true",
  PUB_HOSTED_URL: "http://127.0.0.1:9",
  // Pub asks the server for advice when a resolution fails, even offline, and would retry for half a minute.
  PUB_MAX_HTTP_RETRIES: "1",
  // Node reads them at every start, and no test uses TLS.
  NODE_EXTRA_CA_CERTS: undefined,
  GITHUB_ACTIONS: undefined,
  FORCE_COLOR: undefined,
  NO_COLOR: undefined,
};

export interface CliOptions {
  env?: Record<string, string | undefined>;
  input?: string;
}

/** Starts the real CLI in `cwd`. Await it for `exitCode`, `stdout`, `stderr` and `all`. */
export function cli(cwd: string, args: string[], { env, input }: CliOptions = {}) {
  return execa(process.execPath, [cliPath, ...args], {
    cwd,
    env: { ...testEnv, ...env },
    input,
    reject: false,
    all: true,
  });
}

/** The `--json` report, with the exit code, and the names of the steps that were not cached as `ran`. */
export async function cliJson(cwd: string, args: string[], options?: CliOptions) {
  const { stdout, stderr, exitCode } = await cli(cwd, [...args, "--json"], options);
  const report = JSON.parse(stdout || `{ "ok": false }`);
  const ran: string[] = (report.steps ?? []).flatMap((step) => (step.cached ? [] : [step.name]));
  return {
    ...report,
    exitCode,
    stderr,
    ran,
    error: report.diagnostics?.find(({ severity }) => severity === "error"),
  };
}

/** Like `cliJson`, for a build that must pass. Adds the first target's `artifact`. */
export async function built(cwd: string, args: string[], options?: CliOptions) {
  const report = await cliJson(cwd, args, options);
  if (report.exitCode !== 0) throw new Error(`dart-build ${args.join(" ")} failed:\n${report.stderr}`);
  return { ...report, artifact: report.targets[0].artifact as string };
}

/** Runs what a build made, with the command that its report gives. */
export function runBuilt(report, args: string[] = [], options: CliOptions = {}) {
  const [command, ...rest] = report.targets[0].command;
  return execa(command, [...rest, ...args], { reject: false, ...options });
}

export function pubspec(name: string, rest = "") {
  return `name: ${name}\nenvironment:\n  sdk: ^3.6.0\n${rest}`;
}

/** A package called `app`, unless `files` has its own pubspec. */
export function dartProject(files: Tree) {
  return tempDir({ "pubspec.yaml": pubspec("app"), ...files });
}
