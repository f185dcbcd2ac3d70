import { type Commit, commitAll, type Publication } from "./publish.ts";

/**
 * A `Commit` for `count` programs, which waits until each has been built and checked, and then publishes all or none.
 * A program that fails never arrives, so the others wait until their signal fires.
 */
export function commitTogether(count: number): Commit {
  const arrived: Publication[] = [];
  let complete!: () => void;
  const committed = new Promise<void>((resolve) => {
    complete = resolve;
  }).then(() => commitAll(arrived));
  return (publication) => {
    const { signal } = publication.pass;
    signal.throwIfAborted();
    // A pass that failed after the commit may be repeated.
    if (arrived.length === count) return commitAll([publication]);
    if (arrived.push(publication) === count) complete();
    return new Promise((resolve, reject) => {
      signal.addEventListener("abort", () => arrived.length < count && reject(signal.reason));
      committed.then(resolve, reject);
    });
  };
}
