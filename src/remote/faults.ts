import { knownSecrets } from "../system/secrets.ts";

/** A server has let the build down. The message is a clause about the server, such as "it refused the upload". */
export class ServerFault extends Error {
  constructor(
    message: string,
    /** The name of gRPC's status code, if the server gave one. */
    readonly status?: string,
  ) {
    super(message);
  }
}

/** The server answered, but with something else than what was asked for. */
export class BadContent extends ServerFault {}

const MAX_QUOTE_LENGTH = 400;

/** A server's own words, made fit for one line of a message. */
export function quote(text: string): string {
  const line = knownSecrets
    .mask(text)
    .replace(/[\p{Cc}\s]+/gu, " ")
    .trim()
    .replace(/\.$/, "");
  return line.length > MAX_QUOTE_LENGTH ? `${line.slice(0, MAX_QUOTE_LENGTH)}...` : line;
}
