import { digestData } from "../digest.ts";
import { type Environment, variable } from "./environment.ts";

/** Stands for the list of names, for code that loops over the variables. No variable can have this name. */
const ALL_NAMES = "=names";

/** `env`, but it tells `onRead` the name of each variable that is read. */
export function observeVariables<T extends Environment>(env: T, onRead: (name: string) => void): T {
  const note = (name: string | symbol): void => {
    if (typeof name === "string") onRead(name);
  };
  return new Proxy(env, {
    get(target, name) {
      note(name);
      return Reflect.get(target, name);
    },
    has(target, name) {
      note(name);
      return Reflect.has(target, name);
    },
    getOwnPropertyDescriptor(target, name) {
      note(name);
      return Reflect.getOwnPropertyDescriptor(target, name);
    },
    ownKeys(target) {
      note(ALL_NAMES);
      return Reflect.ownKeys(target);
    },
    // `process.env` refuses the partial descriptor that a proxy's default assignment would give it.
    set: (target, name, value) => Reflect.set(target, name, value),
  });
}

/** A digest of what a plugin gets for a variable, from `process.env` and from `env`, the option of the build. */
export function digestVariable(name: string, env: Environment): string {
  const read = (from: Environment): unknown => {
    if (name === ALL_NAMES) return Object.keys(from).sort();
    const value = variable(from, name);
    // An inherited method, such as `hasOwnProperty`, is no variable.
    return typeof value === "string" ? value : null;
  };
  return digestData([read(process.env), read(env)]);
}
