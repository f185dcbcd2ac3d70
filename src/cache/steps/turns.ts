import { currentScope } from "./scope.ts";

/** For each command, when the latest step with each key will have stored its result. */
const storedByCommand = new WeakMap<object, Map<string, Promise<unknown>>>();

/** The builders of one command take turns at equal steps, so that all but the first find the result in the cache. */
export function inTurn<T>(key: string, obtain: () => Promise<T>, store: () => Promise<void>): Promise<T> {
  const { command } = currentScope();
  if (!command) return obtain();
  const stored = storedByCommand.get(command) ?? new Map<string, Promise<unknown>>();
  storedByCommand.set(command, stored);
  const result = stored.get(key)?.then(obtain) ?? obtain();
  stored.set(key, Promise.allSettled([result.then(store)]));
  return result;
}
