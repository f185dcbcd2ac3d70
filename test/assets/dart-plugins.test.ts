import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readDependencies } from "../../src/dart/project/dependencies.ts";
import { resolveDartPlugins } from "../../src/plugins/flutter/dart-plugins.ts";
import { appWith, type PackageSpec } from "./app.ts";

const plugin = (platforms: unknown, more: PackageSpec & { implements?: string } = {}): PackageSpec => ({
  ...more,
  flutter: { plugin: { implements: more.implements, platforms } },
});
const implementation = plugin({ ios: { dartPluginClass: "Camera" } }, { implements: "camera" });
const facade = (...needs: string[]) => plugin({ ios: { default_package: "camera_ios" } }, { needs });

function resolve(packages: Parameters<typeof appWith>[0], platform = "ios") {
  const app = appWith(packages);
  const warnings: string[] = [];
  try {
    const dependencies = readDependencies(app, (name) => join(app, "..", name));
    const chosen = resolveDartPlugins(dependencies, platform, ({ code }) => warnings.push(code));
    return [...chosen.map((each) => `${each.package}/${each.file}:${each.className}`), ...warnings];
  } catch (error) {
    return `${error.code}: ${error.message}`;
  }
}

describe("choosing Dart plugins", () => {
  test("takes this platform's classes in name order, and leaves native and old-style plugins alone", () => {
    expect(
      resolve({
        app: { needs: ["zebra", "native", "old", "elsewhere"], devNeeds: ["probe"] },
        zebra: plugin({
          ios: { dartPluginClass: "Z", dartFileName: "src/ios.dart", pluginClass: "N" },
          web: { fileName: "w.dart" },
        }),
        native: plugin({ ios: { pluginClass: "N" } }),
        old: { flutter: { plugin: { pluginClass: "N" } } },
        elsewhere: plugin({ android: { dartPluginClass: "A" } }),
        probe: plugin({ ios: { dartPluginClass: "P" } }),
      }),
    ).toEqual(["probe/probe.dart:P", "zebra/src/ios.dart:Z"]);
  });

  const rivals = { camera: facade("camera_ios", "other"), camera_ios: implementation, other: implementation };

  test("the default package wins among indirect ones, and the app's own choice beats it", () => {
    expect(resolve({ app: { needs: ["camera"] }, ...rivals })).toEqual(["camera_ios/camera_ios.dart:Camera"]);
    expect(resolve({ app: { needs: ["camera", "other"] }, ...rivals })).toEqual(["other/other.dart:Camera"]);
  });

  test("a plugin's own class is its default, and the app can replace it", () => {
    const packages = {
      camera: plugin({ ios: { dartPluginClass: "Own" } }),
      other: implementation,
      kit: { needs: ["camera", "other"] },
    };
    expect(resolve({ app: { needs: ["kit"] }, ...packages })).toEqual(["camera/camera.dart:Own"]);
    expect(resolve({ app: { needs: ["camera", "other"] }, ...packages })).toEqual([
      "other/other.dart:Camera",
    ]);
  });

  test("refuses to guess between equals", () => {
    const message =
      "flutter-plugin-ambiguous: The plugin camera has several implementations for ios: camera_ios, other.";
    expect(resolve({ app: { needs: ["camera", "other", "camera_ios"] }, ...rivals })).toBe(message);
    expect(
      resolve({ app: { needs: ["camera"] }, ...rivals, camera: { needs: ["camera_ios", "other"] } }),
    ).toBe(message);
  });

  test.each([
    [undefined, false],
    ["any", false],
    [">=1.20.0", false],
    [">=2.10.5 <4.0.0", false],
    [">=2.11.0-0.1.pre", false],
    ["<4.0.0", false],
    [">=2.11.0", true],
    ["<4.0.0 >=3.0.0", true],
    ["^3.22.0", true],
    ["3.22.0", true],
  ])("a desktop plugin for Flutter %s registers itself: %s", (flutter, registers) => {
    const tray = plugin({ linux: { dartPluginClass: "T" } }, { environment: flutter ? { flutter } : {} });
    expect(resolve({ app: { needs: ["tray"] }, tray }, "linux")).toEqual(
      registers ? ["tray/tray.dart:T"] : [],
    );
  });

  test("warns of a default package that is not there", () => {
    expect(resolve({ app: { needs: ["camera"] }, camera: facade() })).toEqual([
      "flutter-plugin-default-missing",
    ]);
  });

  test.each([
    plugin({ ios: { dartPluginClass: "My Plugin" } }),
    plugin({ ios: null }),
    plugin(["ios"]),
    plugin({ ios: { dartPluginClass: "A", default_package: "b" } }),
    plugin({ ios: { default_package: "b" } }, { implements: "c" }),
  ])("refuses $flutter.plugin", (broken) => {
    expect(resolve({ app: { needs: ["broken"] }, broken })).toMatch(
      /^flutter-plugin-invalid: The plugin broken/,
    );
  });
});
