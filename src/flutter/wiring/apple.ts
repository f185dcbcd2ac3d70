import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { ancestors, isFile, posixRelative } from "../../system/files/paths.ts";
import { editScripts, scriptsByTarget } from "../xcode/project.ts";
import { FLUTTER_CALL, stepOf } from "../xcode/steps.ts";
import type { Platform } from "./platform.ts";

const WRAPPER = /env PATH="[^"]*" dart-build xcode -- /g;
const OWN_STEP = /dart-build"? +xcode\b(.*)/g;
/** The end of what stands before a call that dart-build wraps. */
const WRAPPED = /dart-build"? +xcode\b.* -- +$/;

/** Where a command may start. After anything else, such as `source` or `sh -x`, a wrapper would break the script. */
const BEFORE_COMMAND = /(^|[;&|({]|\b(then|else|do|exec)\s)\s*(\w+=\S*\s+)*$/;

export function applePlatform(name: "ios" | "macos"): Platform {
  return {
    name,

    findProjectFile(root) {
      const names = existsSync(join(root, name)) ? readdirSync(join(root, name)).sort() : [];
      return ["Runner.xcodeproj", ...names.filter((each) => each.endsWith(".xcodeproj"))]
        .map((project) => `${name}/${project}/project.pbxproj`)
        .find((file) => isFile(join(root, file)));
    },

    role(text) {
      const scripts = scriptsByTarget(text).flat().join("\n");
      const flags = ownFlags(scripts);
      const replaced = flags.some(replacesStep);
      const isWrapped = (step: string): boolean => {
        const calls = [...scripts.matchAll(FLUTTER_CALL)].filter(([call]) => stepOf(call) === step);
        return calls.length > 0 && calls.every(({ index }) => WRAPPED.test(scripts.slice(0, index)));
      };
      const always = flags.some((rest) => / --compress/.test(rest.split(" -- ")[0] as string));
      return {
        compiles: replaced || isWrapped("build"),
        compresses: always ? "always" : replaced || isWrapped("embed") ? "as configured" : "never",
      };
    },

    wire(text, _, root) {
      // A project in which dart-build has taken the place of Flutter's step needs nothing more.
      if (ownFlags(scriptsByTarget(text).flat().join("\n")).some(replacesStep)) return text;
      // Xcode reads no shell profile, so the usual places of Node.js are named too.
      const bin = posixRelative(join(root, name), join(installationFolder(root), "node_modules/.bin"));
      const wrapper = `env PATH="$SRCROOT/${bin}:$PATH:/opt/homebrew/bin:/usr/local/bin" dart-build xcode -- `;
      const wired = editScripts(text, (line) =>
        line.replace(FLUTTER_CALL, (call, index: number) => {
          const before = line.slice(0, index);
          return stepOf(call) && !/^\s*#/.test(line) && BEFORE_COMMAND.test(before) ? wrapper + call : call;
        }),
      );
      return this.role(wired, root).compiles ? wired : undefined;
    },

    unwire: (text) => editScripts(text, (line) => line.replace(WRAPPER, "")),
  };
}

/** What follows each `dart-build xcode` on its line. */
function ownFlags(scripts: string): string[] {
  return [...scripts.matchAll(OWN_STEP)].map(([, rest = ""]) => rest);
}

function replacesStep(flags: string): boolean {
  return !/ --compress-only| -- /.test(flags);
}

/** The folder whose `node_modules` has dart-build. One above the repository is this machine's, and does not count. */
function installationFolder(root: string): string {
  const folders = [...ancestors(root)];
  const shared = folders.slice(0, folders.findIndex((folder) => existsSync(join(folder, ".git"))) + 1);
  return shared.find((folder) => isFile(join(folder, "node_modules/dart-build/package.json"))) ?? root;
}
