import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { findUp, isFile, posixRelative } from "../../project/paths.ts";
import { editScripts, scriptsByTarget } from "../xcode/project.ts";
import { FLUTTER_CALL, stepOf } from "../xcode/steps.ts";
import type { Platform } from "./platform.ts";

const WRAPPER = /env PATH="[^"]*" dart-build xcode -- /g;
const OWN_STEP = /dart-build"? +xcode\b(?! +-- )(.*)/g;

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
      const flags = [...scripts.matchAll(OWN_STEP)].map(([, rest = ""]) => rest);
      const replaced = flags.some((rest) => !rest.includes("--compress-only"));
      const isWrapped = (step: string): boolean => {
        const calls = [...scripts.matchAll(FLUTTER_CALL)].filter(([call]) => stepOf(call) === step);
        return calls.length > 0 && calls.every(({ index }) => scripts.slice(0, index).endsWith(" xcode -- "));
      };
      const always = flags.some((rest) => rest.includes("--compress"));
      return {
        compiles: replaced || isWrapped("build"),
        compresses: always ? "always" : replaced || isWrapped("embed") ? "as configured" : "never",
      };
    },

    wire(text, _, root) {
      // Xcode reads no shell profile, so the usual places of Node.js are named too.
      const installed = findUp("node_modules/dart-build/package.json", root) ?? root;
      const bin = posixRelative(join(root, name), join(installed, "node_modules/.bin"));
      const wrapper = `env PATH="$SRCROOT/${bin}:$PATH:/opt/homebrew/bin:/usr/local/bin" dart-build xcode -- `;
      const wired = editScripts(text, (line) =>
        /^\s*#/.test(line)
          ? line
          : line.replace(WRAPPER, "").replace(FLUTTER_CALL, (call) => (stepOf(call) ? wrapper + call : call)),
      );
      return this.role(wired, root).compiles ? wired : undefined;
    },

    unwire: (text) => editScripts(text, (line) => line.replace(WRAPPER, "")),
  };
}
