import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import yauzl from "yauzl";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";

const ENGINE = /(^|\/)libflutter\.so$/;
/** An engine with all its debug information is about 400 MB. */
const MAX_SIZE = 1024 ** 3;

/** Each `libflutter.so` of a `flutter.jar`, an APK or an app bundle. */
export async function* enginesIn(archive: Buffer): AsyncGenerator<Buffer> {
  try {
    const zip = await promisify<Buffer, yauzl.ZipFile>(yauzl.fromBuffer)(archive);
    const entries: yauzl.Entry[] = [];
    await new Promise((resolve, reject) => {
      zip.on("entry", (entry: yauzl.Entry) => ENGINE.test(entry.fileName) && entries.push(entry));
      zip.on("end", resolve).on("error", reject);
    });
    const open = promisify<yauzl.Entry, NodeJS.ReadableStream>(zip.openReadStream).bind(zip);
    for (const entry of entries) {
      if (entry.uncompressedSize > MAX_SIZE) throw new Error(`${entry.fileName} is larger than 1 GB`);
      yield await buffer(await open(entry));
    }
  } catch (cause) {
    throw new BuildError({
      code: "runtime-unreadable",
      message: `The runtime's archive cannot be read: ${(cause as Error).message}`,
      hint: "Unpack it, and pass the libflutter.so inside.",
      cause,
    });
  }
}
