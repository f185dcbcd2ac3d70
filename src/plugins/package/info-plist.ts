import { readFileSync } from "node:fs";
import { DOMParser, type Element, XMLSerializer } from "@xmldom/xmldom";
import * as plist from "plist";
import { readBinaries } from "../../snapshot/index.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { readText } from "../../system/files/text.ts";

/** The engine finds the framework by this identifier. */
const KEYS: Record<string, plist.PlistValue> = {
  CFBundleDevelopmentRegion: "en",
  CFBundleExecutable: "App",
  CFBundleIdentifier: "io.flutter.flutter.app",
  CFBundleInfoDictionaryVersion: "6.0",
  CFBundleName: "App",
  CFBundlePackageType: "FMWK",
  CFBundleShortVersionString: "1.0",
  CFBundleVersion: "1.0",
};

const MINIMUM_OS = "MinimumOSVersion";

export function macosInfoPlist(): string {
  return `${plist.build(KEYS)}\n`;
}

/** The App Store rejects a framework whose plist and binary name different minimum versions. */
export function iosInfoPlist(
  binary: string,
  template: string | undefined,
  usualMinOS: string | undefined,
): string {
  // An arm64 simulator slice is raised to 14.0 by the linker, and comes last.
  const [first] = readBinaries(readFileSync(binary));
  const minOS = first?.apple?.minOS ?? usualMinOS ?? "";
  if (template) return withMinimumOS(readTemplate(template), minOS);
  return `${plist.build({ ...KEYS, CFBundleSignature: "????", [MINIMUM_OS]: minOS })}\n`;
}

const PROLOG = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">`;

/** Edits the XML itself. As JavaScript's values, `<real>1.0</real>` and long integers would come out changed. */
function withMinimumOS(xml: string, minOS: string): string {
  // The parser's own rule would also turn Unicode's line separators into line feeds.
  const parser = new DOMParser({ normalizeLineEndings: (text) => text.replace(/\r\n?/g, "\n") });
  const document = parser.parseFromString(xml, "text/xml");
  const dict = document.getElementsByTagName("dict")[0] as Element;
  const element = (name: string, textContent: string): Element =>
    Object.assign(document.createElement(name), { textContent });
  const items = [...dict.children];
  const stated = items.filter((_, index) => index % 2 === 1 && items[index - 1]?.textContent === MINIMUM_OS);
  for (const value of stated) dict.replaceChild(element("string", minOS), value);
  if (stated.length === 0) {
    for (const node of [element("key", MINIMUM_OS), element("string", minOS)]) {
      dict.appendChild(document.createTextNode("  "));
      dict.appendChild(node);
      dict.appendChild(document.createTextNode("\n"));
    }
  }
  const body = new XMLSerializer().serializeToString(document.documentElement as Element);
  // Only a character reference can have given a carriage return, and only one keeps it.
  return `${PROLOG}\n${body.replaceAll("\r", "&#13;")}\n`;
}

/** The template's text, if it is that of App.framework's property list. */
function readTemplate(file: string): string {
  const invalid = (what: string, cause?: unknown): BuildError =>
    new BuildError({
      code: "info-plist-invalid",
      message: `The framework's property list ${what}.`,
      hint: 'Restore it from version control, or convert it with "plutil -convert xml1". Without the file, Flutter\'s usual keys are used.',
      location: { file },
      cause,
    });
  const xml = readText(file).trim();
  // The library also reads other forms, which could not be edited as XML.
  if (!xml.startsWith("<")) throw invalid("cannot be read: it is not XML");
  let keys: Record<string, plist.PlistValue>;
  try {
    keys = plist.parse(xml) as Record<string, plist.PlistValue>;
  } catch (cause) {
    throw invalid(`cannot be read: ${(cause as Error).message}`, cause);
  }
  if (keys?.CFBundleExecutable !== "App") throw invalid('does not give "App" as its CFBundleExecutable');
  if (xml.replace(/<!--.*?-->/gs, "").includes("\uFFFD")) throw invalid("is not UTF-8");
  return xml;
}
