import { execFileSync } from "node:child_process";
import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readDependencies } from "../../src/dart/project/dependencies.ts";
import { findFlutterSdk } from "../../src/dart/sdk/flutter-sdk.ts";
import { Disk } from "../../src/plugins/assets/disk.ts";
import { assetManifest, fontManifest } from "../../src/plugins/assets/manifests.ts";
import { encodeMessage } from "../../src/plugins/assets/message-codec.ts";
import { bundlePath } from "../../src/plugins/assets/names.ts";
import { combineLicenses, findLicenses } from "../../src/plugins/assets/notices.ts";
import { planBundle } from "../../src/plugins/assets/plan.ts";
import { tempDir } from "../support/files.ts";
import { flutterSdk } from "../support/flutter-sdk.ts";
import { sdk } from "../support/sdks.ts";
import { appWith } from "./app.ts";

const flutter = findFlutterSdk({ explicit: flutterSdk().root, projectRoot: ".", env: {} });
const LONG_NAME = "中".repeat(29);
const FRAMEWORK = ["shaders/ink_sparkle.frag", "shaders/stretch_effect.frag"];

function plan(app: string, selection = {}) {
  const warnings = [];
  const beside = (name: string) => (existsSync(join(app, "..", name)) ? join(app, "..", name) : undefined);
  const result = planBundle(
    readDependencies(app, beside),
    flutter,
    { platform: "ios", flavor: undefined, ...selection },
    new Disk(() => {}),
    (problem) => warnings.push(problem),
  );
  const own = result.files.filter(({ source }) => !source.startsWith(flutter.root));
  return {
    ...result,
    warnings,
    keys: own.map(({ key }) => key).sort(),
    sources: Object.fromEntries(own.map(({ key, source }) => [key, relative(dirname(app), source)])),
    variants: Object.fromEntries(result.assets.map(({ key, files }) => [key, files.map((file) => file.key)])),
  };
}

function failure(app: string) {
  try {
    plan(app);
  } catch (error) {
    return error.diagnostic ?? error;
  }
}

