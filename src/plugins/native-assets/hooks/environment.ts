import type { Build } from "../../../core/build.ts";
import { type Environment, machineVariables, mergeVariables } from "../../../system/processes/environment.ts";

/** What Dart's and Flutter's tools let a hook see, so that it behaves the same here. */
const VISIBLE = new RegExp(
  `^(${[
    "PATH|PATHEXT|HOME|USERPROFILE|TMPDIR|TMP|TEMP",
    "SYSTEMROOT|SYSTEMDRIVE|WINDIR|PROGRAMDATA|APPDATA|LOCALAPPDATA|PROCESSOR_ARCHITECTURE",
    "GOPATH|LIBCLANG_PATH|ANDROID_HOME|ANDROID_NDK(_HOME|_ROOT|_LATEST_HOME)?",
    "(HTTP|HTTPS|NO)_PROXY",
    "(NIX|CCACHE|CARGO|RUSTUP|CONAN|DOTNET|NUGET)_.*",
  ].join("|")})$`,
  "i",
);

/**
 * Every step gets these without asking. The temporary folder differs from job to job and holds nothing that lasts.
 * `PATH` often names the checkout, so it joins the key as a portable input instead.
 */
const NOT_KEYED_BY_VALUE = /^(PATH|TMPDIR|TMP|TEMP)$/i;

/** The `passEnv` of a hook's step. */
export function passedVariables(build: Build): string[] {
  return Object.keys(inherited(build)).filter((name) => VISIBLE.test(name) && !NOT_KEYED_BY_VALUE.test(name));
}

/** Unsets the variables that every step gets, but that Dart's tools hide from a hook. */
export function hiddenVariables(build: Build): Environment {
  const names = Object.keys(machineVariables(inherited(build))).filter((name) => !VISIBLE.test(name));
  return Object.fromEntries(names.map((name) => [name, undefined]));
}

function inherited({ options }: Build): Environment {
  return mergeVariables(process.env, options.env);
}
