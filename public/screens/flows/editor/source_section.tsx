import React, { useRef } from 'react';
import {
  defaultFileFilter,
  FOLDER_DEFAULTS as FOLDER,
  HTTP_DEFAULTS as HTTP,
} from '../../../../common/flow_defaults';
import type { FolderSource, HttpSource } from '../../../../common/flows';
import type { ApiOutput } from '../../../api_client';
import { Disclosure } from '../../../components/disclosure';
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
import { ReadFields } from '../../../components/form/read_fields';
import type { ReadOptionsPart } from '../../../components/form/read_fields';
import { Hint, Section } from '../../../components/layout';
import type { Recipe, SourceDraft } from './draft';
import { ScheduleFields } from './schedule_fields';

export type Setup = ApiOutput<'flowSetup'>;
type AnySource = Recipe['source'];

export function SourceSection({
  value,
  onChange,
  setup,
  read,
}: Part<AnySource> & { setup: Setup; read: ReadOptionsPart }) {
  // Switching to the other kind and back keeps what was typed.
  const byType = useRef<Record<AnySource['type'], AnySource>>({
    folder: { type: 'folder', root: setup.roots[0] },
    http: { type: 'http' },
  });
  const kind = (
    <ChoiceField
      label="Files come from"
      choices={[
        ['folder', 'A watched folder'],
        ['http', 'HTTP posts'],
      ]}
      value={value.type}
      onChange={(type) => {
        byType.current[value.type] = value;
        onChange(byType.current[type]);
      }}
    />
  );
  return (
    <Section title="Source">
      <Grid>
        {kind}
        {value.type === 'folder' ? (
          <FolderFields {...{ value, onChange, setup }} defaultFilter={defaultFileFilter(read.value)} />
        ) : (
          <HttpFields {...{ value, onChange }} />
        )}
      </Grid>
      {value.type === 'folder' ? (
        <FolderLimits {...{ value, onChange }} />
      ) : (
        <Hint>The address to post to is shown once the flow is saved.</Hint>
      )}
      <Disclosure title="How to read" initiallyOpen={read.value !== undefined}>
        <ReadFields {...read} />
      </Disclosure>
    </Section>
  );
}

interface PlaceProps extends Part<{ root?: string; directory: string }> {
  labels: [root: string, directory: string];
  roots: string[];
  mustBeWritable?: boolean;
}

export function PlaceFields({ labels, roots, mustBeWritable, ...place }: PlaceProps) {
  const member = membersOf(place);
  const none = `The server's config has no ${mustBeWritable ? 'writable ' : ''}root.`;
  return (
    <>
      <ChoiceField
        label={labels[0]}
        help={roots.length === 0 ? none : undefined}
        choices={asChoices(roots)}
        foreign="(not on this server)"
        {...member('root')}
      />
      <TextField label={labels[1]} placeholder="The root itself" keepEmpty {...member('directory')} />
    </>
  );
}

function FolderFields({
  setup,
  defaultFilter,
  ...source
}: Part<SourceDraft<FolderSource>> & { setup: Setup; defaultFilter: string }) {
  const { value, onChange } = source;
  const member = membersOf({ onChange, value: { recursive: FOLDER.recursive, ...value } });
  const { root, directory = '', after = FOLDER.after, moveTo } = value;
  return (
    <>
      <PlaceFields
        labels={['Root', 'Directory']}
        roots={setup.roots}
        value={{ root, directory }}
        onChange={(place) => onChange({ ...value, ...place })}
      />
      <SwitchField label="Include subfolders" {...member('recursive')} />
      <TextField
        code
        label="File filter"
        help="A regular expression for the whole name. Its default follows the format under How to read."
        placeholder={defaultFilter}
        {...member('fileFilter')}
      />
      <TextField
        label="Polling interval"
        help="Such as 30s, 5m or 2h."
        placeholder={FOLDER.interval}
        {...member('interval')}
      />
      <ScheduleFields label="Schedule" help="In place of the interval." {...member('schedule')} />
      <ChoiceField
        label="Afterwards"
        help={after === 'keep' ? undefined : 'Only once every row is verified. The root must be writable.'}
        choices={[
          ['keep', 'Keep the file'],
          ['move', 'Move the file'],
          ['delete', 'Delete the file'],
        ]}
        value={after}
        onChange={(choice) =>
          onChange({
            ...value,
            after: choice,
            moveTo: choice === 'move' ? { root: setup.writableRoots[0], directory: 'done' } : undefined,
          })
        }
      />
      {after === 'delete' && (
        <SwitchField label="Delete copies of loaded files too" {...member('dropCopies')} />
      )}
      {moveTo && (
        <PlaceFields
          labels={['Move to root', 'Move to directory']}
          roots={setup.writableRoots}
          mustBeWritable
          value={moveTo}
          onChange={member('moveTo').onChange}
        />
      )}
    </>
  );
}

function FolderLimits(source: Part<SourceDraft<FolderSource>>) {
  const member = membersOf(source);
  const { pathFilter, minAge, maxAge, minSize, maxSize, hiddenFiles, order = FOLDER.order } = source.value;
  return (
    <Disclosure
      title="Which files, and in what order"
      initiallyOpen={[pathFilter, minAge, maxAge, minSize, maxSize, hiddenFiles].some(Boolean)}
    >
      <Grid>
        <TextField label="Minimum age" help="Such as 10m." {...member('minAge')} />
        <TextField label="Maximum age" help="Such as 7d." {...member('maxAge')} />
        <TextField label="Minimum size" help="Such as 1KB." {...member('minSize')} />
        <TextField label="Maximum size" help="Such as 2GB." {...member('maxSize')} />
        <TextField
          code
          label="Path filter"
          help="A regular expression for the whole path of a subfolder."
          {...member('pathFilter')}
        />
        <TextField
          label="Settling time"
          help="How long a file must stay unchanged before it is read."
          placeholder={FOLDER.settleTime}
          {...member('settleTime')}
        />
        <TextField
          label="Quiet time"
          help="The same, before a text file is moved or deleted."
          placeholder={FOLDER.quietTime}
          {...member('quietTime')}
        />
        <NumberField label="Files per poll" unset={FOLDER.filesPerPoll} {...member('filesPerPoll')} />
        <ChoiceField
          label="Order"
          choices={[
            ['oldest', 'Oldest first'],
            ['newest', 'Newest first'],
          ]}
          {...member('order')}
          value={order}
        />
        <SwitchField label="Include hidden files" {...member('hiddenFiles')} />
      </Grid>
    </Disclosure>
  );
}

function HttpFields(source: Part<SourceDraft<HttpSource>>) {
  const member = membersOf(source);
  const whenFull = 'Past it, a post is answered with 429.';
  return (
    <>
      <TextField label="Largest file" placeholder={HTTP.maxSize} {...member('maxSize')} />
      <NumberField
        label="Most files in the queue"
        help={whenFull}
        unset={HTTP.queueFiles}
        {...member('queueFiles')}
      />
      <TextField
        label="Largest queue"
        help={whenFull}
        placeholder={HTTP.queueSize}
        {...member('queueSize')}
      />
      <Texts
        label="Sender roles"
        help="Users with these roles may post to this flow, and do nothing else."
        noun="role"
        {...member('senderRoles')}
      />
    </>
  );
}
