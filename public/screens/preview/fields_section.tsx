import { EuiButton, EuiCheckbox, EuiFieldText, EuiText } from '@elastic/eui';
import React, { useMemo, useState } from 'react';
import type { MutableRefObject, ReactNode } from 'react';
import type { FieldType } from '../../../common/options';
import type { Field, PlanPreview } from '../../../common/plan';
import { typeName } from '../../../common/values';
import type { ValueType } from '../../../common/values';
import { plural } from '../../../common/wording';
import { own } from '../../choices';
import { SearchBox, Select } from '../../components/controls';
import { TimeZoneSelect } from '../../components/form/time_zone_select';
import { Hint, Row, Section, Stack } from '../../components/layout';
import type { Action } from '../../components/message';
import { ListTable } from '../../components/table';
import { Distribution } from './distribution';
import { flatten } from './overrides';
import type { FieldRow, Overrides } from './overrides';
import { errorsOf, waysOut } from './problems';

/** OpenSearch's own language analyzers. */
const LANGUAGES =
  `arabic armenian basque bengali brazilian bulgarian catalan cjk czech danish dutch english estonian
  finnish french galician german greek hindi hungarian indonesian irish italian latvian lithuanian norwegian persian
  portuguese romanian russian sorani spanish swedish thai turkish`.split(/\s+/);
const languageChoice = (name: string): [string, string] => [
  name,
  name === 'cjk' ? 'Chinese, Japanese, Korean' : name[0].toUpperCase() + name.slice(1),
];

const INDENT_PX = 16;
const DEEPEST_INDENT = 5;

interface FieldsSectionProps {
  fields: Field[];
  preview: PlanPreview;
  overrides: Overrides;
  search: string;
  setSearch(search: string): void;
  searchInput: MutableRefObject<HTMLInputElement | null>;
  onRenameIndex(): void;
}

export function FieldsSection({
  fields,
  preview,
  overrides,
  search,
  setSearch,
  searchInput,
  onRenameIndex,
}: FieldsSectionProps) {
  const rows = useMemo(() => flatten(fields), [fields]);
  const sought = search.toLowerCase();
  const found = rows.filter(({ field }) =>
    [field.key, field.name].some((text) => text.toLowerCase().includes(sought)),
  );

  const included = (field: Field) => overrides.ofField(field.key).include ?? field.include;
  const errors = errorsOf(preview);
  const errorOf = ({ key }: Field) => errors.find(({ field }) => field === key);
  const cell = ({ field, parents }: FieldRow) => ({
    field,
    overrides,
    invalid: errorOf(field) !== undefined,
    disabled: ![...parents, field].every(included),
  });

  return (
    <Section
      title={plural(rows.length, 'field')}
      actions={
        <SearchBox
          label="Search fields"
          inputRef={(input) => (searchInput.current = input)}
          value={search}
          onChange={setSearch}
        />
      }
    >
      <ListTable
        label="Fields"
        items={found}
        perPage={20}
        scope={search}
        keyOf={({ field }) => `field:${field.key}`}
        empty="No field matches the search."
        columns={[
          {
            name: 'Load',
            width: '52px',
            render: (row) => (
              <EuiCheckbox
                id={`parquetIngestField${rows.indexOf(row)}`}
                type="inList"
                aria-label={`Load ${row.field.key}`}
                checked={!cell(row).disabled}
                disabled={!row.parents.every(included)}
                onChange={({ target }) =>
                  row.field.point
                    ? overrides.removePoint(row.field.key)
                    : overrides.setField(row.field.key, { include: target.checked })
                }
              />
            ),
          },
          {
            name: 'Name',
            width: '26%',
            render: (row) => (
              <div
                style={{
                  width: '100%',
                  paddingRight: 8,
                  paddingLeft: INDENT_PX * Math.min(row.parents.length, DEEPEST_INDENT),
                }}
              >
                <Name {...cell(row)} />
              </div>
            ),
          },
          {
            name: 'Mapping',
            render: (row) => {
              const error = errorOf(row.field);
              return (
                <Mapping {...cell(row)}>
                  {error ? (
                    <FieldError
                      message={error.message}
                      actions={waysOut(preview, overrides, error, onRenameIndex)}
                    />
                  ) : (
                    <Hint>{row.field.reason}</Hint>
                  )}
                </Mapping>
              );
            },
          },
          {
            name: 'Sampled values',
            width: '36%',
            render: ({ field }) => <Distribution summary={own(preview.summaries, field.key)} />,
          },
        ]}
      />
    </Section>
  );
}

