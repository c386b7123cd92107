import { EuiFieldText, EuiSelect, EuiSwitch } from '@elastic/eui';
import React from 'react';
import { defaultFileFilter, fileFilterFor } from '../../../common/flow_defaults';
import { INPUT_FORMATS } from '../../../common/formats';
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
        <EuiSelect
          compressed
          prepend="From folders, take"
          aria-label="From folders, take"
          value={scan.text}
          options={SCANS.map(({ text }) => ({ value: text, text }))}
          onChange={({ target }) => change({ filter: SCANS[target.selectedIndex].filter })}
        />
      </div>
      {scan === OWN_PATTERN && (
        <div style={{ flex: '1 1 160px' }}>
          <EuiFieldText
            compressed
            fullWidth
            spellCheck={false}
            aria-label="File filter, a regular expression for the whole name"
            placeholder="A regular expression: .*\.parquet"
            value={draft.filter}
            onChange={({ target }) => change({ filter: target.value })}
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
