/** Opens a file as its processors leave it. Planning and loading both read through this. */
import { posix } from 'path';
import type { InputFormat, ReadOptions } from '../../../common/formats';
import type { Limits } from '../../../common/limits';
import { Problem } from '../../../common/problem';
import { digest } from '../basics/digest';
import { openRecords } from './processors/custom/record_file';
import { columnsNamedBy } from '../sources/processing';
import { omissionsOf, testedBy, withoutRowText } from './edits/omissions';
import { expectReachable } from './edits/reachable';
import { rowFilterOf } from './edits/row_filter';
import { editedTable } from './edits/table';
import { applyEdits, columnOf, originsOf, pathTo } from './edits/views';
import { withChosenTypes, withDates } from './parsing/readings';
import { openFormat } from '../formats';
import type { Omissions } from '../formats/omissions';
import type { Opening, Table } from '../formats/format';
import { asFolderText, withNotedTypes } from '../formats/partition_types';
import { keysOf, place, type Constant } from '../columns/schema';
import { openStore } from '../stores';
import { deltaOf, openDeltaPart } from '../sources/delta/part';
import type { Part } from '../sources/entry';
import type { OpenFile, StoreAddress } from '../stores/store';

type StoredPart = Pick<Part, 'path' | 'constants' | 'processing' | 'read'> & { store: StoreAddress };

export interface OpenPart extends Pick<Table, 'guessed'> {
  table: Table;
  constants: Constant[];
  /** Unset for a processor's records. */
  format?: InputFormat;
  identityOptions?: ReadOptions;
}

/** See `Opening.key`. */
export const keyOf = (file: OpenFile, store: StoreAddress, path: string) =>
  digest(store, path, file.size, file.stamp);

function openingOf(file: OpenFile, part: StoredPart, limits: Limits, omissions?: Omissions): Opening {
  const { name = posix.basename(part.path), options = {}, glance, guess } = part.read ?? {};
  return { name, key: keyOf(file, part.store, part.path), options, limits, glance, guess, omissions };
}

async function openFile(
  file: OpenFile,
  part: StoredPart,
  opening: Opening,
): Promise<Omit<OpenPart, 'constants'>> {
  if (part.processing?.records) return { table: await openRecords(file, part.processing.layout) };
  const delta = deltaOf(part);
  return delta ? openDeltaPart(file, delta, opening.limits) : openFormat(file, opening);
}

/** The table that the edits work on. `recognizesDates`: see `withDates`. */
async function openUnedited(file: OpenFile, part: StoredPart, opening: Opening, recognizesDates = true) {
  const { table, ...found } = await openFile(file, part, opening);
  const { edits = [], records } = part.processing ?? {};
  const { asText = [] } = part.read ?? {};
  const { columns } = table;
  const constants = withNotedTypes(part.constants, table.partitionNote);
  const omitted = opening.omissions?.columns(columns) ?? new Set<string>();
  let written = asText;
  let testedAsText: string[] = [];
  if (edits.length > 0) {
    const { views, filters } = applyEdits(columns, constants, edits);
    // A mask works on what the file says, so that 007 and 1.50 give the same hash in every file.
    written = originsOf(views, columns)
      .filter(({ view: { derived, members }, address, source }) =>
        derived
          ? omitted.has(source) && !/list|struct|map/.test(derived.from.type.kind)
          : !members && asText.includes(address),
      )
      .map(({ source }) => source);
    testedAsText = filters
      .filter(({ filter }) => !/^[<>]/.test(filter.operator))
      .flatMap((filter) => testedBy(filter, columns));
  }
  const text = (written.length > 0 && table.asWritten?.(written)) || table;
  const exceptions = {
    untouched: new Set([...written, ...omitted]),
    unrecognized: (address: string) => !recognizesDates || testedAsText.includes(address),
  };
  return { ...found, constants, table: records ? text : await withDates(text, exceptions, opening) };
}

function constantsWithText(constants: Constant[], addresses: string[] = []): Constant[] {
  return place(constants).map(({ address, inferred }, at) =>
    inferred && addresses.includes(address) ? asFolderText(constants[at]) : constants[at],
  );
}

/** What a custom processor is given may be left out later, and must stay the same for its rows to keep their ids. */
export async function openPart(
  file: OpenFile,
  part: StoredPart,
  limits: Limits,
  { forProcessor = false } = {},
): Promise<OpenPart> {
  const { edits = [] } = part.processing ?? {};
  const { asText, asTypes, excluded } = part.read ?? {};
  const known = omissionsOf(edits, excluded);
  const omissions = forProcessor ? { columns: () => new Set<string>(), ...known, hidesValues: true } : known;
  const opening = openingOf(file, part, limits, omissions);
  const {
    table: unedited,
    constants: given,
    ...found
  } = await openUnedited(file, part, opening, !forProcessor);
  const edited = edits.length > 0 ? applyEdits(unedited.columns, given, edits) : undefined;
  const constants = edited?.views.flatMap((view) =>
    view.position === undefined ? { ...columnOf(view), json: view.json } : [],
  );
  const table = await withChosenTypes(edited ? editedTable(unedited, edited, limits) : unedited, asTypes, {
    ...opening,
    key: digest(opening.key, edits, asText),
  });
  if (excluded) {
    const keys = new Set(keysOf(table.columns).values());
    expectReachable(
      table.columns,
      excluded.filter((key) => !keys.has(key)),
      excluded,
    );
  }
  return {
    ...found,
    table: omissions ? withoutRowText(table) : table,
    constants: constantsWithText(constants ?? given, asText),
  };
}

/** Throws if the latest edit does not suit one of these parts. Returns the columns that it names and finds. */
export async function tryLastEdit(store: StoreAddress, parts: Part[], limits: Limits): Promise<string[]> {
  const found = new Set<string>();
  for (const part of parts) {
    const edits = part.processing?.edits ?? [];
    const file = await openStore(store).open(part.path);
    try {
      // A later step may leave out any column.
      const omissions = omissionsOf([...edits, { kind: 'select', columns: [] }]);
      const stored = { ...part, store };
      const { table, constants } = await openUnedited(
        file,
        stored,
        openingOf(file, stored, limits, omissions),
      );
      const { columns } = table;
      const { views } = applyEdits(columns, constants, edits.slice(0, -1));
      for (const path of edits.slice(-1).flatMap(columnsNamedBy)) {
        if (pathTo(views, path).length > 0) found.add(path);
      }
      for (const filter of applyEdits(columns, constants, edits).filters) rowFilterOf(filter, limits);
    } catch (error) {
      if (!(error instanceof Problem) || !part.relativePath) throw error;
      throw new Problem(error.kind, `${part.relativePath}: ${error.message}`);
    } finally {
      await file.close();
    }
  }
  return [...found];
}
