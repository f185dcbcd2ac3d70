import { isBuiltIn, type LoadedPlugin, type Plugin } from "../../core/plugin.ts";
import { digestData } from "../../system/digest.ts";
import { digestGraph, lateImports, type ModuleNode, reachable } from "../loader/graph.ts";
import { isOwnModule, type UserModules } from "../modules.ts";

/** A plugin, and how it came to be. */
export interface Instance {
  readonly plugin: Plugin;
  readonly options: unknown;
  readonly optional: boolean;
  /** The module that was listed, or else the config that holds the plugin. */
  readonly file: string | undefined;
}

interface Snapshot {
  readonly values?: string;
  readonly modules: readonly ModuleNode[];
  readonly doubt?: string;
}

/**
 * Gives each plugin an identity: the modules that ran for it, and the values that it holds. Call it once all are
 * made, since making one may change what another holds, and before any is applied.
 */
export async function identify(
  instances: readonly Instance[],
  modules: UserModules,
): Promise<LoadedPlugin[]> {
  const loaded: LoadedPlugin[] = [];
  for (const instance of instances) {
    const { plugin, optional } = instance;
    // dart-build's own plugins are covered by the digest of its code, and put their options in their keys.
    if (isBuiltIn(plugin)) loaded.push({ plugin, optional, identity: () => "built-in" });
    else loaded.push({ ...track(plugin, await takeSnapshot(instance, modules), modules), optional });
  }
  return loaded;
}

async function takeSnapshot({ plugin, options, file }: Instance, modules: UserModules): Promise<Snapshot> {
  const [{ CapturedValues, Unknowable }, { Inspector }] = await Promise.all([
    import("./captured.ts"),
    import("./inspector.ts"),
  ]);
  const listed = [file].flatMap((path) => (path && modules.get(path)) || []);
  let inspector: InstanceType<typeof Inspector> | undefined;
  try {
    inspector = new Inspector();
    const captured = new CapturedValues(inspector, modules);
    return {
      values: captured.digest(plugin, options, listed.length === 0),
      modules: [...listed, ...captured.modules],
    };
  } catch (error) {
    const { message } = error as Error;
    return {
      modules: listed,
      doubt: error instanceof Unknowable ? message : `could not be inspected: ${message}`,
    };
  } finally {
    inspector?.close();
  }
}

/** The values are as they were at first. The code grows with each module that a hook imports. */
function track(plugin: Plugin, snapshot: Snapshot, modules: UserModules): LoadedPlugin {
  const examine = () => {
    const unclear = [...reachable(snapshot.modules)].find(({ doubt }) => doubt);
    const doubt = unclear ? `has unknown code: ${unclear.doubt}` : snapshot.doubt;
    return {
      revision: modules.revision,
      doubt: doubt && `plugin "${plugin.name}" ${doubt}`,
      identity: doubt ? undefined : digestData([snapshot.values, digestGraph(snapshot.modules)]),
      late: new Map([...lateImports(snapshot.modules)].filter(([path]) => !isOwnModule(path))),
    };
  };
  let latest: ReturnType<typeof examine> | undefined;
  const current = (): ReturnType<typeof examine> => {
    if (latest?.revision !== modules.revision) latest = examine();
    return latest;
  };
  return {
    plugin,
    identity: () => current().identity,
    doubt: () => current().doubt,
    uncacheableReason: () => current().doubt,
    lateImports: () => current().late,
  };
}