describe("what goes into the bundle", () => {
  test("a folder gives its own files and their variants, and nothing deeper", () => {
    const app = appWith({
      app: {
        flutter: { assets: ["img/", "only/v.png", "./notes/../a%20b.txt", { path: "c%20d.txt" }] },
        files: [
          "img/a.png",
          "img/3.0x/a.png",
          "img/2x/a.png",
          "img/2x/orphan.png",
          "img/dark/a.png",
          "only/2x/v.png",
          "a b.txt",
          "c%20d.txt",
        ],
      },
    });
    symlinkSync("a.png", join(app, "img/linked.png"));
    symlinkSync("nowhere", join(app, "img/broken.png"));
    const { variants } = plan(app);
    expect(variants).toEqual({
      "img/a.png": ["img/a.png", "img/2x/a.png", "img/3.0x/a.png"],
      "img/linked.png": ["img/linked.png"],
      "only/v.png": ["only/2x/v.png"],
      "a b.txt": ["a b.txt"],
      "c%20d.txt": ["c%20d.txt"],
    });
  });

  test("packages bring their assets and fonts, unless only dev_dependencies lead to them", () => {
    const { sources, fonts } = plan(
      appWith({
        app: {
          needs: ["ui"],
          devNeeds: ["tool"],
          flutter: {
            "uses-material-design": true,
            assets: ["packages/icons/p.png"],
            fonts: [{ family: "Own", fonts: [{ asset: "my font.ttf", style: "italic", weight: 700 }] }],
          },
          files: ["my font.ttf"],
        },
        ui: {
          needs: ["icons"],
          flutter: {
            assets: ["a/"],
            fonts: [{ family: "Ui", fonts: [{ asset: "u.ttf" }, { asset: "packages/icons/f.ttf" }] }],
          },
          files: ["a/x.png", "u.ttf"],
        },
        icons: { files: ["lib/p.png", "lib/2x/p.png", "lib/f.ttf", "lib/unused.png"] },
        tool: { needs: ["icons"], flutter: { assets: ["t.png"] }, files: ["t.png"] },
      }),
    );
    expect(sources).toEqual({
      "my font.ttf": "app/my font.ttf",
      "packages/icons/p.png": "icons/lib/p.png",
      "packages/icons/2x/p.png": "icons/lib/2x/p.png",
      "packages/icons/f.ttf": "icons/lib/f.ttf",
      "packages/ui/a/x.png": "ui/a/x.png",
      "packages/ui/u.ttf": "ui/u.ttf",
    });
    expect(fontManifest(fonts)).toBe(
      '[{"family":"MaterialIcons","fonts":[{"asset":"fonts/MaterialIcons-Regular.otf"}]},' +
        '{"family":"Own","fonts":[{"weight":700,"style":"italic","asset":"my%20font.ttf"}]},' +
        '{"family":"packages/ui/Ui","fonts":[{"asset":"packages/ui/u.ttf"},{"asset":"packages/icons/f.ttf"}]}]',
    );
  });

  test("flavors and platforms select entries, and an unselected one need not exist", () => {
    const assets = [
      "all",
      { path: "free/", flavors: ["free", "trial"] },
      { path: "absent/", flavors: ["paid"] },
      { path: "apple", platforms: ["ios", "macos"] },
      { path: "both", flavors: ["free"], platforms: ["android"] },
    ];
    const app = appWith({ app: { flutter: { assets }, files: ["all", "free/a", "apple", "both"] } });
    expect(plan(app).keys).toEqual(["all", "apple"]);
    expect(() => plan(app, { flavor: "Trial" })).toThrow('is for the flavor "trial"');
    expect(plan(app, { flavor: "trial" }).keys).toEqual(["all", "apple", "free/a"]);
    expect(plan(app, { flavor: "free", platform: "android" }).keys).toEqual(["all", "both", "free/a"]);
  });

  test("the framework's shaders are always there, and Material's font when asked for", () => {
    const keys = (section) => plan(appWith({ app: { flutter: section } })).files.map(({ key }) => key);
    expect(keys(null)).toEqual(FRAMEWORK);
    expect(keys({ "uses-material-design": true, assets: null })).toEqual([
      ...FRAMEWORK,
      "fonts/MaterialIcons-Regular.otf",
    ]);
  });

  test("a later entry can add transformers to one file of a folder", () => {
    const transformers = [{ package: "shrink" }];
    const app = appWith({
      app: { flutter: { assets: ["a/", { path: "a/2", transformers }] }, files: ["a/1", "a/2"] },
    });
    expect(
      plan(app)
        .files.slice(0, 2)
        .map((file) => file.transformers),
    ).toEqual([[], transformers]);
  });

  test("a pubspec saved on Windows gives the same plan", () => {
    const app = appWith({ app: { files: ["é/a.png"] } });
    const text = "\uFEFFname: app\r\n\r\nflutter:  \r\n  assets:\r\n  -   é/   # pictures\r\n";
    for (const encoding of ["utf8", "utf16le"] as const) {
      writeFileSync(join(app, "pubspec.yaml"), text, encoding);
      expect(plan(app).keys).toEqual(["é/a.png"]);
    }
    writeFileSync(join(app, "pubspec.yaml"), text.replaceAll("\n", ""));
    expect(plan(app).keys).toEqual(["é/a.png"]);
  });

  test.each([
    ["NFC", "NFD"],
    ["NFD", "NFC"],
  ])("accents written as %s find files named in %s, and keep their spelling", (written, stored) => {
    const spell = (form: string, ...paths: string[]) => paths.map((path) => path.normalize(form));
    const app = appWith({
      app: {
        flutter: { assets: spell(written, "é/", "ü/ö.png") },
        files: spell(stored, "é/a.png", "ü/ö.png", "ü/2x/ö.png"),
      },
    });
    expect(plan(app).keys).toEqual(spell(written, "é/a.png", "ü/2x/ö.png", "ü/ö.png"));
  });
});

