/** Opens a file as its processors leave it. Planning and loading both read through this. */
import { posix } from 'path';
import type { InputFormat, ReadOptions } from '../../../common/formats';
import type { Limits } from '../../../common/limits';
import { Problem } from '../../../common/problem';
import { digest } from '../basics/digest';
import { openRecords } from './processors/custom/record_file';
import { columnsNamedBy } from '../sources/processing';
import { rowFilterOf } from './edits/row_filter';
import { editedTable } from './edits/table';
import { addressesBefore, applyEdits, columnOf, pathTo } from './edits/views';
import { openFormat } from '../formats';
import type { Table } from '../formats/format';
import { asFolderText, withNotedTypes } from '../formats/partition_types';
import { place, type Constant } from '../columns/schema';
import { openStore } from '../stores';
import { deltaOf, openDeltaPart } from '../sources/delta/part';
import type { Part } from '../sources/entry';
import type { OpenFile, StoreAddress } from '../stores/store';

type Processed = Pick<Part, 'path' | 'constants' | 'processing' | 'read'> & { store: StoreAddress };

export interface OpenPart {
  table: Table;
  constants: Constant[];
  /** Unset for a processor's records. */
  format?: InputFormat;
  identityOptions?: ReadOptions;
}

async function openUnedited(
  file: OpenFile,
  part: Processed,
  limits: Limits,
): Promise<Omit<OpenPart, 'constants'>> {
  if (part.processing?.records) return { table: await openRecords(file) };
  const delta = deltaOf(part);
  if (delta) return openDeltaPart(file, delta, limits);
  const { name = posix.basename(part.path), options = {}, glance } = part.read ?? {};
  const key = digest(part.store, part.path, file.size, file.stamp);
  return openFormat(file, { name, key, options, limits, glance });
}

const withText = (table: Table, addresses: string[] = []) =>
  (addresses.length > 0 && table.asWritten?.(addresses)) || table;

function constantsWithText(constants: Constant[], addresses: string[] = []): Constant[] {
  return place(constants).map(({ address, inferred }, at) =>
    inferred && addresses.includes(address) ? asFolderText(constants[at]) : constants[at],
  );
}

export async function openPart(file: OpenFile, part: Processed, limits: Limits): Promise<OpenPart> {
  const { table, ...found } = await openUnedited(file, part, limits);
  const { edits = [] } = part.processing ?? {};
  const asText = part.read?.asText;
  const given = withNotedTypes(part.constants, table.partitionNote);
  if (edits.length === 0)
    return { table: withText(table, asText), constants: constantsWithText(given, asText), ...found };
  const edit = ({ columns }: Table) => applyEdits(columns, given, edits);
  const unedited = withText(table, addressesBefore(edit(table).views, table.columns, asText));
  const edited = edit(unedited);
  const constants = edited.views.filter(({ position }) => position === undefined);
  return {
    table: editedTable(unedited, edited, limits),
    constants: constantsWithText(
      constants.map((view) => ({ ...columnOf(view), json: view.json })),
      asText,
    ),
    ...found,
  };
}

/** Throws if the latest edit does not suit one of these parts. Returns the columns that it names and finds. */
export async function tryLastEdit(store: StoreAddress, parts: Part[], limits: Limits): Promise<string[]> {
  const found = new Set<string>();
  for (const part of parts) {
    const edits = part.processing?.edits ?? [];
    const file = await openStore(store).open(part.path);
    try {
      const { columns, partitionNote } = (await openUnedited(file, { ...part, store }, limits)).table;
      const constants = withNotedTypes(part.constants, partitionNote);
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
