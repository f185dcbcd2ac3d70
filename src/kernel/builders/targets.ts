import type { Program } from "../model/program.ts";
import type { Reference } from "../model/reference.ts";
import type { Member } from "../schema/nodes.ts";

/** A member itself, a reference to it, or its path, such as `dart:core#print`. */
export type MemberLike = Member | Reference | string;

export function toMember(program: Program, target: MemberLike): Member {
  if (typeof target === "string") return program.member(target);
  const found = target.kind === "Reference" ? target.declaration : target;
  if (found?.kind === "Field" || found?.kind === "Constructor" || found?.kind === "Procedure") return found;
  throw program.index.notFound(target.toString(), "member");
}
