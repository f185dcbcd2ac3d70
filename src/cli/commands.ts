import type { Command } from "commander";
import { lendApi } from "../config/user-code/lent-modules.ts";

// Any command may load a config, which may import "dart-build".
lendApi(() => import("../index.ts"));

interface CommandModule {
  register(program: Command): void;
}

const builds = (): Promise<CommandModule> => import("./commands/build.ts");
const gradle = (): Promise<CommandModule> => import("./commands/gradle.ts");
const web = (): Promise<CommandModule> => import("./commands/web.ts");

/** In the order of the help. Only the command that is named gets loaded. */
export const commands: Readonly<Record<string, () => Promise<CommandModule>>> = {
  release: builds,
  profile: builds,
  debug: builds,
  run: () => import("./commands/run.ts"),
  test: () => import("./commands/test.ts"),
  compress: () => import("./commands/compress.ts"),
  size: () => import("./commands/size.ts"),
  verify: () => import("./commands/verify.ts"),
  inspect: () => import("./commands/inspect.ts"),
  symbolize: () => import("./commands/symbolize.ts"),
  flutter: () => import("./commands/flutter.ts"),
  "frontend-server": () => import("./commands/frontend-server.ts"),
  xcode: () => import("./commands/xcode.ts"),
  gradle,
  "gradle-settings": gradle,
  "web-compiler": web,
  "web-guard": web,
  init: () => import("./commands/init.ts"),
  doctor: () => import("./commands/doctor.ts"),
  sdk: () => import("./commands/sdk.ts"),
  clean: () => import("./commands/clean.ts"),
  cache: () => import("./commands/cache.ts"),
};
