import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { digestOf } from "../../src/system/digest.ts";
import { Transaction } from "../../src/system/files/transaction.ts";
import { tempDir } from "../support/files.ts";

const contents = (dir: string) =>
  Object.fromEntries(readdirSync(dir).map((name) => [name, readFileSync(join(dir, name), "utf8")]));

test.each(["write", "remove"])("%s refuses contents that cannot be restored, and undoes the rest", (verb) => {
  const before = { made: "generated", gone: "generated", edited: "by a person" };
  const dir = tempDir(before);
  const restorable = [digestOf("generated")];
  const change = (transaction: Transaction) => {
    transaction.write(join(dir, "made"), "new", restorable);
    transaction.write(join(dir, "folder/added"), "new", restorable);
    transaction.remove(join(dir, "gone"), restorable);
    if (verb === "write") transaction.write(join(dir, "edited"), "new", restorable);
    else transaction.remove(join(dir, "edited"), restorable);
  };
  expect(() => Transaction.run(tempDir(), change)).toThrow(
    /edited holds something that dart-build could not/,
  );
  expect(contents(dir)).toEqual(before);
});

test.skipIf(process.platform === "win32")("write follows a link and keeps the mode", () => {
  const dir = tempDir({ script: "old" });
  chmodSync(join(dir, "script"), 0o770);
  symlinkSync("script", join(dir, "link"));
  Transaction.run(tempDir(), (transaction) => transaction.write(join(dir, "link"), "new", [digestOf("old")]));
  expect(contents(dir)).toEqual({ link: "new", script: "new" });
  expect(lstatSync(join(dir, "link")).isSymbolicLink()).toBe(true);
  expect(statSync(join(dir, "script")).mode & 0o777).toBe(0o770);
});
