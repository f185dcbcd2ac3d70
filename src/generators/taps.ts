import type { Build } from "../core/build.ts";
import { type Hooks, Stage } from "../core/hooks.ts";
import { entriesOf } from "../dart/project/tree.ts";
import { Globs } from "../system/files/globs.ts";
import type { Generator } from "./generator.ts";
import { Session } from "./session.ts";
import type { Matches } from "./update.ts";

export interface Listed {
  readonly generator: Generator;
  /** The user's globs, each of which should match a file. */
  readonly mustMatch?: Matches | undefined;
}

/** Every plugin lists its generators, then each runs its own, and the lock on their files lasts until the output is staged. */
export function tapGeneration(
  hooks: Hooks,
  name: string,
  list: (build: Build) => Listed[] | Promise<Listed[]>,
  { last = false } = {},
): void {
  let listed: Listed[] = [];
  let session: Session | undefined;
  const close = (): void => session?.close();

  hooks.run.tapPromise({ name, stage: Stage.prepare - 2 }, async (build) => {
    session = Session.of(build);
    if (!session.isDone) {
      listed = await list(build);
      session.add(listed.map(({ generator }) => generator));
    }
    build.hasSecretSources ||= listed.some(({ generator }) => mayGetSecrets(generator));
  });
  hooks.run.tapPromise({ name, stage: Stage.prepare + Number(last) }, async (build) => {
    if (!session || session.isDone) return;
    for (const { generator, mustMatch } of listed) {
      const { updateOutputs } = await import("./update.ts");
      const matches = await updateOutputs(build, session, generator);
      if (matches && mustMatch) reportUnmatched(build, generator, mustMatch, matches);
    }
  });
  hooks.run.tap({ name, stage: Stage.prepare + 2 }, () => session?.finishGenerating());

  // From here on nothing reads a generated file, and the pass may wait for another that needs the lock.
  hooks.compileKernel.tap({ name, stage: Stage.judge }, (_, build) => {
    if (build.takenOver || build.reloading) close();
  });
  hooks.verify.tap({ name, stage: Stage.prepare }, close);
}

/** From its variables, or from a `.env` file as envied does. */
function mayGetSecrets({ passEnv, env, cwd }: Generator): boolean {
  const hasDotenv = entriesOf(cwd).some(({ name }) => /^\.env|\.env$/.test(name));
  return hasDotenv || passEnv.length + Object.keys(env).length > 0;
}

/** A slip in `inputs` gives stale hits, and one in `outputs` a hit that restores too little. */
function reportUnmatched(build: Build, generator: Generator, globs: Matches, matches: Matches): void {
  for (const key of ["inputs", "outputs"] as const) {
    for (const text of globs[key].filter((glob) => !glob.startsWith("!"))) {
      const glob = new Globs(generator.cwd, [text]);
      if (matches[key].some((path) => glob.has(path))) continue;
      build.report({
        code: "generator-glob-unmatched",
        severity: "warning",
        message: `"${text}" in the ${key} of "${generator.name}" matches no ${key === "inputs" ? "input" : "file"}.`,
        hint: `Globs count from ${generator.cwd}. To allow this, set "optional": true.`,
      });
    }
  }
}
