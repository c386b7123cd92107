/** How files are read, in a load and in a flow. */
import React from 'react';
import { FORMAT_CHOICES } from '../../../common/formats';
import type { ReadOptions } from '../../../common/formats';
import { own } from '../../choices';
import { FORMAT_NAMES } from '../../format';
import { useAction } from '../../hooks/use_action';
import { Hint, Stack } from '../layout';
import { Failure } from '../message';
import { ChoiceField, CodeArea, Field, Grid, membersOf, NumberField, TextField } from './fields';
import type { Part } from './fields';
import { FilePicker } from './file_picker';
import { Texts } from './lists';

export type ReadOptionsPart = Part<ReadOptions | undefined>;
/** `detected` is how the previewed file is read. */
type ReadingProps = ReadOptionsPart & { detected?: ReadOptions };
type Option = keyof ReadOptions;

/** With `choices` it is a select, with a `noun` a list of texts, and otherwise a box. */
interface OptionField<Value = unknown> {
  label: string;
  help?: string;
  choices?: Array<[Value, string]>;
  noun?: string;
  /** An example, or what applies while it is unset. */
  placeholder?: string;
}

/** For a flow, whose files are yet to come, and where the file has not shown it. */
const AUTOMATIC = 'Automatic';
const TAB_AS_TYPED = '\\t';

export const ENCODINGS: Array<[string, string]> = [
  ['utf-8', 'Unicode (UTF-8)'],
  ['utf-16le', 'Unicode (UTF-16LE)'],
  ['utf-16be', 'Unicode (UTF-16BE)'],
  ['windows-1252', 'Western (Windows-1252, Latin-1)'],
  ['iso-8859-15', 'Western (ISO-8859-15)'],
  ['macintosh', 'Western (Mac OS Roman)'],
  ['windows-1250', 'Central European (Windows-1250)'],
  ['iso-8859-2', 'Central European (ISO-8859-2)'],
  ['windows-1251', 'Cyrillic (Windows-1251)'],
  ['koi8-r', 'Cyrillic (KOI8-R)'],
  ['windows-1253', 'Greek (Windows-1253)'],
  ['windows-1254', 'Turkish (Windows-1254)'],
  ['windows-1255', 'Hebrew (Windows-1255)'],
  ['windows-1256', 'Arabic (Windows-1256)'],
  ['windows-1257', 'Baltic (Windows-1257)'],
  ['windows-1258', 'Vietnamese (Windows-1258)'],
  ['windows-874', 'Thai (Windows-874)'],
  ['shift_jis', 'Japanese (Shift JIS)'],
  ['euc-jp', 'Japanese (EUC-JP)'],
  ['gb18030', 'Chinese, simplified (GB18030)'],
  ['big5', 'Chinese, traditional (Big5)'],
  ['euc-kr', 'Korean (EUC-KR)'],
];

const DELIMITERS: Record<string, string> = { ',': 'Comma', ';': 'Semicolon', '\t': 'Tab', '|': 'Bar' };
const QUOTES: Record<string, string> = { '"': 'Double quote', "'": 'Single quote' };

const FIELDS: { [Name in Option]-?: OptionField<ReadOptions[Name]> } = {
  format: {
    label: 'Format',
    choices: FORMAT_CHOICES.map((format) => [
      format,
      format === 'all' ? 'Every format' : FORMAT_NAMES[format],
    ]),
  },
  encoding: { label: 'Encoding', choices: ENCODINGS },
  delimiter: { label: 'Delimiter', help: `One character, or ${TAB_AS_TYPED} for a tab.` },
  quotes: {
    label: 'Quotes',
    choices: [
      [true, 'Quotes enclose values'],
      [false, 'Quotes are plain text'],
    ],
  },
  quoteChar: { label: 'Quote character', help: 'One character.' },
  header: {
    label: 'Header',
    choices: [
      [true, 'The first row has the names'],
      [false, 'The first row is data'],
    ],
  },
  shortRows: {
    label: 'Short rows',
    choices: [[true, 'Their last fields are empty']],
    placeholder: 'Reject them',
  },
  skipLines: { label: 'Lines to skip', help: 'Such as a title above the header.' },
  decimalMark: {
    label: 'Decimal mark',
    choices: [
      ['.', 'Decimal point'],
      [',', 'Decimal comma'],
    ],
  },
  dateOrder: {
    label: 'Order of dates',
    choices: [
      ['dmy', 'Day first'],
      ['mdy', 'Month first'],
    ],
  },
  dateFormat: {
    label: 'Date formats',
    help: 'A pattern, or COLUMN=PATTERN. Unix times are epoch_second and epoch_millis.',
    noun: 'format',
    placeholder: 'dd.MM.yy',
  },
  records: { label: 'List of rows', help: 'Its key, in a JSON file that is one object.' },
  sheet: { label: 'Sheet', help: 'Its name, in a workbook that has several.' },
  nulls: {
    label: 'Texts for no value',
    help: 'An empty field needs no entry.',
    noun: 'text',
    placeholder: 'N/A',
  },
  schema: { label: 'Avro schema', help: 'It names and types the columns of CSV and TSV.' },
};

