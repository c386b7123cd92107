import { EuiSwitch } from '@elastic/eui';
import React from 'react';
import { defaultFileFilter, fileFilterFor } from '../../../common/flow_defaults';
import { INPUT_FORMATS } from '../../../common/formats';
import { Select } from '../../components/controls';
import { TextBox } from '../../components/form/fields';
import type { ChangeDraft, Draft } from '../../draft';
import { FORMAT_NAMES } from '../../format';

export const ALL_FORMATS = defaultFileFilter({ format: 'all' });
export const ANY_NAME = '.*';

/** With no filter, the server takes Parquet files. */
const PRESETS = [
  ...INPUT_FORMATS.map((format) => ({
    text: `${FORMAT_NAMES[format]} files`,
    filter: format === 'parquet' ? undefined : fileFilterFor([format]),
  })),
  { text: 'All these formats, and zip archives', filter: ALL_FORMATS },
];
const OWN_PATTERN = { text: 'Names that match…', filter: ANY_NAME };
const SCANS = [...PRESETS, OWN_PATTERN];

const scanOf = ({ filter }: Draft) => PRESETS.find((preset) => preset.filter === filter) ?? OWN_PATTERN;

/** Any file can be picked by itself, so all are listed, unless the user is trying out a pattern. */
export const listedNames = (draft: Draft) => (scanOf(draft) === OWN_PATTERN && draft.filter) || ANY_NAME;

/** What is taken from a folder that is picked. */
export function ScanOptions({ draft, changeDraft }: { draft: Draft; changeDraft: ChangeDraft }) {
  const change = (scan: Partial<Draft>) => changeDraft((current) => ({ ...current, ...scan }));
  const scan = scanOf(draft);
  return (
    <>
      <div style={{ flex: '0 1 290px' }}>
        <Select
          prepend="From folders, take"
          label="From folders, take"
          value={scan.text}
          choices={SCANS.map(({ text }) => text)}
          onChange={(chosen) => change({ filter: SCANS.find(({ text }) => text === chosen)?.filter })}
        />
      </div>
      {scan === OWN_PATTERN && (
        <div style={{ flex: '1 1 160px' }}>
          <TextBox
            aria-label="File filter, a regular expression for the whole name"
            placeholder="A regular expression: .*\.parquet"
            value={draft.filter ?? ''}
            onChange={(filter) => change({ filter })}
          />
        </div>
      )}
      <EuiSwitch
        compressed
        label="Include subfolders"
        checked={draft.recursive ?? true}
        onChange={({ target }) => change({ recursive: target.checked })}
      />
    </>
  );
}
