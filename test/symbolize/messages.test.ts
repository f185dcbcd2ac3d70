import { expect, test } from "vitest";
import { editLines } from "../../src/commands/symbolize/lines.ts";
import { scanLog } from "../../src/commands/symbolize/log.ts";
import { buildOfMessage } from "../../src/commands/symbolize/messages.ts";
import { restoreNames, restoreTitle } from "../../src/dart/symbols/names.ts";

const trace = (id: string) => `build_id: '${id}'\n#00 abs 0 _kDartIsolateSnapshotInstructions+0x1`;
const record = (id: string) => JSON.stringify({ stack: trace(id), error: "message" });

test.each([
  ["after its trace in one record", [record("aa"), record("bb")], ["aa", "bb"]],
  ["between two builds' traces", ["message", trace("aa"), "message", trace("bb")], ["aa", undefined]],
  ["between one build's traces", [trace("aa"), "message", trace("aa")], ["aa"]],
  [
    "around the start of a new crash",
    [trace("aa"), "message", "Unhandled exception:", "message", trace("bb")],
    [undefined, "bb"],
  ],
])("a message %s", (_, lines, expected) => {
  const log = lines.join("\n");
  const buildOf = buildOfMessage(scanLog(log));
  const builds = [];
  editLines(log, (line) => {
    if (line.text === "message") builds.push(buildOf(line));
    return line.text;
  });
  expect(builds).toEqual(expected);
});

test.each([
  '{"frames":[{"instruction_addr":"0x7f30b16711e3"}]}',
  "  pc 0x00007f30b16711e3 fp 0x00007f30b0a7e9c0 Unknown symbol",
  "  ?  0x7f30b16711e3  <unknown>",
  "#00 pc 00000000000711e3  /data/app/x/base.apk (offset 0x9000)",
])("%s counts as unread", (line) => {
  expect(scanLog(line).unread.count).toBe(1);
});

test("names come back in package:stack_trace's frames, and in a generic title", () => {
  const names = new Map(Object.entries({ Cxa: "package:app/pay.dart", xaa: "charge", lo: "Failure" }));
  expect(restoreNames("Cxa 2  xaa", names)).toBe("package:app/pay.dart 2  charge");
  expect(restoreTitle("lo<xaa>: lo", names)).toBe("Failure<charge>: lo");
});