function FieldError({ message, actions }: { message: string; actions: Action[] }) {
  return (
    <>
      <EuiText size="xs" color="danger">
        {message}
      </EuiText>
      <Row>
        {actions.map(({ label, onClick }) => (
          <EuiButton key={label} size="s" onClick={onClick}>
            {label}
          </EuiButton>
        ))}
      </Row>
    </>
  );
}

interface CellProps {
  field: Field;
  overrides: Overrides;
  disabled: boolean;
  invalid: boolean;
}

function Name({ field, overrides, disabled, invalid }: CellProps) {
  // An empty box is no override, yet it must stay empty while the user types.
  const [emptied, setEmptied] = useState(false);
  return (
    <Stack gap={4}>
      <EuiFieldText
        compressed
        fullWidth
        spellCheck={false}
        aria-label={`Name of ${field.key}`}
        disabled={disabled || field.point !== undefined}
        isInvalid={invalid}
        value={emptied ? '' : (overrides.ofField(field.key).name ?? field.name)}
        onBlur={() => setEmptied(false)}
        onChange={({ target }) => {
          setEmptied(target.value === '');
          overrides.setField(field.key, { name: target.value || undefined });
        }}
      />
      <Hint>
        {typeName(field.type)}
        {field.name !== field.column && `, renamed from “${field.column}”`}
        {field.renamed && <div>{field.renamed}</div>}
      </Hint>
    </Stack>
  );
}

function Mapping({ field, overrides, disabled, invalid, children }: CellProps & { children: ReactNode }) {
  const override = overrides.ofField(field.key);
  const type = override.type ?? field.mapping.type;
  const types = [...new Set([...field.choices, field.mapping.type, type])];
  return (
    <div style={{ width: '100%' }}>
      <Stack gap={4}>
        <div style={{ display: 'grid', gridTemplateColumns: '150px minmax(0, 220px)', gap: 8 }}>
          {types.length === 1 ? (
            <EuiText size="s" color={disabled ? 'subdued' : 'default'} style={{ alignSelf: 'center' }}>
              {type}
            </EuiText>
          ) : (
            <Select
              label={`Type of ${field.key}`}
              disabled={disabled}
              isInvalid={invalid}
              value={type}
              choices={types}
              onChange={(chosen) =>
                overrides.setField(field.key, { type: chosen as FieldType, analyzer: undefined })
              }
            />
          )}
          {type === 'text' && (field.choices.length > 0 || override.analyzer) && (
            <Select
              label={`Language of ${field.key}`}
              disabled={disabled}
              value={override.analyzer ?? ''}
              choices={[['', 'Any language'], ...LANGUAGES.map(languageChoice)]}
              onChange={(analyzer) => overrides.setField(field.key, { analyzer: analyzer || undefined })}
            />
          )}
          {lacksZone(field.type) && (
            <TimeZoneSelect
              aria-label={`Time zone of ${field.key}`}
              disabled={disabled}
              unset={overrides.options.timeZone}
              zone={override.timeZone}
              onZone={(timeZone) => overrides.setField(field.key, { timeZone })}
            />
          )}
        </div>
        {children}
      </Stack>
    </div>
  );
}

function lacksZone(type: ValueType): boolean {
  if (type.kind === 'list') return lacksZone(type.element);
  if (type.kind === 'map') return lacksZone(type.value);
  return type.kind === 'timestamp' && !type.utc;
}
