import { readdirSync, symlinkSync } from "node:fs";
import { join, posix } from "node:path";
import type { StepContext } from "../../cache/steps/step.ts";
import type { Bundle, BundleEntry } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { AD_HOC, codesignCall, findCodesign, requireCodesign } from "../../dart/signing.ts";
import type { Platform } from "../../remote/settings.ts";
import { macWorkerOf } from "../../targets/tools.ts";

interface Codesign {
  readonly command: string;
  /** The properties of the workers that have the command, if this machine does not. */
  readonly worker?: Platform;
}

/** Undefined if nothing is to be signed. Only a signature that was asked for makes codesign necessary. */
export function codesignFor({ target, options }: Build): Codesign | undefined {
  if (options.sign === false) return undefined;
  const command = findCodesign(options.env);
  if (command) return { command };
  const worker = macWorkerOf(target, options.remoteExecutor);
  if (worker) return { command: "/usr/bin/codesign", worker };
  if (options.sign === undefined) return undefined;
  if (options.dryRun) return { command: "codesign" };
  return {
    command: requireCodesign(options.env, { hint: "Leave out --sign, and sign the framework on a Mac." }),
  };
}

/** Signs each framework of an Apple bundle. A signature covers the resources too, so this comes last. */
export async function signFrameworks(bundle: Bundle, build: Build): Promise<Bundle> {
  const codesign = codesignFor(build);
  if (!codesign) {
    if (build.options.sign === undefined) reportUnsigned(build);
    return bundle;
  }
  const frameworkOf = ({ path }: BundleEntry): string | undefined => /^(.*?\.framework)\//.exec(path)?.[1];
  const roots = [...new Set(bundle.entries.flatMap((entry) => frameworkOf(entry) ?? []))];
  const signed = await Promise.all(
    roots.map((root) =>
      sign(
        root,
        bundle.entries.filter((entry) => frameworkOf(entry) === root),
        codesign,
        build,
      ),
    ),
  );
  const entries = new Map([...bundle.entries, ...signed.flat()].map((entry) => [entry.path, entry]));
  return { ...bundle, entries: [...entries.values()] };
}

/** Gives the files that signing changed or added. */
function sign(
  root: string,
  entries: readonly BundleEntry[],
  { command, worker }: Codesign,
  build: Build,
): Promise<BundleEntry[]> {
  const identity = build.options.sign || AD_HOC;
  const name = posix.basename(root, ".framework");
  const binaries = [`${root}/${name}`, `${root}/Versions/A/${name}`];
  return build.step({
    name: root === "App.framework" ? "sign" : `sign ${name}`,
    supportsDryRun: true,
    // A name may stand for another certificate tomorrow. A SHA-1 hash, as Xcode passes, never does.
    cache: identity === AD_HOC || /^[0-9a-f]{40}$/i.test(identity),
    inputs: { "the framework": entries, codesign: worker ?? build.file(command), identity, mode: build.mode },
    remote: [],
    async run(step) {
      if (!step.dryRun) layOut(entries, step);
      // Finder's attributes come along with a copy, and codesign refuses a file that has them.
      if (process.platform === "darwin") {
        const args = ["-c", "-r", step.path(root)];
        await step.exec({ tool: "xattr", command: "/usr/bin/xattr", args, allowFailure: true });
      }
      // A timestamp comes from Apple's server, and only a release needs one.
      const timestamp = build.mode === "release" ? [] : ["--timestamp=none"];
      await step.exec({
        ...codesignCall(command, identity, step.path(`${root}/${name}`), timestamp),
        onWorker: worker !== undefined,
        outputs: entries.flatMap((entry) =>
          "file" in entry && binaries.includes(entry.path)
            ? [entry.path, posix.join(entry.path, "../_CodeSignature/CodeResources")]
            : [],
        ),
      });
      if (step.dryRun) return [];
      return filesUnder(root, step)
        .filter((path) => binaries.includes(path) || path.includes("/_CodeSignature/"))
        .map((path) => ({ path, file: step.output(path), executable: binaries.includes(path) }));
    },
  });
}

function layOut(entries: readonly BundleEntry[], step: StepContext): void {
  for (const entry of entries) {
    if ("symlink" in entry) symlinkSync(entry.symlink, step.path(entry.path));
    else step.stage(entry.file, entry.path);
  }
}

function filesUnder(folder: string, step: StepContext): string[] {
  return readdirSync(join(step.dir, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    return entry.isDirectory() ? filesUnder(path, step) : entry.isFile() ? [path] : [];
  });
}

function reportUnsigned(build: Build): void {
  build.report({
    code: "framework-unsigned",
    severity: "warning",
    message: "App.framework is not signed, because codesign was not found.",
    hint: 'Have Xcode "Embed & Sign" it, or run codesign on a Mac. --no-sign leaves it unsigned without this warning.',
  });
}
