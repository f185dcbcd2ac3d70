import { beforeAll, describe, expect, test } from "vitest";
import { cliJson } from "../support/cli.ts";
import { AROUND } from "./support/programs.ts";
import { byName, configure, fixture, outputOfBoth } from "./support/projects.ts";

const library = "package:app/code.dart";
const advice = "package:app/advice.dart#advice";
const asyncAdvice = "package:app/advice.dart#asyncAdvice";
const dir = fixture("around");

describe("in the VM and compiled", () => {
  let output: Record<string, string>;
  beforeAll(async () => {
    configure(dir, AROUND);
    output = byName((await outputOfBoth(dir)).lines);
  });

  test.each(
    Object.entries({
      optional: "add<int>(-|1,10) =11",
      named: "named<String>(-|z,1) =z1",
      nested: "twice<int>(-|2) add<int>(-|2,2) =4",
      generic: "first<int>(-|[7]) =7",
      "two rules": "outer doubly<int>(-|) =2",
      changed: "add<int>(-|1,10) =42",
      "wrong type": "add<int>(-|1,10) !type",
      null: "add<int>(-|1,10) !type",
      "wrong type argument": "first<int>(-|[7]) !type",
      "too few": `add<int>(-|1,10) !${library}#add takes 2 arguments, but proceed was given 1`,
      "too many": `add<int>(-|1,10) !${library}#add takes 2 arguments, but proceed was given 3`,
      skipped: "add<int>(-|1,10) =5",
      "wrong result": "add<int>(-|1,10) !type",
      retried: "flaky<int>(-|1) =2",
      "retried later": "async flakyLater<int> flaky<int>(-|1) flaky<int>(-|1) done =2",
      "advice calls later": "sent 1 of hi you =1",
      "advice calls back": "sent 2 of a callback =2",
      future: "async plainFuture<int> done =4",
      "nullable future": "maybeFuture<Future<int>?>(-|) =null",
      "async refused": "unawaited<Future<int>>(-|1) =-1",
      "sync*": "countdown<Iterable<int>>(-|2) =[2, 1, 2, 1]",
      "sync* wrong type": "countdown<Iterable<int>>(-|2) !type",
      "async*": "ticks<Stream<int>>(-|1) =[1, 2]",
      factory: "Box.of<Box<int>>(-|1) Box.[]<int>(Box|0) =1",
      accessors: "Box.value=<void>(Box|2) Box.value<int>(Box|) =2",
      covariant: "Box.value=<void>(Box|2) !type",
      "generic method": "Box.pair<(int, String)>(Box|a) =(int, String)",
      static: "Box.size<int>(-|) =1",
      super: "Polite.greet<String>(Polite|you) Base.greet<String>(Polite|you) =hi you, please",
      mixin: "Loud.greet<String>(Shouter|you) Base.greet<String>(Shouter|you) =HI YOU",
      dynamic: "Base.greet<String>(Base|you) =hi you",
      extension: "Padding.pad<String>(a|2) =.a",
      "extension type": "Id.new<int>(-|1) Id.new<int>(-|2) Id.next<int>(1|2) Id.new<int>(-|3) =3",
    }),
  )("%s", (name, events) => {
    expect(output[name]).toBe(events);
  });
});

test.each([
  [{ advice: asyncAdvice }, "transform-signature", "R asyncAdvice<R>(String member"],
  [{ asyncAdvice: `${library}#add` }, "transform-signature", "Future<T> add<T>(String member"],
  [{ advice, match: { library, class: "Box", member: "new" } }, "transform-no-match", "cannot handle"],
  [{}, "plugin-options-invalid", 'Give "advice"'],
])("%j is refused", async (options, code, text) => {
  const { error } = await cliJson(configure(dir, [["around", { match: { library }, ...options }]]), [
    "debug",
  ]);
  expect(error.code).toBe(code);
  expect(`${error.message} ${error.hint}`).toContain(text);
});
