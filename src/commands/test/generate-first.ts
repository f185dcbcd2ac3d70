import { dirname, join } from "node:path";
import { findConfigFile } from "../../config/load.ts";
import { ProjectBuilder } from "../../core/builder.ts";
import { findProject } from "../../dart/project/project.ts";
import { type Pubspec, readPubspec } from "../../dart/project/pubspec.ts";
import { membersOf } from "../../dart/project/workspace.ts";
import { registry } from "../../plugins/registry.ts";
import type { WatchState } from "./package-run.ts";
import { testPass } from "./pass.ts";
import type { TestRequest } from "./request.ts";
import { fields } from "./runner-settings.ts";

/**
 * A member with a config of its own has generators that its dependents' configs know nothing of. This runs them before
 * any suite is compiled, in a pass that ends after the `run` hook. Gives the exit status.
 */
export async function generateFirst(
  tested: readonly string[],
  { options, listener }: TestRequest,
  watch: WatchState | undefined,
): Promise<number> {
  for (const root of options.config === undefined ? membersNeededBy(tested) : []) {
    if (dirname(findConfigFile(root) ?? "") !== root) continue;
    const entry = join(root, "pubspec.yaml");
    const builder = new ProjectBuilder({ ...options, project: root, mode: "debug", targets: [] }, registry);
    const pass = testPass(builder, entry, async () => undefined, watch?.track);
    const { diagnostics, failure } = await pass.finally(() => builder.close());
    options.signal?.throwIfAborted();
    for (const diagnostic of diagnostics) listener.onDiagnostic(diagnostic);
    if (failure) return failure.exitCode;
  }
  return 0;
}

/** The members that these packages depend on, each after its own dependencies. */
function membersNeededBy(tested: readonly string[]): Set<string> {
  const pubspecOf = (root: string): Pubspec => readPubspec(join(root, "pubspec.yaml"));
  const tops = new Set(tested.map((root) => findProject(root, join(root, "pubspec.yaml")).workspaceRoot));
  const members = new Map([...tops].flatMap(membersOf).map((root) => [pubspecOf(root).name, root]));
  const [seen, needed] = [new Set<string>(), new Set<string>()];
  const visit = (root: string): void => {
    if (seen.has(root)) return;
    seen.add(root);
    const { dependencies, dev_dependencies } = pubspecOf(root).document;
    const names = Object.keys({
      ...fields(dependencies),
      ...(tested.includes(root) && fields(dev_dependencies)),
    });
    for (const member of names.flatMap((name) => members.get(name) ?? [])) {
      visit(member);
      needed.add(member);
    }
  };
  tested.forEach(visit);
  return needed;
}