describe("what cannot be bundled", () => {
  test.each([
    ["assets:\n    - img/\n    - img/logo.pgn", "asset-missing", 5, 'Did you mean "logo.png"?'],
    ["assets:\n    - img", "asset-missing", 4, 'end the path with "/"'],
    ["assets:\n    - img/*.png", "asset-missing", 4, "Patterns are not expanded"],
    ["assets:\n    - path: img\\logo.png", "asset-missing", 4, "Separate folders with /"],
    ["assets:\n    - img/logo.png/a", "asset-missing", 4, "Expected it at"],
    ["shaders:\n    - img/", "asset-missing", 4, "It is a folder"],
    ["assets:\n    - /a.png", "asset-outside-package", 4, "into the package"],
    ["assets:\n    - C:\\a.png", "asset-outside-package", 4, "into the package"],
    ["assets:\n    - https://example.com/a.png", "asset-outside-package", 4, "into the package"],
    ["assets:\n    - packages/nope/a.png", "asset-package-unknown", 4, "dependencies"],
    [
      "assets:\n    - img/\n    - path: img/logo.png\n      flavors: [a]",
      "asset-flavors-conflict",
      5,
      "folders",
    ],
    ["assets: [img/]\n  shaders:\n    - img/logo.png", "shader-also-asset", 5, "shaders"],
    ["fonts:\n    - family: A\n      fonts:\n        - asset: a.ttf", "asset-missing", 6, ""],
    [
      "fonts:\n    - family: A\n      fonts:\n        - asset: a\n          weight: 450",
      "assets-pubspec-invalid",
      7,
      "",
    ],
    ["assets:\n    -img/", "assets-pubspec-invalid", 3, "indentation"],
    ["assets:\n    - path: img/\n      platforms: [iphone]", "assets-pubspec-invalid", 5, ""],
    ["fonts:\n    - family: A\n      font: []", "assets-key-unknown", 5, 'Did you mean "fonts"?'],
    ["generate: true\n  asset: [img/]", "assets-key-unknown", 4, 'Did you mean "assets"?'],
    ["assets:\n    - NOTICES.Z", "asset-name-invalid", 4, "Rename"],
    [`assets:\n    - ${LONG_NAME}`, "asset-name-invalid", 4, "Rename"],
    ["licenses:\n    - gone.txt", "license-missing", 4, "pubspec"],
    ["assets: []\n  assets: []", "yaml-invalid", 4, "each key once"],
  ])("%j is %s", (section, code, line, hint) => {
    const app = tempDir({
      "pubspec.yaml": `name: app\nflutter:\n  ${section}\n`,
      "img/logo.png": "",
      "NOTICES.Z": "",
      [LONG_NAME]: "",
    });
    expect(failure(app)).toMatchObject({
      code,
      hint: expect.stringContaining(hint),
      location: { file: join(app, "pubspec.yaml"), line },
    });
  });

  test.each([
    ["assets: [gone/, img/]", "asset-folder-missing", "empty folders"],
    ["assets: [img/, packages/app/img/]", "asset-folder-missing", "empty folders"],
    ["assets: [{}, img\\logo.png]", undefined, ""],
  ])("%j builds, as in Flutter, with the warning %s", (section, code, hint) => {
    const { keys, fonts, warnings } = plan(
      tempDir({ "pubspec.yaml": `name: app\nflutter:\n  ${section}\n`, "img/logo.png": "" }),
    );
    expect([keys, fonts]).toEqual([["img/logo.png"], []]);
    expect(warnings).toMatchObject(code ? [{ code, hint: expect.stringContaining(hint) }] : []);
  });

  test.each([
    [{ assets: [{ path: "a", flavor: ["paid"] }] }, "assets-key-unknown"],
    [{ assets: [{ path: "a", flavors: ["Free"] }] }, "asset-flavor-misspelt"],
    [{ fonts: [{ family: "A" }] }, "font-incomplete"],
    [{ fonts: [{ fonts: [{ asset: "a" }] }] }, "font-incomplete"],
    [{ fonts: [{ family: "A", fonts: [{ weight: 700 }] }] }, "font-incomplete"],
  ])("%j cannot be met, which fails an app and is a warning in a dependency", (flutter, code) => {
    const owner = { flutter, files: ["a"] };
    const selection = { flavor: "free" };
    expect(() => plan(appWith({ app: owner }), selection)).toThrow(expect.objectContaining({ code }));
    expect(plan(appWith({ app: { needs: ["ui"] }, ui: owner }), selection).warnings).toMatchObject([
      { code },
    ]);
  });

  test("a folder of another package is taken from its lib", () => {
    const app = appWith({
      app: { needs: ["ui"], flutter: { assets: ["packages/ui/img/"] } },
      ui: { files: ["lib/img/a.png"] },
    });
    expect(plan(app)).toMatchObject({
      sources: { "packages/ui/img/a.png": "ui/lib/img/a.png" },
      warnings: [],
    });
  });

  test("a wrong value in a dependency leaves out that package's assets alone", () => {
    const fonts = [{ family: "A", fonts: [{ asset: "a", style: "bold" }] }];
    const { keys, warnings } = plan(
      appWith({
        app: { needs: ["bad", "good"] },
        bad: { flutter: { assets: ["a"], fonts }, files: ["a"] },
        good: { flutter: { assets: ["a"] }, files: ["a"] },
      }),
    );
    expect(keys).toEqual(["packages/good/a"]);
    expect(warnings).toMatchObject([
      { code: "assets-pubspec-invalid", hint: expect.stringContaining("bad") },
    ]);
  });

  test("a dependency's missing file is fatal only if Flutter would look for it", () => {
    const withUi = (flutter) => appWith({ app: { needs: ["ui"] }, ui: { flutter } });
    expect(failure(withUi({ assets: ["gone"] }))).toMatchObject({ code: "asset-missing" });
    const { warnings } = plan(withUi({ assets: ["gone"], unknown: 1 }));
    expect(warnings).toMatchObject([{ code: "assets-key-unknown" }, { code: "asset-missing" }]);
  });

  test("an asset above the pubspec ships only where Flutter's would, and never a dependency's", () => {
    const flutter = { assets: ["../shared/a"] };
    const app = appWith({ app: { needs: ["ui"], flutter }, ui: { flutter }, shared: { files: ["a"] } });
    expect(plan(app).keys).toEqual(["../shared/a"]);
    expect(plan(app).warnings).toMatchObject([
      { code: "asset-outside-package" },
      { code: "asset-outside-package" },
    ]);
    expect(() => plan(app, { platform: "android" })).toThrow("cannot be bundled");
  });

  test("in a dependency, what Flutter lets pass is a warning that names it", () => {
    const section = {
      "uses-material-design": true,
      models: ["a.glb"],
      assets: ["gone/", { path: "a", size: 1 }],
    };
    const { warnings, keys } = plan(
      appWith({ app: { needs: ["ui"] }, ui: { flutter: section, files: ["a"] } }),
    );
    expect(keys).toEqual(["packages/ui/a"]);
    expect(warnings.map(({ code }) => code).sort()).toEqual([
      "asset-folder-missing",
      "assets-key-unknown",
      "assets-key-unknown",
      "material-icons-off",
    ]);
    expect(warnings.map(({ message }) => message).join()).toContain('"models"');
  });

  test("a dependency that pub has not fetched", () => {
    expect(failure(appWith({ app: { needs: ["absent"] } }))).toMatchObject({ code: "dependency-unresolved" });
  });
});

