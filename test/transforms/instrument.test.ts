import { beforeAll, describe, expect, test } from "vitest";
import { cliJson } from "../support/cli.ts";
import { writeTree } from "../support/files.ts";
import { olderSdk } from "../support/sdks.ts";
import { INSTRUMENT } from "./support/programs.ts";
import { byName, configure, fixture, outputOf, outputOfBoth } from "./support/projects.ts";

const advice = { enter: "package:app/trace.dart#enter", exit: "package:app/trace.dart#exit" };

const expected = {
  "top-level": ">top <top =2",
  recursion: ">recursive >recursive <recursive <recursive =0",
  "tear-off": ">top <top =2",
  closure: ">withClosure <withClosure =2",
  throw: ">fails <fails !oops",
  static: ">Shape.twice <Shape.twice =4",
  getter: ">Shape.area <Shape.area =16",
  setter: ">Shape.area= <Shape.area= =6",
  operator: ">Shape./ <Shape./ =3",
  "super constructor": ">Shape.new <Shape.new >Square.new <Square.new =3",
  "redirecting constructor": ">Shape.new <Shape.new >Shape.unit <Shape.unit =1",
  "throwing constructor": ">Shape.new <Shape.new !negative",
  "throwing initializer": "!small",
  factory: ">Shape.made >Shape.new <Shape.new <Shape.made =2",
  "redirecting factory": ">Shape.new <Shape.new >Square.new <Square.new =3",
  "const constructor": ">Fixed.new <Fixed.new =3",
  "default constructor": "=Plain",
  enum: ">Colour.shout <Colour.shout =Colour.redRED",
  forwarder: ">TakesInt.take <TakesInt.take =Instance of 'Forwards'",
  extension: ">Doubling.doubled <Doubling.doubled >Doubling.half <Doubling.half =4",
  "extension tear-off": ">Doubling.doubled <Doubling.doubled =8",
  "extension type": ">Id.new <Id.new >Id.next <Id.next =2",
  mixin: ">Greets.greet <Greets.greet =hi",
  "mixin with super": ">Loud.greet >Greets.greet <Greets.greet <Loud.greet =HI",
  "mixin class": ">Counts.count <Counts.count >Counts.count <Counts.count =2",
  "platform mixin": "=1",
  async: ">awaits tick <awaits =1",
  "returned future": ">returnsFuture tick <returnsFuture =2",
  "returned failure": ">returnsFailure finally <returnsFailure !late",
  "return in a loop": ">returnsFromLoop <returnsFromLoop >returnsFromLoop <returnsFromLoop =10null",
  "not async": ">pause <pause tick =0",
  "sync*": ">numbers 1 2 <numbers =2",
  "async*": ">ticks 1 2 <ticks =2",
  "cancelled async*": ">ticks <ticks =1",
  "platform constant": "=false",
  deferred: ">deferredValue <deferredValue =7",
  annotations: "bin/app.dart#marked bin/app.dart#Marked.method bin/app.dart#_extension#0.size =10",
};

describe("every kind of function, in the VM and compiled", () => {
  let report: Awaited<ReturnType<typeof outputOfBoth>>;
  beforeAll(async () => {
    report = await outputOfBoth(configure(fixture("instrument"), INSTRUMENT));
  });

  test.each(Object.entries(expected))("%s", (name, events) => {
    expect(byName(report.lines)[name]).toBe(events);
  });

  test("the build says how many places each use changed", () => {
    expect(report.targets[0].details.transforms[1]).toEqual({
      plugin: "instrument",
      places: 3,
      libraries: 2,
    });
    expect(report.diagnostics.map(({ message }) => message)).toContain(
      'instrument changed 3 places in 2 libraries. Rule: {"annotation":"package:app/marks.dart#traced"} calls lib/trace.dart#full.',
    );
  });

  test("Dart 3.11 gives the same", async () => {
    const dir = configure(fixture("instrument"), INSTRUMENT);
    const { lines } = await outputOfBoth(dir, { env: { DART_SDK: olderSdk.root } });
    expect(byName(lines)).toEqual(expected);
  });
});

