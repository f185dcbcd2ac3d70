import { digestData } from "../system/digest.ts";
import { Globs } from "../system/files/globs.ts";
import { pickVariables } from "../system/processes/environment.ts";
import { digestsOf, type Files } from "./files.ts";
import type { Job } from "./job.ts";

/** For a run that has not ended. It equals no digest. */
export const UNKNOWN_CIRCUMSTANCES = "unknown";

/**
 * A digest of what shapes a result, and an incremental generator does not check: its variables, the files that it reads
 * unawares, and whether someone else has run it since, with variables of their own. Undefined if there is no such thing.
 */
export function circumstancesOf({ build, generator }: Job, inputs: Files): string | undefined {
  const { cwd, env, passEnv, unnoticed = [], tool } = generator;
  if (!tool && Object.keys(env).length + passEnv.length + unnoticed.length === 0) return undefined;
  const globs = new Globs(cwd, unnoticed, { dot: true });
  return digestData([
    env,
    pickVariables({ ...process.env, ...build.options.env }, passEnv),
    digestsOf(new Map([...inputs].filter(([path]) => globs.has(path)))),
    tool?.recordStatus() ?? "",
  ]);
}
