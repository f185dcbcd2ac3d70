import { isDeepStrictEqual } from "node:util";
import type { ConfigContext } from "./schema.ts";
import type { Reads } from "./user-code/reads.ts";

type Member = keyof ConfigContext;

/** Notes which members of the command's context a config function reads. Only those join the keys of its plugins. */
export class ObservedContext {
  /** What the config function is given. */
  readonly value: ConfigContext;
  readonly #read = new Set<Member>();

  constructor(
    private context: ConfigContext,
    reads: Reads,
  ) {
    const read = (member: Member): unknown => {
      if (reads.isOpen) reads.value(`the context's ${member}`, this.context[member]);
      else if (!this.#read.has(member)) reads.refuse(`first reads the context's ${member} in a tap`);
      this.#read.add(member);
      return this.context[member];
    };
    this.value = {} as ConfigContext;
    for (const member of Object.keys(context) as Member[])
      Object.defineProperty(this.value, member, { get: () => read(member), enumerable: true });
  }

  hasRead(member: Member): boolean {
    return this.#read.has(member);
  }

  /** Switches to another context if the config would have come out the same with it, and says whether it did. */
  switchTo(context: ConfigContext): boolean {
    const fits = [...this.#read].every((member) => isDeepStrictEqual(context[member], this.context[member]));
    if (fits) this.context = context;
    return fits;
  }
}
