/** How files are read, in a load and in a flow. */
import React from 'react';
import { FORMAT_CHOICES } from '../../../common/formats';
import type { ReadOptions } from '../../../common/formats';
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
type Choices<Name extends Option> = Array<[ReadOptions[Name], string]>;

/** For a flow, whose files are yet to come, and where the file has not shown it. */
const AUTOMATIC = 'Automatic';
const TAB_AS_TYPED = '\\t';

/** The usual answers. */
const CHOICES: { [Name in Option]-?: Choices<Name> } = {
  format: FORMAT_CHOICES.map((format) => [format, format === 'all' ? 'Every format' : FORMAT_NAMES[format]]),
  encoding: [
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
  ],
  delimiter: [
    [',', 'Comma'],
    [';', 'Semicolon'],
    ['\t', 'Tab'],
    ['|', 'Bar'],
  ],
  quotes: [
    [true, 'Quotes enclose values'],
    [false, 'Quotes are plain text'],
  ],
  quoteChar: [
    ['"', 'Double quote'],
    ["'", 'Single quote'],
  ],
  shortRows: [[true, 'Their last fields are empty']],
  dateFormat: [],
  header: [
    [true, 'The first row has the names'],
    [false, 'The first row is data'],
  ],
  decimalMark: [
    ['.', 'Decimal point'],
    [',', 'Decimal comma'],
  ],
  dateOrder: [
    ['dmy', 'Day first'],
    ['mdy', 'Month first'],
  ],
  skipLines: [],
  nulls: [],
  records: [],
  sheet: [],
  schema: [],
};

export const ENCODINGS = CHOICES.encoding;

const LABELS: Record<Option, string> = {
  format: 'Format',
  encoding: 'Encoding',
  delimiter: 'Delimiter',
  quotes: 'Quotes',
  quoteChar: 'Quote character',
  header: 'Header',
  shortRows: 'Short rows',
  skipLines: 'Lines to skip',
  decimalMark: 'Decimal mark',
  dateOrder: 'Order of dates',
  dateFormat: 'Date formats',
  records: 'List of rows',
  sheet: 'Sheet',
  nulls: 'Texts for no value',
  schema: 'Avro schema',
};

export const isReadOption = (option: string): option is Option => option in LABELS;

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
        {(Object.keys(LABELS) as Option[]).map((option) => (
          <ReadField key={option} option={option} {...reading} />
        ))}
      </Grid>
    </Stack>
  );
}

/** The options that are set, in a few words. */
export function describeReading(read: ReadOptions): string {
  const given = (Object.keys(LABELS) as Option[]).filter((option) => read[option] !== undefined);
  const nameOf = (option: Option) => {
    const choices: Choices<Option> = CHOICES[option];
    return choices.find(([choice]) => choice === read[option])?.[1] ?? LABELS[option];
  };
  return given.map(nameOf).join(' · ');
}

export function ReadField({ option, detected, ...reading }: ReadingProps & { option: Option }) {
  const member = optionsOf(reading);
  const label = LABELS[option];
  const found = reading.value?.[option] === undefined ? detected?.[option] : undefined;
  const choices: Choices<Option> = CHOICES[option];
  const unset =
    found === undefined
      ? AUTOMATIC
      : `Detected: ${choices.find(([choice]) => choice === found)?.[1] ?? found}`;
  switch (option) {
    case 'delimiter': {
      const { value, onChange } = member(option);
      return (
        <TextField
          label={label}
          help={`One character, or ${TAB_AS_TYPED} for a tab.`}
          placeholder={unset}
          value={value === '\t' ? TAB_AS_TYPED : value}
          onChange={(typed) => onChange(typed === TAB_AS_TYPED ? '\t' : typed)}
        />
      );
    }
    case 'skipLines':
      return (
        <NumberField
          label={label}
          help="Such as a title above the header."
          unset={unset}
          {...member(option)}
        />
      );
    case 'nulls':
      return (
        <Texts
          label={label}
          help="An empty field needs no entry."
          noun="text"
          placeholder="N/A"
          {...member(option)}
        />
      );
    case 'dateFormat':
      return (
        <Texts
          label={label}
          help="A pattern, or COLUMN=PATTERN. Unix times are epoch_second and epoch_millis."
          noun="format"
          placeholder="dd.MM.yy"
          {...member(option)}
        />
      );
    case 'quoteChar':
      return <TextField label={label} help="One character." placeholder={unset} {...member(option)} />;
    case 'shortRows':
      return (
        <ChoiceField
          label={label}
          choices={[[undefined, 'Reject them'], ...CHOICES[option]]}
          {...member(option)}
        />
      );
    case 'records':
      return (
        <TextField
          label={label}
          help="Its key, in a JSON file that is one object."
          placeholder={unset}
          {...member(option)}
        />
      );
    case 'sheet':
      return (
        <TextField
          label={label}
          help="Its name, in a workbook that has several."
          placeholder={unset}
          {...member(option)}
        />
      );
    case 'schema':
      return <SchemaField {...member(option)} />;
    default:
      return (
        <ChoiceField label={label} choices={[[undefined, unset], ...CHOICES[option]]} {...member(option)} />
      );
  }
}

function SchemaField({ value = '', onChange }: Part<string | undefined>) {
  const reading = useAction(async (file: File) => onChange(await file.text()));
  return (
    <div style={{ gridColumn: '1 / -1' }}>
      <Grid width={480}>
        <Field label={LABELS.schema} help="It names and types the columns of CSV and TSV.">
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
