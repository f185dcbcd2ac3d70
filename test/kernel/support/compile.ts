import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { dartSdkAt } from "../../../src/dart/sdk/dart-sdk.ts";
import { type ReadOptions, readProgram } from "../../../src/kernel/index.ts";
import { tempDir } from "../../support/files.ts";
import { sdk as newest, type TestSdk } from "../../support/sdks.ts";

export const fixture = (name: string) => readFileSync(join(import.meta.dirname, "../fixtures", name), "utf8");

/** The unlinked kernel of `package:app/main.dart`, from these files of `lib`. It suits both readers. */
export async function compile(files: Record<string, string>, sdk: TestSdk = newest) {
  const packages = [{ name: "app", rootUri: "./", languageVersion: "3.6" }];
  const cwd = tempDir({ ...files, "packages.json": JSON.stringify({ configVersion: 2, packages }) });
  await execa({ cwd })(sdk.runtime, [
    sdk.frontendServer,
    ...["--sdk-root", `${dirname(sdk.platform)}/`, "--platform", "vm_platform_product.dill", "--target=vm"],
    ...["--packages", "packages.json", "--output-dill", "app.dill"],
    ...["--incremental", "--no-incremental-serialization", "--no-link-platform"],
    "package:app/main.dart",
  ]);
  return readFileSync(join(cwd, "app.dill"));
}

const platforms = new Map<TestSdk, Buffer>();

export function open(bytes: Uint8Array, sdk: TestSdk = newest, options: ReadOptions = {}) {
  if (!platforms.has(sdk)) platforms.set(sdk, readFileSync(sdk.productPlatform));
  return readProgram(bytes, { platform: platforms.get(sdk), ...options });
}

/** Runs a kernel in the VM and through the AOT compiler, which must agree. Gives the lines that it printed. */
export async function runInBoth(bytes: Uint8Array, sdk: TestSdk = newest) {
  const cwd = tempDir({ "app.dill": bytes });
  writeFileSync(join(cwd, "linked.dill"), Buffer.concat([readFileSync(sdk.productPlatform), bytes]));
  const run = execa({ cwd });
  const jit = await run(sdk.dart, ["app.dill"]);
  const { genKernel, genSnapshot } = dartSdkAt(sdk.root);
  await run(genKernel.command, [
    genKernel.script,
    ...[
      "--aot",
      "--platform",
      sdk.productPlatform,
      "--from-dill",
      "linked.dill",
      "-o",
      "aot.dill",
      "unused.dart",
    ],
  ]);
  await run(genSnapshot.command, [
    ...(genSnapshot.launchArgs ?? []),
    ...["--snapshot-kind=app-aot-elf", "--elf=app.aot", "aot.dill"],
  ]);
  expect((await run(sdk.runtime, ["app.aot"])).stdout).toBe(jit.stdout);
  return jit.stdout.split("\n");
}

/** The diagnostic that `action` throws, or undefined. Any other error is a failure. */
export function refusal(action: () => unknown) {
  try {
    action();
  } catch (error) {
    if (!error.diagnostic) throw error;
    return error.diagnostic;
  }
  return undefined;
}
