import { readdirSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { type Environment, findInFolders, findOnPath, variable } from "../../system/processes/environment.ts";

/** One of LLVM's programs. Debian keeps some only beside the real clang, or under a name such as `clang-18`. */
export function findLlvm(name: string, env: Environment): string | undefined {
  const onPath = findOnPath(name, env);
  if (onPath) return onPath;
  const clang = findOnPath("clang", env) ?? findVersioned("clang", env);
  return (clang && findInFolders([dirname(realpathSync(clang))], name)) ?? findVersioned(name, env);
}

/** One of LLVM's programs in the NDK that the environment names, or else in the Android SDK's newest. */
export function findInNdk(name: string, env: Environment): string | undefined {
  const home = env.HOME ?? homedir();
  const sdks = [
    env.ANDROID_HOME,
    env.ANDROID_SDK_ROOT,
    join(home, "Library/Android/sdk"),
    join(home, "Android/Sdk"),
    env.LOCALAPPDATA && join(env.LOCALAPPDATA, "Android/Sdk"),
  ];
  const ndks = [
    env.ANDROID_NDK_HOME,
    env.ANDROID_NDK_ROOT,
    ...sdks.flatMap((sdk) => (sdk ? newestFirst(join(sdk, "ndk")) : [])),
  ];
  const hosts = ndks.flatMap((ndk) => (ndk ? newestFirst(join(ndk, "toolchains/llvm/prebuilt")) : []));
  return findInFolders(
    hosts.map((host) => join(host, "bin")),
    name,
  );
}

function findVersioned(name: string, env: Environment): string | undefined {
  const folders = (variable(env, "PATH") ?? "").split(delimiter);
  const matches = (path: string, folder: string): boolean =>
    path.startsWith(join(folder, `${name}-`)) && /^\d+$/.test(path.slice(join(folder, `${name}-`).length));
  return folders.flatMap((folder) => newestFirst(folder).filter((path) => matches(path, folder)))[0];
}

function newestFirst(folder: string): string[] {
  const { compare } = new Intl.Collator("en", { numeric: true });
  try {
    return readdirSync(folder)
      .sort((a, b) => compare(b, a))
      .map((name) => join(folder, name));
  } catch {
    return [];
  }
}
