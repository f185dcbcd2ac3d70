import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import type { Browser } from "playwright-core";
import { dartSdkAt, type SdkTool } from "../../src/dart/sdk/dart-sdk.ts";
import { commandLine } from "../../src/system/processes/tool.ts";
import type { WebCompiler } from "../../src/targets/web.ts";
import type { TestSdk } from "../../test/support/sdks.ts";
import { openOffline } from "../../test/web/browser.ts";
import { PATIENCE_MS, type Toolchain } from "./toolchain.ts";

/** Runs each kernel in Chromium. A finding is a compiler that fails, a module that is invalid, or a trap. */
export function webToolchain(compiler: WebCompiler, sdk: TestSdk, dir: string, browser: Browser): Toolchain {
  const tools = dartSdkAt(sdk.root);
  const platform = join(sdk.root, `lib/_internal/${compiler}_platform.dill`);
  const isJs = compiler === "dart2js";
  const run = (tool: SdkTool, args: readonly string[], reject: boolean) =>
    execa(tool.command, commandLine({ ...tool, args }).slice(1), {
      cwd: dir,
      reject,
      all: true,
      timeout: 15 * PATIENCE_MS,
    });
  const page = (argument: string): string =>
    isJs
      ? `<script>dartMainRunner = (main) => main(["${argument}"])</script><script src="app.js" async></script>`
      : `<script type="module">
          import { compileStreaming } from "./app.mjs";
          (await (await compileStreaming(fetch("app.wasm"))).instantiate({})).invokeMain("${argument}");
        </script>`;

  return {
    dir,
    async compile(entry, packages) {
      const forJs = [
        "--target=dart2js",
        "--no-summary-only",
        `--dart-sdk-summary=${pathToFileURL(platform)}`,
      ];
      await (isJs
        ? run(
            tools.kernelWorker,
            [...forJs, `--packages-file=${packages}`, `--source=${entry}`, "--output=plain.dill"],
            true,
          )
        : run(
            tools.dart2wasm,
            [`--platform=${platform}`, `--packages=${packages}`, "--phases=cfe", "main.dart", "plain.dill"],
            true,
          ));
      return readFileSync(join(dir, "plain.dill"));
    },
    async finish(kernel) {
      writeFileSync(join(dir, "app.dill"), kernel);
      const optimizer = join(sdk.root, "bin/utils/wasm-opt");
      const args = isJs
        ? ["-O1", "--out=app.js", "app.dill"]
        : [`--platform=${platform}`, "-O0", "--phases=tfa,codegen", "app.dill", "app.wasm"];
      const compiled = await run(tools[compiler], args, false);
      // Without a pass to run, wasm-opt only validates.
      const result =
        isJs || compiled.failed
          ? compiled
          : await run(
              { tool: "wasm-opt", command: optimizer, files: [] },
              ["--all-features", "app.wasm"],
              false,
            );
      return result.failed
        ? `${compiler}: ${result.all.replace(/The compiler is broken.*as well as the source location above\)\./s, "").slice(0, 3000)}`
        : undefined;
    },
    runners: [
      {
        name: "Chromium",
        async run(argument) {
          const { page: tab, lines, errors } = await openOffline(browser, dir, page(argument));
          // After a trap, a timer that was set goes on to the next unit. So the output counts only until then.
          const stdout = await new Promise<string>((resolve) => {
            const end = (): void => resolve(lines.join("\n"));
            const watchdog = setTimeout(end, PATIENCE_MS);
            const look = (): void => {
              watchdog.refresh();
              if (errors.length > 0 || lines.at(-1) === "@@ end") end();
            };
            tab
              .on("console", look)
              .on("pageerror", look)
              .on("close", () => clearTimeout(watchdog));
            look();
          });
          await tab.close();
          // Wasm cannot catch the end of an endless recursion.
          return {
            stdout,
            crash: errors.find((error) => !error.includes("call stack size")),
          };
        },
      },
    ],
  };
}
