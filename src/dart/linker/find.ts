import type { Platform } from "../../remote/settings.ts";
import type { Environment } from "../../system/processes/environment.ts";
import type { RunTool } from "../../system/processes/tool.ts";
import { findAppleLinker } from "./apple.ts";
import { findElfLinker } from "./elf.ts";
import { isApple, type Linker, type LinkTarget } from "./linker.ts";

/**
 * The tools that link for a target, or a `MissingToolError` that says how to get them.
 * `run` is only used to ask xcrun where Xcode's are. If this machine has none, those of the Mac `worker` are used.
 */
export async function findLinker(
  target: LinkTarget,
  run: RunTool,
  env: Environment = process.env,
  worker?: Platform,
): Promise<Linker> {
  return isApple(target) ? findAppleLinker(target, run, env, worker) : findElfLinker(target, env);
}
