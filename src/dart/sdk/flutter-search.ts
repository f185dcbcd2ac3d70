import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { MissingToolError } from "../../system/diagnostics/diagnostic.ts";
import { type JsonObject, readJsonObject } from "../../system/files/json.ts";
import { findOnPath } from "../../system/processes/environment.ts";

export interface FlutterSearch {
  /** The path given by a flag, FLUTTER_ROOT or the config. Nothing else is tried when there is one. */
  readonly explicit?: string | undefined;
  readonly projectRoot: string;
  readonly env: Readonly<Record<string, string | undefined>>;
}

export interface FlutterLocation {
  readonly root: string;
  readonly foundThrough: string;
}

/** What the user named comes first, then what the project pins, then what the machine has. */
export function locateFlutter({ explicit, projectRoot, env }: FlutterSearch): FlutterLocation {
  if (explicit) return named(resolve(projectRoot, explicit));

  const home = env.HOME ?? env.USERPROFILE ?? homedir();
  const folders = ancestors(projectRoot);
  for (const folder of folders) {
    const pinned = pinnedByFvm(folder, home, env) ?? pinnedByPuro(folder, home, env);
    if (pinned) return pinned;
  }

  // The command may be a version manager's shim, which leads to no SDK. Pub recorded the one that it ran.
  const command = flutterCommand(env);
  const found =
    onPath(env) ??
    at(folders.map(usedByPub).find(Boolean), ".dart_tool/package_config.json") ??
    at(command ? join(home, "snap", "flutter", "common", "flutter") : undefined, "the Flutter snap");
  if (found) return found;

  throw new MissingToolError({
    code: "flutter-sdk-not-found",
    message: command
      ? `This project needs a Flutter SDK, and ${command} on PATH is not inside one.`
      : "This project needs a Flutter SDK, and none was found.",
    hint: "Install Flutter and put its bin folder on PATH, or name it with --flutter-sdk or FLUTTER_ROOT.",
  });
}

function named(path: string): FlutterLocation {
  const found = at(path, "--flutter-sdk, FLUTTER_ROOT or the config");
  if (found) return found;
  const enclosing = existsSync(path) ? ancestors(realpathSync(path)).find(isSdk) : undefined;
  throw new MissingToolError({
    code: "flutter-sdk-not-found",
    message: existsSync(path) ? `${path} is not a Flutter SDK.` : `There is no Flutter SDK at ${path}.`,
    hint: enclosing
      ? `Did you mean ${enclosing}?`
      : "Point --flutter-sdk, FLUTTER_ROOT or the config at the folder that holds bin/flutter.",
  });
}

function pinnedByFvm(folder: string, home: string, env: FlutterSearch["env"]): FlutterLocation | undefined {
  const link = at(join(folder, ".fvm", "flutter_sdk"), ".fvm/flutter_sdk");
  const pin =
    readPin(join(folder, ".fvmrc"), "flutter") ??
    readPin(join(folder, ".fvm", "fvm_config.json"), "flutterSdkVersion");
  if (!pin) return link;

  // The link is not committed, so after a pull it can still lead to the version that was pinned before.
  if (link && basename(link.root) === basename(pin.name)) return link;
  const { cachePath } = pin.settings;
  const caches = [
    typeof cachePath === "string" && cachePath,
    env.FVM_CACHE_PATH,
    env.FVM_HOME,
    join(home, "fvm"),
  ];
  for (const cache of [".fvm", ...caches]) {
    const found = cache && at(resolve(folder, cache, "versions", pin.name), basename(pin.file));
    if (found) return found;
  }
  // CI often installs the pinned version without FVM.
  const equal = [link, onPath(env)].find((found) => found && meets(found.root, pin.name));
  if (equal) return equal;
  throw notInstalled(pin, 'Run "fvm install" in the project');
}

/** FVM pins a version, perhaps as `3.44.0@beta`, or a channel, or a commit. */
function meets(root: string, pinned: string): boolean {
  const release = readJsonObject(join(root, "bin", "cache", "flutter.version.json")) ?? {};
  const [name = "", channel = release.channel] = pinned.replace(/^v(?=\d)/, "").split("@");
  const isCommit = /^[0-9a-f]{7,40}$/.test(name) && String(release.frameworkRevision).startsWith(name);
  return channel === release.channel && (isCommit || name === release.frameworkVersion || name === channel);
}

function pinnedByPuro(folder: string, home: string, env: FlutterSearch["env"]): FlutterLocation | undefined {
  const pin = readPin(join(folder, ".puro.json"), "env");
  if (!pin) return undefined;
  const found = at(join(env.PURO_ROOT ?? join(home, ".puro"), "envs", pin.name, "flutter"), ".puro.json");
  if (found) return found;
  throw notInstalled(pin, 'Create it with "puro create"');
}

interface Pin {
  readonly file: string;
  readonly name: string;
  readonly settings: JsonObject;
}

function readPin(file: string, key: string): Pin | undefined {
  if (!existsSync(file)) return undefined;
  const settings = readJsonObject(file);
  if (!settings) {
    throw new MissingToolError({
      code: "flutter-pin-unreadable",
      message: `${basename(file)} is not a JSON object, so the Flutter version that it pins is unknown.`,
      hint: `Write it as {"${key}": "<version>"}, or name an SDK with --flutter-sdk.`,
      location: { file },
    });
  }
  const name = settings[key];
  return typeof name === "string" ? { file, name, settings } : undefined;
}

/** Building with some other version than the pinned one would be a wrong build. */
function notInstalled(pin: Pin, remedy: string): MissingToolError {
  return new MissingToolError({
    code: "flutter-pin-not-installed",
    message: `The project pins Flutter "${pin.name}", which is not installed.`,
    hint: `${remedy}, or name an SDK with --flutter-sdk.`,
    location: { file: pin.file },
  });
}

function usedByPub(folder: string): string | undefined {
  const url = readJsonObject(join(folder, ".dart_tool", "package_config.json"))?.flutterRoot;
  try {
    return typeof url === "string" ? fileURLToPath(url) : undefined;
  } catch {
    // Written on another operating system.
    return undefined;
  }
}

function flutterCommand(env: FlutterSearch["env"]): string | undefined {
  return findOnPath("flutter", env);
}

function onPath(env: FlutterSearch["env"]): FlutterLocation | undefined {
  const command = flutterCommand(env);
  return at(command && dirname(dirname(realpathSync(command))), "PATH");
}

function at(path: string | undefined, foundThrough: string): FlutterLocation | undefined {
  return path !== undefined && isSdk(path) ? { root: realpathSync(path), foundThrough } : undefined;
}

function isSdk(path: string): boolean {
  return existsSync(join(path, "bin", "flutter")) && existsSync(join(path, "packages", "flutter"));
}

function ancestors(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [folder, ...ancestors(parent)];
}