describe("the files that describe the bundle", () => {
  const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex");

  test("AssetManifest.bin has the bytes that Flutter's codec writes", () => {
    const { assets } = plan(
      appWith({ app: { flutter: { assets: ["é", "b"] }, files: ["b", "1.5x/b", "é"] } }),
    );
    const text = (value: string) =>
      `07${hex(Uint8Array.of(Buffer.byteLength(value)))}${hex(Buffer.from(value))}`;
    const variant = (size: string, key: string) => `0d${size}${text("asset")}${text(key)}`;
    // Sorted by the escaped name, so "é" comes first.
    expect(hex(assetManifest(assets))).toBe(
      `0d02${text("é")}0c01${variant("01", "é")}${text("b")}0c02${variant("01", "b")}${variant("02", "1.5x/b")}${text("dpr")}06${"00".repeat(3)}000000000000f83f`,
    );
  });

  test.each([
    [253, "07fd"],
    [254, "07fefe00"],
    [0xffff, "07feffff"],
    [0x10000, "07ff00000100"],
  ])("a string of %i bytes starts with %s", (size, header) => {
    expect(hex(encodeMessage("a".repeat(size)))).toBe(header + "61".repeat(size));
  });

  test("a file has the name under which the framework asks for it", () => {
    const segment = fc.string({
      unit: fc.constantFrom(..." !\"#$%&'()*+,-:;<=>?@[]^_`{|}~a2Fé中🙂"),
      minLength: 1,
    });
    const keys = fc
      .sample(fc.array(segment, { minLength: 1, maxLength: 3 }), { seed: 1, numRuns: 500 })
      .map((parts) => parts.join("/"));
    const script = `import 'dart:convert';
      void main(List<String> args) => print(jsonEncode([
        for (final key in jsonDecode(args.single)) Uri(path: Uri.encodeFull(key)).path,
      ]));`;
    const asked = execFileSync(sdk.dart, [
      join(tempDir({ "a.dart": script }), "a.dart"),
      JSON.stringify(keys),
    ]);
    expect(keys.map(bundlePath)).toEqual(JSON.parse(asked.toString()));
  });

  test("NOTICES lists each license once, under all who use it", () => {
    const rule = `\n${"-".repeat(80)}\n`;
    const root = tempDir({
      "b/LICENSE": "Same.",
      "a/LICENSE": "Same.",
      "engine/LICENSE": "Not this one.",
      "engine/NOTICES": `zlib\nskia\n\nOther.${rule}icu\n\nSame.`.replaceAll("\n", "\r\n"),
      extra: "Extra.",
    });
    const licenses = findLicenses(
      ["b", "a", "engine", "none"].map((name) => ({ name, root: join(root, name) })),
      new Disk(() => {}),
    );
    expect(combineLicenses(licenses, [join(root, "extra")])).toBe(
      ["a\nb\nicu\n\nSame.", "skia\nzlib\n\nOther.", "Extra."].join(rule),
    );
  });
});
