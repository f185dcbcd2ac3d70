import { readFileSync, writeFileSync } from "node:fs";
import { codePointsOf, iconFont } from "../icon-font.ts";
import { type Call, fail, record } from "./stand-in.ts";

/** Subsets the fonts that `iconFont` makes, and refuses what the real one refuses. */
export function main(call: Call) {
  const stdin = readFileSync(0, "utf8");
  record(call, stdin);
  if (call.args.length !== 2) fail("Usage:\nfont-subset <output.ttf> <input.ttf>", 255);
  const [output, input] = call.args;
  const present = codePointsOf(readFileSync(input)) ?? fail(`Failed to load input font ${input}`, 255);
  const wanted = stdin.match(/\S+/g) ?? fail("No codepoints specified, exiting.", 255);
  for (const word of wanted) {
    if (!present.includes(Number(word))) fail(`Codepoint ${word} not found in font, aborting.`, 255);
  }
  writeFileSync(output, iconFont(wanted.map(Number)));
}