describe("patterns", () => {
  const dir = fixture("instrument");

  test("a list of them selects by class and member, and advises a function once", async () => {
    const match = [
      { library: "lib/code.dart", class: "Sha*", member: ["*", "!new", "!area*"] },
      { library: "**", member: "twice" },
      { library: "package:app/mixins.dart", class: "Loud" },
      { library: "./lib/*", class: "!*", member: "t*" },
    ];
    const { lines } = await outputOfBoth(configure(dir, [["instrument", { match, exit: advice.exit }]]));
    expect(lines.join(" ").match(/<\S+/g)).toEqual(
      [
        "top",
        "top",
        "Shape.twice",
        "Shape./",
        "Shape.unit",
        "Shape.made",
        "Loud.greet",
        "ticks",
        "ticks",
      ].map((name) => `<${name}`),
    );
  });

  test("advice may be the platform's", async () => {
    const match = { library: "bin/app.dart", member: "main" };
    const { lines } = await outputOf(
      configure(dir, [["instrument", { match, enter: "dart:core#print" }]]),
      "debug",
    );
    expect(lines[0]).toBe("bin/app.dart#main");
  });

  test.each([
    [{ library: "package:ap/**" }, 'Did you mean "package:app/**"?'],
    [{ library: "package:app/coed.dart" }, 'Did you mean "package:app/code.dart"?'],
    [{ library: "dart:core" }, "replace-calls"],
    [{ library: "**", class: "Shap" }, 'Did you mean "Shape"?'],
    [{ library: "**", class: "Shape", member: "aera" }, 'Did you mean "area"?'],
    [{ annotation: "package:app/marks.dart#trace" }, "The program has no package:app/marks.dart#trace."],
    [{ library: "lib/**", annotation: "package:app/marks.dart#Traced" }, "None of them is annotated"],
    [[{ library: "**" }, { library: "**", member: "nothing" }], "No member matches"],
  ])("%j matches nothing, which is an error", async (match, hint) => {
    const { error, exitCode } = await cliJson(configure(dir, [["instrument", { match, ...advice }]]), [
      "debug",
    ]);
    expect({ exitCode, ...error }).toMatchObject({
      exitCode: 1,
      code: "transform-no-match",
      plugin: "instrument",
    });
    expect(error.hint).toContain(hint);
  });
});

describe("bad advice", () => {
  const dir = writeTree(fixture("instrument"), {
    "lib/bad.dart": "\nvoid number(int member) {}\nclass A { void method(String member) {} }\n",
  });
  const failure = async (options: object) =>
    cliJson(configure(dir, [["instrument", { match: { library: "**" }, ...options }]]), ["debug"]);

  test("of the wrong type is shown in the source", async () => {
    const { error } = await failure({ enter: "package:app/bad.dart#number" });
    expect(error).toMatchObject({
      code: "transform-signature",
      location: { file: `${dir}/lib/bad.dart`, line: 2 },
    });
    expect(error.message).toContain("void Function(int)");
  });

  test.each([
    [{ enter: "package:app/bad.dart#A.method" }, 1, "no top-level or static function"],
    [{ enter: "package:app/bad.dart#numbr" }, 1, 'Did you mean "number"?'],
    [{ enter: "package:app/absent.dart#enter" }, 1, "absent.dart"],
    [{ enter: "enter" }, 2, "Expected a library and a name"],
    [{}, 2, 'Give "enter", "exit" or both'],
    [{ ...advice, match: { member: "main" } }, 2, 'Give "library" or "annotation"'],
    [{ ...advice, match: { libary: "**" } }, 2, 'Did you mean "library"?'],
  ])("%j is refused", async (options, status, text) => {
    const { error, exitCode } = await failure(options);
    expect(`${error.message} ${error.hint}`).toContain(text);
    expect(exitCode).toBe(status);
  });
});
