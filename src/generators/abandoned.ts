import { join } from "node:path";
import type { Build } from "../core/build.ts";
import { findOnPath } from "../system/processes/environment.ts";
import { GeneratorFiles } from "./files.ts";
import { backUp, changeFiles } from "./job.ts";
import { type Abandoned, Ledger } from "./ledger.ts";
import { type Session, type Workspace, waitVisibly } from "./session.ts";

/** Deletes the files of the generators that the config no longer lists, since a fresh checkout would not have them. */
export async function removeAbandoned(build: Build, session: Session): Promise<void> {
  const root = build.project.workspaceRoot;
  // A build with no generators takes the lock only if it has something to remove.
  if (session.isInsideGenerator || new Ledger(root).abandoned(session.listing).length === 0) return;
  const workspace = await session.workspaceAt(root);
  for (const abandoned of workspace.ledger.abandoned(session.listing)) {
    await removeFiles(build, workspace, abandoned);
    workspace.ledger.close(abandoned);
    workspace.ledger.save();
  }
}

async function removeFiles(build: Build, workspace: Workspace, abandoned: Abandoned): Promise<void> {
  const { account, cwd, entries } = abandoned;
  const generator = { name: account.name, cwd, inputs: [], outputs: [] };
  const files = new GeneratorFiles(build, generator, []);
  const paths = entries.map(({ path }) => path);
  const committed = files.read(paths).size > 0 ? await trackedByGit(build, cwd) : new Set();
  await waitVisibly(build, async (signal) => {
    for (const path of paths) await workspace.lock.waitForReaders(join(cwd, path), signal);
  });
  const { owned } = files.classify(files.read(paths.filter((path) => !committed.has(path))), account);
  if (owned.size === 0) return;

  const job = { ...workspace, build, generator, files };
  const notices = [...owned.values()].flatMap((entry) => backUp(job, entry).notice ?? []);
  changeFiles(job, owned, { remove: [...owned.keys()] });
  build.report({
    code: "generator-removed",
    severity: "info",
    message: `The config no longer lists "${account.name}", so the files that it generated were removed.`,
    hint: `There are copies in ${workspace.backups.dir}`,
  });
  for (const notice of notices) build.report(notice);
}

/** All of the repository that holds `cwd`, by their paths from there. Empty if there is no repository. */
async function trackedByGit(build: Build, cwd: string): Promise<Set<string>> {
  const command = findOnPath("git", build.options.env);
  if (!command) return new Set();
  const { stdout } = await build.step({
    name: "list committed files",
    quiet: true,
    cache: false,
    run: (step) =>
      step.exec({ tool: "git", command, args: ["ls-files", "-z", ":/"], cwd, allowFailure: true }),
  });
  return new Set(stdout.split("\0"));
}
