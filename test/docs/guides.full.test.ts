import { expect, test } from "vitest";
import { tempDir } from "../support/files.ts";
import { sdks } from "../support/sdks.ts";
import { follow } from "./follow.ts";

test.each(sdks)("the guide to transforms works from an empty folder, with Dart $version", async (sdk) => {
  expect(await follow("docs/transforms.md", tempDir(), { DART_SDK: sdk.root })).toBe(3);
});
