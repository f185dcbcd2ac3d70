import { resolve } from "node:path";
import { UserModules } from "../../config/modules.ts";
import { resolveSettings } from "../../config/resolve.ts";
import { planFlutter } from "../flutter-tool/launch.ts";
import type { TestRequest } from "./request.ts";
import type { Selection } from "./suites.ts";

/** `flutter test` compiles the suites itself, through dart-build's front end. Gives its exit status. */
export async function runFlutterPackage(
  root: string,
  named: readonly Selection[],
  request: TestRequest,
): Promise<number> {
  const { options, coverage, runnerArgs } = request;
  // The front end adds the config's defines, so only those of the command line are passed on.
  const { defines } = (await resolveSettings({ ...options, config: false }, new UserModules())).options;
  const args = [
    "test",
    ...Object.entries(defines).flatMap(([key, value]) => ["--dart-define", `${key}=${value}`]),
    ...(options.flavor ? ["--flavor", options.flavor] : []),
    ...(coverage ? ["--coverage"] : []),
    ...runnerArgs,
    ...named.map(({ path, query }) => path + query),
  ];
  const { argv, env, warnings } = await planFlutter(args, {
    cwd: root,
    config: options.config ? resolve(options.config) : undefined,
    flutterSdk: options.flutterSdk && resolve(options.flutterSdk),
  });
  for (const warning of warnings) request.onDiagnostic(warning);
  return request.launch(argv, { cwd: root, env });
}
