import { ByteReader } from "../../kernel/binary/bytes.ts";
import { readIndex, splitComponents } from "../../kernel/binary/container.ts";
import { readSources } from "../../kernel/binary/stored-tables.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";

/** A source file's text as a kernel file holds it. `bytes` is a view of the kernel, not a copy. */
export interface EmbeddedSource {
  readonly uri: string;
  readonly bytes: Buffer;
  /** The URI that it is imported by, such as a `package:` one. */
  readonly importUri: string;
}

/**
 * The sources in a kernel file. It decodes nothing else, so it also reads formats that the kernel library does not
 * know. If a future one moves the table, it finds none, and every compile starts afresh.
 */
export function embeddedSources(kernel: Uint8Array): EmbeddedSource[] {
  return splitComponents(kernel).flatMap((component) => {
    try {
      const [start, end] = readIndex(component).sections;
      const sources = readSources(new ByteReader(component.bytes, start, end));
      return sources.map((source) => ({
        uri: source.fileUri,
        bytes: source.bytes as Buffer,
        get importUri() {
          return source.importUri;
        },
      }));
    } catch (error) {
      if (error instanceof BuildError) return [];
      throw error;
    }
  });
}
