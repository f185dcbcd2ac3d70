import { join } from "node:path";
import envPaths from "env-paths";
import { EXE } from "../../src/system/host.ts";

/** Where downloads that outlive a test run are kept. */
export const userCache = envPaths("dart-build", { suffix: "" }).cache;

export function sdkAt(version: string) {
  const root = join(userCache, "sdks", version);
  return {
    version,
    root,
    dart: join(root, `bin/dart${EXE}`),
    runtime: join(root, `bin/dartaotruntime${EXE}`),
    genSnapshot: join(root, `bin/utils/gen_snapshot${EXE}`),
    frontendServer: join(root, "bin/snapshots/frontend_server_aot.dart.snapshot"),
    genKernel: join(root, "bin/snapshots/gen_kernel_aot.dart.snapshot"),
    platform: join(root, "lib/_internal/vm_platform_strong.dill"),
    productPlatform: join(root, "lib/_internal/vm_platform_product.dill"),
  };
}

export const sdk = sdkAt("3.12.1");
export const olderSdk = sdkAt("3.11.6");
export const sdks = [sdk, olderSdk];
export type TestSdk = typeof sdk;
