/** For an option that may be repeated: Dart's argument parser splits its value at each comma. */
export function withoutCommas(uri: string): string {
  return uri.replaceAll(",", "%2C");
}
