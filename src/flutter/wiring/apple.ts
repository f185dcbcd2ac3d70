import { readdirSync } from "node:fs";
import { join } from "node:path";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { readText } from "../../system/files/text.ts";
import { editScripts, projectFileIn, scriptsByTarget } from "../xcode/project.ts";
import { type Calls, callsOfPhase } from "../xcode/script-files.ts";
import { flutterCalls } from "../xcode/scripts.ts";
import { cannotWire, type Platform, projectFolders, type Role, templateOf, wayUp } from "./platform.ts";

/** The wrapper of version 0.1, which had no helper. */
const OLD_WRAPPER = /env PATH="[^"]*" dart-build xcode -- /g;

export function applePlatform(name: "ios" | "macos"): Platform {
  const wrapperFor = (file: string): string =>
    `/bin/sh "$SRCROOT/${wayUp(join(file, "../.."), name)}dart-build.sh" dart-build xcode -- `;
  return {
    name,
    helpers: () => ({ [`${name}/dart-build.sh`]: templateOf("dart-build.sh") }),

    findProjectFiles(root) {
      const [top = [], ...below] = projectFolders(join(root, name)).map(projectFilesIn);
      const files = [top, ...below].flat();
      const building = files.length > 1 || top.length === 0 ? files.filter(buildsFlutter) : files;
      return building.length > 0 ? building : top.slice(0, 1);
    },

    role: roleOf,

    wire(text, file) {
      if (roleOf(text, file).replacesStep) return text;
      const wired = editScripts(text, file, (script) =>
        wrapCalls(script.replace(OLD_WRAPPER, ""), wrapperFor(file)),
      );
      const calls = callsByTarget(wired, file).flatMap(({ flutter }) => flutter);
      if (calls.length === 0) throw cannotWire(name);
      if (roleOf(wired, file).compiles && calls.every(({ isWrapped }) => isWrapped)) return wired;
      throw cannotWire(name, "one of its targets does not call Flutter's steps in the usual way");
    },

    unwire: (text, file) =>
      editScripts(text, file, (script) => script.replaceAll(wrapperFor(file), "").replace(OLD_WRAPPER, "")),
  };
}

function projectFilesIn(folder: string): string[] {
  const projects = readdirSync(folder).filter((each) => each.endsWith(".xcodeproj"));
  return projects.sort().flatMap((project) => projectFileIn(join(folder, project)) ?? []);
}

function callsByTarget(text: string, file: string): Calls[] {
  return scriptsByTarget(text, file).map((scripts) => {
    const phases = scripts.map((script) => callsOfPhase(script, join(file, "../..")));
    return { flutter: phases.flatMap(({ flutter }) => flutter), own: phases.flatMap(({ own }) => own) };
  });
}

function buildsFlutter(file: string): boolean {
  const text = readText(file);
  if (/xcode_backend|macos_assemble|dart-build/.test(text)) return true;
  try {
    return callsByTarget(text, file).some(({ flutter, own }) => flutter.length + own.length > 0);
  } catch (error) {
    // A project that Xcode cannot open builds nothing.
    if (error instanceof BuildError) return false;
    throw error;
  }
}

function wrapCalls(script: string, wrapper: string): string {
  return flutterCalls(script)
    .filter(({ step, isWrapped, canWrap }) => step && !isWrapped && canWrap)
    .reduceRight((rest, { index }) => rest.slice(0, index) + wrapper + rest.slice(index), script);
}

function roleOf(text: string, file: string): Role {
  const targets = callsByTarget(text, file).map(({ flutter: calls, own }) => {
    return {
      // A call whose step is not known may be the one that builds.
      builds: calls.filter(({ step }) => step !== "embed"),
      // A wrapper finds out the step as it runs.
      embeds: calls.filter(({ step, isWrapped }) => step === "embed" || (!step && isWrapped)),
      isReplaced: own.some(({ flags, wraps }) => !wraps && !flags.includes("--compress-only")),
      alwaysCompresses: own.some(({ flags }) => flags.includes("--compress")),
    };
  });
  const areWrapped = (calls: Calls["flutter"]): boolean => calls.every(({ isWrapped }) => isWrapped);
  const building = targets.filter(({ builds, isReplaced }) => builds.length > 0 || isReplaced);
  const embedding = targets.filter(({ embeds }) => embeds.length > 0);
  // On macOS, one target builds for the others. Without such a target, one that only embeds builds in a script of its own.
  const shared = building.filter((target) => !embedding.includes(target));
  const isHidden = shared.length === 0 && embedding.some((target) => !building.includes(target));
  const compiles = building.length > 0 && !isHidden && building.every(({ builds }) => areWrapped(builds));
  const replacesStep = compiles && building.every(({ builds }) => builds.length === 0);

  const apps = embedding.length > 0 ? embedding : targets;
  const always = shared.some((each) => each.isReplaced && each.alwaysCompresses);
  const isAlways = always || (apps.length > 0 && apps.every(({ alwaysCompresses }) => alwaysCompresses));
  const canCompress =
    replacesStep || (embedding.length > 0 && embedding.every(({ embeds }) => areWrapped(embeds)));
  return {
    compiles,
    replacesStep,
    compresses: isAlways ? "always" : canCompress ? "as configured" : "never",
  };
}
