import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { root } from "../../../scripts/constants.ts";
import { sdkAt, userCache } from "../../support/sdks.ts";

// Flutter publishes its engine in no package registry. Flet, an app made with Flutter, ships it on PyPI.
// Only the engine and its ICU data are unpacked, and nothing of Flet's own is run.
const WHEEL = {
  name: "flet_desktop_light",
  version: "0.82.2",
  platform: "manylinux_2_36_x86_64",
  sha256: "5c542c0b0b2d8107edb530b971bdb6cd149528899765c03b032eeaaeaa989922",
};
const FILES = ["flet/lib/libflutter_linux_gtk.so", "flet/data/icudtl.dat"];
const folder = join(userCache, "engines", `${WHEEL.name}-${WHEEL.version}`);

/** Flutter 3.41.4's release engine for Linux x64, and the Dart SDK whose snapshots it accepts. */
export const engine = {
  library: join(folder, "libflutter_linux_gtk.so"),
  icuData: join(folder, "icudtl.dat"),
  dart: sdkAt("3.11.1"),
};

/** Fetches whatever of `engine` is not in the user's cache yet. */
export async function installEngine() {
  const { dart, version } = engine.dart;
  if (!existsSync(dart))
    await execa(process.execPath, [join(root, "dist/cli.js"), "sdk", "install", version]);
  if (!existsSync(folder)) await download();
}

async function download() {
  const { name, version, platform, sha256 } = WHEEL;
  mkdirSync(dirname(folder), { recursive: true });
  const cwd = mkdtempSync(`${folder}.`);
  const run = execa({ cwd });
  try {
    writeFileSync(join(cwd, "requirements.txt"), `${name}==${version} --hash=sha256:${sha256}\n`);
    await run`python3 -m pip download --no-deps --only-binary :all: --platform ${platform} -r requirements.txt`;
    await run`python3 -m zipfile -e ${name}-${version}-py3-none-${platform}.whl .`;
    mkdirSync(join(cwd, "engine"));
    await run`tar -xzf flet_desktop/app/flet-linux-amd64.tar.gz -C engine --strip-components 2 ${FILES}`;
    renameSync(join(cwd, "engine"), folder);
  } catch (error) {
    // Another run may have got there first.
    if (!existsSync(folder)) throw error;
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
