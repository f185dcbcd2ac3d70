import {
  type Binary,
  LC,
  LoadCommands,
  PAYLOAD_SECTIONS,
  readMachO,
  type View,
} from "../../../snapshot/index.ts";
import { codePadding, restoreCodeAddress } from "./macho-placement.ts";
import { carryMachOSymbols } from "./macho-symbols.ts";
import { applyMoves, blobSymbols, bytesOf, findMoves, LOADER, mislinked, type Recipe } from "./moves.ts";
import { LARGEST_PAGE, type Loaded, type Plan } from "./plan.ts";
import { cannotRelink } from "./refusals.ts";

const BSS_SECTION = "__DATA,__dart_bss";
const S_ATTR_DEBUG = 0x02000000;

/** Linkers rebuild unwind sections and drop DWARF, so these go through under other names. */
interface Disguised {
  readonly section: Loaded;
  readonly alias: string;
}

const DWARF_ALIAS = "__DART_DWARF";

export function machORecipe(plan: Plan, payload: Uint8Array): Recipe {
  const { binary } = plan.snapshot;
  const debug = binary.sections.filter((section): section is Loaded => section.kind === "debug");
  if (debug.reduce((sum, { size }) => sum + size, 0) > binary.bytes.length || debug.length > 16) {
    throw cannotRelink("its DWARF sections overlap");
  }
  const disguised = [
    ...plan.unwind.map((section, index) => ({ section, alias: `__TEXT,__dart_unwind${index}` })),
    ...debug.map((section, index) => ({ section, alias: `${DWARF_ALIAS},__dart_debug${index}` })),
  ];
  return {
    files: {
      "snapshot.s": assembly(plan, disguised),
      "payload.bin": payload,
      "code.bin": bytesOf(plan, plan.code),
      "bss.bin": bytesOf(plan, plan.bss),
      ...Object.fromEntries(disguised.map(({ section }, index) => [`${index}.bin`, bytesOf(plan, section)])),
    },
    linkerArgs: linkerArgs(binary),
    finish(bytes) {
      const commands = new LoadCommands(bytes);
      reveal(commands, disguised);
      restoreCodeAddress(plan, commands);
      const linked = readMachO(bytes);
      const moves = findMoves(plan, linked, BSS_SECTION);
      const uuid = commands.first(LC.UUID);
      if (!uuid) throw mislinked("it has no UUID");
      if (moves.get(plan.code) === 0) uuid.bytes.write(binary.buildId ?? "", 8, "hex");
      else if (debug.length > 0) throw mislinked("it moved the code away from its DWARF");
      applyMoves(plan, linked, moves, uuid.bytes.byteOffset - bytes.byteOffset);
      return carryMachOSymbols(plan, commands, moves);
    },
  };
}

function linkerArgs({ apple }: Binary): string[] {
  return [
    ...[
      "-current_version",
      apple?.currentVersion ?? "0",
      "-compatibility_version",
      apple?.compatibilityVersion ?? "0",
    ],
    ...(apple?.encryptable ? ["-encryptable"] : apple?.platform === "ios" ? ["-no_encryption"] : []),
    ...(apple?.extensionSafe ? ["-application_extension"] : []),
    // The file is edited after the link, which would break a signature. This leaves room for a later one.
    ...["-no_adhoc_codesign", "-headerpad", "0x40"],
    // A second writable segment would cost another page.
    "-no_data_const",
  ];
}

function assembly(plan: Plan, disguised: readonly Disguised[]): string {
  const hidden = (name: string): string => `.private_extern _${name}\n_${name}:`;
  const lines = [
    ...[".text", ...codePadding(plan), "Lcode:", '.incbin "code.bin"'],
    ...blobSymbols(plan, "instructions", "Lcode", plan.code.address),
    ...[`.section ${BSS_SECTION}`, ".balign 8", '.incbin "bss.bin"'],
    ...[`.section ${PAYLOAD_SECTIONS.macho}`, ".balign 4", hidden(LOADER.payload), '.incbin "payload.bin"'],
    ...[".const", ".balign 4", hidden(LOADER.capacity), `.long ${plan.capacity}`],
    ...disguised.flatMap(({ section, alias }, index) => [
      `.section ${alias}`,
      `.balign ${section.kind === "unwind" ? 8 : 1}`,
      `.incbin "${index}.bin"`,
    ]),
    `.private_extern _${LOADER.data}`,
    `.zerofill __DATA,__dart_inflated,_${LOADER.data},${plan.capacity},${Math.log2(LARGEST_PAGE.macho)}`,
    ...blobSymbols(plan, "data", `_${LOADER.data}`, plan.data.address),
  ];
  return `${lines.join("\n")}\n`;
}

/** Gives the disguised sections their names back. */
function reveal(commands: LoadCommands, disguised: readonly Disguised[]): void {
  const rename = (view: View, at: number, name: string): void => {
    view.bytes.fill(0, at, at + 16).write(name, at, 16);
  };
  for (const header of commands.sectionHeaders()) {
    const name = `${header.text(16, 16)},${header.text(0, 16)}`;
    const original = disguised.find(({ alias }) => alias === name)?.section;
    // Apple's linker writes a table of its own even for code that has no unwind information.
    if (disguised.some(({ section }) => section.name === name)) rename(header, 0, "__dart_unused");
    if (!original) continue;
    const [segment = "", section = ""] = original.name.split(",");
    rename(header, 0, section);
    rename(header, 16, segment);
    if (original.kind === "debug") header.bytes.writeUInt32LE(S_ATTR_DEBUG, 64);
  }
  for (const segment of commands.all(LC.SEGMENT_64)) {
    if (segment.text(8, 16) === DWARF_ALIAS) rename(segment, 8, "__DWARF");
  }
}
