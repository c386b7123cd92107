import { EuiDescriptionList, EuiPanel } from '@elastic/eui';
import React from 'react';
import type { Status } from '../../../common/api';
import { formatBytes, formatCount } from '../../../common/wording';
import { useHost } from '../../host';

export function Requirements({ status: { limits, uploads, user, clusterVersion } }: { status: Status }) {
  const loader = useHost().onDataSource ? "the data source's account" : user;
  const free = Math.max(0, uploads.quotaBytes - uploads.usedBytes);
  const rules = {
    Formats:
      'Parquet, its partitioned folders and Delta tables, with no LZO or encryption. ' +
      'Avro and Arrow. CSV, TSV, NDJSON and JSON arrays, also in gzip or zstd. Excel (.xlsx). Zip archives of these. Files of any size.',
    Limits:
      `${formatCount(limits.files)} files in a run, ${formatCount(limits.columns)} columns, and ` +
      `${formatBytes(limits.valueBytes)} in one value. There is room for ${formatBytes(free)} of uploads.`,
    Permissions:
      `You load as ${loader}, who needs the rights to create, write and read the index on this ` +
      `OpenSearch ${clusterVersion}. Source files are never changed.`,
  };
  return (
    <EuiPanel paddingSize="m" role="region" aria-label="What can be loaded">
      <EuiDescriptionList
        compressed
        listItems={Object.entries(rules).map(([title, description]) => ({ title, description }))}
      />
    </EuiPanel>
  );
}
