import { expect, test } from "vitest";
import { flutterApp } from "../assets/app.ts";
import { writeTree } from "../support/files.ts";
import { byPath, bytesIn, expectToAddUp } from "./sums.ts";

const app = flutterApp({
  app: {
    needs: ["flutter", "icons"],
    flutter: { assets: ["images/"] },
    files: {
      "lib/main.dart": "import 'package:flutter/foundation.dart';\nvoid main() => print(kReleaseMode);\n",
      "images/<b>.png": "x".repeat(3000),
      "images/a copy.svg": "y".repeat(2000),
    },
  },
  icons: { flutter: { assets: ["star.svg"] }, files: { "star.svg": "y".repeat(2000) } },
});
const size = (...flags: string[]) => app.attempt(["size", "--target", "linux-x64", ...flags]);

test("a Flutter app adds up to its folder, with each asset under its owner", async () => {
  const [target] = (await size()).targets;
  expectToAddUp(target, bytesIn(target.directory, /^manifest\.json$/));
  const bytes = byPath(target.parts);
  expect([bytes.get("assets > images > <b>.png"), bytes.get("package:icons > assets > star.svg")]).toEqual([
    3000, 2000,
  ]);
  expect(bytes.get("package:app > package:app/main.dart > main")).toBeGreaterThan(0);
});

test("the advice has equal assets, and no compression where the engine could not load it", async () => {
  const [{ items }] = (await size()).advice;
  const { bytes, files } = items.find(({ subject }) => subject === "duplicate files");
  expect([Math.floor(bytes / 1000), files[0]]).toEqual([
    2,
    "2 kB each: images/a copy.svg, packages/icons/star.svg",
  ]);
  expect(items.filter(({ subject }) => subject.startsWith("--compress"))).toEqual([]);
});

test("--why tells a package that was shaken out from one that is never imported", async () => {
  expect((await size("--why", "flutter")).why[0]).toMatchObject({
    root: "package:app/main.dart",
    chain: [{ line: 1 }],
  });
  expect((await size("--why", "icons")).error).toMatchObject({
    code: "size-why-not-found",
    hint: expect.stringContaining("It is a dependency"),
  });
});

test("a package's budget covers its assets", async () => {
  const plugins = [["size", { budgets: [{ package: "icons", max: 1999 }] }]];
  writeTree(app.root, { "budget.json": JSON.stringify({ plugins }) });
  const { exitCode, error } = await app.attempt([
    "release",
    "--target",
    "linux-x64",
    "--config",
    "budget.json",
  ]);
  expect([exitCode, error.message]).toEqual([1, expect.stringMatching(/1 B over[\s\S]* 2 kB {2}star\.svg/)]);
});