const OPTIONS = Object.keys(FIELDS) as Option[];

export const isReadOption = (option: string): option is Option => option in FIELDS;

/** Unset for a value that has no name. */
function nameOf(option: Option, value: unknown): string | undefined {
  if (option === 'delimiter' || option === 'quoteChar')
    return own(option === 'delimiter' ? DELIMITERS : QUOTES, String(value));
  return (FIELDS[option] as OptionField).choices?.find(([choice]) => choice === value)?.[1];
}

/** With no option set, there is no `read` at all. */
const optionsOf = ({ value = {}, onChange }: ReadOptionsPart) =>
  membersOf<ReadOptions>({
    value,
    onChange: (read) => onChange(Object.values(read).some((given) => given !== undefined) ? read : undefined),
  });

export function ReadFields(reading: ReadingProps) {
  return (
    <Stack>
      <Hint>For every file. Parquet and Avro files describe themselves, and need none of this.</Hint>
      <Grid>
        {OPTIONS.map((option) => (
          <ReadField key={option} option={option} {...reading} />
        ))}
      </Grid>
    </Stack>
  );
}

/** The options that are set, in a few words. */
export function describeReading(read: ReadOptions): string {
  const given = OPTIONS.filter((option) => read[option] !== undefined);
  return given.map((option) => nameOf(option, read[option]) ?? FIELDS[option].label).join(' · ');
}

export function ReadField({ option, detected, ...reading }: ReadingProps & { option: Option }) {
  const part = optionsOf(reading)(option) as Part<never>;
  const found = part.value === undefined ? detected?.[option] : undefined;
  const automatic = found === undefined ? AUTOMATIC : `Detected: ${nameOf(option, found) ?? found}`;
  const {
    choices,
    noun,
    placeholder = automatic,
    ...about
  } = FIELDS[option] as OptionField<string | boolean>;
  const field = { ...about, value: part.value, onChange: part.onChange as (value: unknown) => void };
  if (choices) return <ChoiceField {...field} choices={[[undefined, placeholder], ...choices]} />;
  if (noun) return <Texts {...field} noun={noun} placeholder={placeholder} />;
  if (option === 'schema') return <SchemaField {...field} />;
  if (option === 'skipLines') return <NumberField {...field} unset={placeholder} />;
  if (option !== 'delimiter') return <TextField {...field} placeholder={placeholder} />;
  return (
    <TextField
      {...field}
      placeholder={placeholder}
      value={field.value === '\t' ? TAB_AS_TYPED : field.value}
      onChange={(typed) => field.onChange(typed === TAB_AS_TYPED ? '\t' : typed)}
    />
  );
}

function SchemaField({ value = '', onChange }: Part<string | undefined>) {
  const reading = useAction(async (file: File) => onChange(await file.text()));
  return (
    <div style={{ gridColumn: '1 / -1' }}>
      <Grid width={480}>
        <Field {...FIELDS.schema}>
          <CodeArea
            compressed
            rows={5}
            placeholder="Paste the text of an .avsc file"
            value={value}
            onChange={({ target }) => onChange(target.value || undefined)}
          />
        </Field>
        <div style={{ alignSelf: 'center' }}>
          <FilePicker
            compressed
            fullWidth
            aria-label="Avro schema file"
            initialPromptText="Or select the .avsc file, or drag and drop it here"
            onFiles={([file]) => reading.start(file)}
          />
        </div>
        <Failure error={reading.error} title="Could not read the schema file" />
      </Grid>
    </div>
  );
}
