import { delimiter } from "node:path";
import which from "which";

export type Environment = Readonly<Record<string, string | undefined>>;

/** The variables that say where a machine keeps its programs and how it reaches the network. None shapes a result. */
const MACHINE_VARIABLE = new RegExp(
  `^(${[
    "PATH|HOME|USER|LOGNAME|TMPDIR|TMP|TEMP|XDG_(CACHE|CONFIG|DATA)_HOME|(LD|DYLD)_LIBRARY_PATH|NIX_LD(_LIBRARY_PATH)?",
    "PATHEXT|COMSPEC|USERPROFILE|USERNAME|SYSTEMROOT|SYSTEMDRIVE|WINDIR|(LOCAL)?APPDATA|PROGRAM(DATA|FILES.*)|PROCESSOR_ARCHITECTURE",
    "DEVELOPER_DIR|TOOLCHAINS|JAVA_HOME|VIRTUAL_ENV|VOLTA_HOME|(ASDF|MISE)_DATA_DIR|PYENV_ROOT",
    "PUB_CACHE|PUB_HOSTED_URL|FLUTTER_ROOT|FLUTTER_STORAGE_BASE_URL|BOT|(DASH_|FLUTTER)_SUPPRESS_ANALYTICS",
    "(HTTP|HTTPS|NO)_PROXY|SSL_CERT_(FILE|DIR)",
  ].join("|")})$`,
  "i",
);

/** The part of `env` that any program may need in order to start. */
export function machineVariables(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => MACHINE_VARIABLE.test(name)));
}

/** The variables with these names. */
export function pickVariables(env: Environment, names: readonly string[]): Environment {
  return Object.fromEntries(names.map((name) => [name, variable(env, name)]));
}

/** The variables of all layers, where a later layer wins. Like `process.env`, the result ignores case on Windows. */
export function mergeVariables(...layers: readonly (Environment | undefined)[]): NodeJS.ProcessEnv {
  // Two layers are often both `process.env`, which is slow to copy.
  if (process.platform !== "win32")
    return Object.assign({}, ...layers.filter((layer, index) => layer !== layers[index + 1]));
  const entries = layers.flatMap((layer) => Object.entries(layer ?? {}));
  const byName = new Map(entries.map((entry) => [entry[0].toUpperCase(), entry]));
  const spelling = (name: string | symbol): string | symbol =>
    byName.get(String(name).toUpperCase())?.[0] ?? name;
  return new Proxy(Object.fromEntries(byName.values()), {
    get: (merged, name) => Reflect.get(merged, spelling(name)),
    has: (merged, name) => Reflect.has(merged, spelling(name)),
  });
}

/** Windows ignores the case of a name, but a copy of `process.env` does not. */
export function variable(env: Environment, name: string): string | undefined {
  if (name in env || process.platform !== "win32") return env[name];
  return Object.entries(env).find(([other]) => other.toUpperCase() === name.toUpperCase())?.[1];
}

export function findOnPath(name: string, env: Environment): string | undefined {
  return findInFolders([variable(env, "PATH") ?? ""], name);
}

export function findInFolders(folders: readonly string[], name: string): string | undefined {
  const path = folders.join(delimiter);
  return (path && which.sync(name, { path, nothrow: true })) || undefined;
}
