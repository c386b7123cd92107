/** What a folder destination writes, and when. */
import React from 'react';
import { MERGE_DEFAULTS } from '../../../../common/flow_defaults';
import type { FolderDestination } from '../../../../common/flows';
import { COMPRESSIONS } from '../../../../common/formats';
import type { Compression, OutputFormat } from '../../../../common/formats';
import {
  asChoices,
  ChoiceField,
  Grid,
  membersOf,
  NumberField,
  SwitchField,
  TextField,
} from '../../../components/form/fields';
import type { Part } from '../../../components/form/fields';
import { Texts } from '../../../components/form/lists';
import { FORMAT_NAMES } from '../../../format';
import type { FolderDraft } from './draft';

const FORMATS = (Object.keys(COMPRESSIONS) as OutputFormat[]).map((format): [OutputFormat, string] => [
  format,
  FORMAT_NAMES[format],
]);

export function OutputFields(destination: Part<FolderDraft>) {
  const { value, onChange } = destination;
  const { format, compression, merge } = value;
  const member = membersOf(destination);

  /** Options that the new format does not have would be refused, with no field left to clear them in. */
  function setFormat(chosen: FolderDestination['format']) {
    const partitionBy = chosen === 'original' ? undefined : value.partitionBy;
    onChange({
      ...value,
      format: chosen,
      compression: undefined,
      stripeSize: undefined,
      partitionBy,
      merge: merge && { ...merge, as: undefined },
    });
  }

  return (
    <>
      <Grid width={220}>
        <ChoiceField
          label="Write as"
          choices={[['original', 'The original bytes'], ...FORMATS]}
          value={format}
          onChange={setFormat}
        />
        {format !== 'original' && (
          <ChoiceField<Compression>
            label="Compression"
            choices={asChoices(COMPRESSIONS[format])}
            {...member('compression')}
            value={compression ?? COMPRESSIONS[format][0]}
          />
        )}
        {format === 'orc' && (
          <TextField
            label="Stripe size"
            help="From 1KB to 256MB."
            placeholder="64MB"
            {...member('stripeSize')}
          />
        )}
        <ChoiceField
          label="If other content has the name"
          choices={[
            ['fail', 'Fail the file'],
            ['replace', 'Replace that content'],
            ['skip', 'Keep it, and skip the file'],
          ]}
          {...member('ifTaken')}
        />
        {format !== 'original' && (
          <Texts
            label="Partition by"
            help="Each column becomes a level of key=value folders."
            noun="column"
            {...member('partitionBy')}
          />
        )}
      </Grid>
      <Grid width={220}>
        <SwitchField
          label="Merge small files"
          help={merge && 'As soon as one of these is reached.'}
          value={merge !== undefined}
          onChange={(on) => member('merge').onChange(on ? {} : undefined)}
        />
        {merge && <MergeFields {...member('merge')} value={merge} />}
        {merge && format === 'original' && (
          <ChoiceField
            label="Join them"
            choices={[
              ['lines', 'As lines of text'],
              ['bytes', 'As bytes, end to end'],
              ['zip', 'In a zip archive'],
            ]}
            value={merge.as ?? 'lines'}
            onChange={(as) => member('merge').onChange({ ...merge, as: as === 'lines' ? undefined : as })}
          />
        )}
      </Grid>
    </>
  );
}

function MergeFields(merge: Part<NonNullable<FolderDraft['merge']>>) {
  const member = membersOf(merge);
  return (
    <>
      <NumberField label="Waiting files" unset={MERGE_DEFAULTS.files} {...member('files')} />
      <TextField label="Their size" placeholder={MERGE_DEFAULTS.size} {...member('size')} />
      <TextField label="Longest wait" placeholder={MERGE_DEFAULTS.age} {...member('age')} />
    </>
  );
}
