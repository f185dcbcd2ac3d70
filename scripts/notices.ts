import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Metafile } from "esbuild";
import { root } from "./constants.ts";

/** The bundle holds other people's code, so it carries their licences and notices. `copied` lists files that it ships whole. */
export function notices(metafiles: readonly Metafile[], copied: readonly string[]): string {
  const inputs = [...metafiles.flatMap(({ inputs }) => Object.keys(inputs)), ...copied];
  const folders = new Set(inputs.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  const texts = [...folders].sort().map((folder) => {
    const dir = resolve(root, folder);
    const { name, version, license } = JSON.parse(readFileSync(join(dir, "package.json"), "utf8"));
    const files = readdirSync(dir).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
    if (files.length === 0) throw new Error(`${name} is bundled, and has no licence file to ship.`);
    return [
      `${name} ${version} (${license})`,
      ...files.map((file) => readFileSync(join(dir, file), "utf8")),
    ].join("\n\n");
  });
  return texts.join(`\n${"-".repeat(80)}\n\n`);
}
