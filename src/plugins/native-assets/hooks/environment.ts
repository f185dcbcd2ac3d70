import type { Environment } from "../../../system/processes/environment.ts";

/** What Dart's and Flutter's tools let a hook see, so that it behaves the same here. */
const PASSED = new RegExp(
  `^(${[
    "PATH|PATHEXT|HOME|USERPROFILE|TMPDIR|TMP|TEMP",
    "SYSTEMROOT|SYSTEMDRIVE|WINDIR|PROGRAMDATA|APPDATA|LOCALAPPDATA|PROCESSOR_ARCHITECTURE",
    "GOPATH|LIBCLANG_PATH|ANDROID_HOME|ANDROID_NDK(_HOME|_ROOT|_LATEST_HOME)?",
    "(HTTP|HTTPS|NO)_PROXY",
    "(NIX|CCACHE|CARGO|RUSTUP|CONAN|DOTNET|NUGET)_.*",
  ].join("|")})$`,
  "i",
);

/** Many systems give each shell or job another, and nothing that lasts is kept there. */
const TEMPORARY_FOLDER = /^(TMPDIR|TMP|TEMP)$/i;

/** A hook's environment. A tool inherits every variable that is not named, so the others are set to undefined. */
export function environmentFor(env: Environment): Environment {
  const names = Object.keys({ ...process.env, ...env });
  return Object.fromEntries(names.map((name) => [name, PASSED.test(name) ? env[name] : undefined]));
}

/** The part of it that a hook's result depends on. */
export function environmentKey(env: Environment): Environment {
  return Object.fromEntries(
    Object.entries(environmentFor(env)).filter(
      ([name, value]) => value !== undefined && !TEMPORARY_FOLDER.test(name),
    ),
  );
}
