import * as z from "zod/mini";

const Frames = z.array(
  z.object({ imageIndex: z.int(), imageOffset: z.number(), symbol: z.optional(z.string()) }),
);
const Report = z.object({
  exception: z.optional(z.object({ type: z.string() })),
  lastExceptionBacktrace: z.optional(Frames),
  threads: z.array(
    z.object({ name: z.optional(z.string()), triggered: z.optional(z.boolean()), frames: Frames }),
  ),
  usedImages: z.array(
    z.object({
      base: z.int(),
      size: z.int(),
      uuid: z.string(),
      name: z.optional(z.string()),
      arch: z.optional(z.string()),
    }),
  ),
});

const hex = (number: number): string => `0x${number.toString(16)}`;

/** Apple's `.ips` file is a line of JSON about the app, and then the crash as JSON. This gives it as Apple's text report. */
export function ipsAsText(text: string): string | undefined {
  if (!/^\{.*"bug_type"/.test(text.slice(0, 10_000))) return undefined;
  let report: z.infer<typeof Report>;
  try {
    report = Report.parse(JSON.parse(text.slice(text.indexOf("\n"))));
  } catch {
    return undefined;
  }
  const { exception, lastExceptionBacktrace: thrown, usedImages } = report;
  const threads = [
    ...report.threads,
    ...(thrown ? [{ name: "Last Exception Backtrace", triggered: false, frames: thrown }] : []),
  ];
  const threadLines = threads.flatMap(({ name, triggered, frames }, number) => [
    `Thread ${number}${triggered ? " Crashed" : ""}: ${name ?? ""}`.trim(),
    ...frames.map(({ imageIndex, imageOffset, symbol }, depth) => {
      const { name: image = "???", base = 0 } = usedImages[imageIndex] ?? {};
      const place = symbol && !symbol.includes("kDart") ? symbol : `${hex(base)} + ${imageOffset}`;
      return `${depth}  ${image}  ${hex(base + imageOffset)} ${place}`;
    }),
    "",
  ]);
  const images = usedImages.map(
    ({ base, size, uuid, name = "???", arch = "" }) =>
      `${hex(base)} - ${hex(base + size)} ${name} ${arch} <${uuid}>`,
  );
  return [
    `Exception Type: ${exception?.type ?? "unknown"}`,
    "",
    ...threadLines,
    "Binary Images:",
    ...images,
    "",
  ].join("\n");
}
