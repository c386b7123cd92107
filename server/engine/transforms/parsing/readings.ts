/** Decides which columns are read as dates or numbers: by their values, by `dateFormat`, or by a chosen type. */
import { FIRST_SHORT_YEAR, isCount, SERIAL_FORMAT, splitDateFormat } from '../../../../common/date_format';
import { Problem, type Remedy } from '../../../../common/problem';
import { AmbiguousInput } from '../../formats/ambiguous_input';
import { CODE_NAME, typeOf } from '../../formats/delimited/columns';
import { conventionResolver } from '../../formats/delimited/conventions';
import { onColumn } from '../../formats/delimited/notices';
import type { Opening, Table } from '../../formats/format';
import { quote, quoteValue } from '../../formats/omissions';
import { AMOUNTS, DIGIT_DATES, formatOf, SHORT_YEAR, USUAL_DATES } from '../../formats/text/spellings';
import type { Spelling } from '../../formats/text/spellings';
import type { TextValues } from '../../formats/text/text_values';
import type { ReadSettings } from '../../sources/entry';
import { leavesOf, parsedTable, trySpellings, type Leaf, type Parser, type Reading } from './parsed_table';

const BIRTH_NAME = /birth|born|(?<![a-z])dob|geb|naiss|nacim|nascit/i;
/** A year of two digits that would come later than this may as well be in the century before. */
const LAST_SURE_YEAR = 2039;
const MEANINGS: Record<string, string | undefined> = {
  epoch_second: 'Unix seconds',
  epoch_millis: 'Unix milliseconds',
  epoch_micros: 'Unix microseconds',
  [SERIAL_FORMAT]: "a spreadsheet's day numbers",
  epoch_nanos: 'Unix nanoseconds',
};

const isNumeric = ({ type }: Leaf) => ['integer', 'float', 'decimal'].includes(type.kind);
const isText = ({ type }: Leaf) =>
  type.kind === 'string' || (type.kind === 'json' && ['scalars', 'numbers'].includes(type.holds));
const fitsAll = ({ first, failures }: TextValues) => first !== undefined && failures === 0;
const fitsMost = ({ stats, failures }: TextValues) => stats.values > 0 && stats.values >= failures;
const hasShortYears = ({ spelling, first = '' }: TextValues) =>
  spelling === USUAL_DATES && SHORT_YEAR.test(first);

/** What OpenSearch reads by itself stays in the document as the file has it. */
const isIsoText = ({ type }: Leaf, { spelling, isIso }: TextValues) =>
  spelling === USUAL_DATES && isIso && type.kind === 'string';
const isMappingFormat = ({ spelling }: TextValues) =>
  DIGIT_DATES.includes(spelling) && ['epoch_second', 'epoch_millis', 'yyyyMMdd'].includes(spelling.name);

const formatRemedy = ({ path }: Leaf, label: string, pattern?: string): Remedy => ({
  label,
  option: 'dateFormat',
  value: pattern && [`${path}=${pattern}`],
});

/** The parser for these values, or the question that stands in its way. Neither where no one type holds them. */
function resolve(leaf: Leaf, values: TextValues, { options, omissions }: Opening, peers = [values]) {
  const { stats, spelling, first = '', units } = values;
  const has = `The column ${quote(leaf.path)} has ${quoteValue(first, omissions)}`;
  const resolver = conventionResolver(
    peers.map((each) => each.stats),
    options,
    undefined,
    omissions,
  );
  const { convention, counterexample, ambiguity } = resolver(stats, leaf.path);
  const type = typeOf(stats, convention);
  let question: Problem | undefined = ambiguity;
  if (hasShortYears(values) && (stats.lastYear > LAST_SURE_YEAR || BIRTH_NAME.test(leaf.name)))
    question = new AmbiguousInput(`${has}, which does not show its century.`, [
      formatRemedy(leaf, 'Give its pattern and first year, as in dd.MM.yy(1930)'),
    ]);
  if (units.size > 1) {
    const examples = [...units.values()].map((text) => quoteValue(text, omissions)).join(' and ');
    question = new Problem(
      'bad_source',
      `The column ${quote(leaf.path)} has ${examples}. As numbers, they would lose their different units.`,
    );
  }
  const parser: Parser | undefined =
    question || type.kind === 'string' ? undefined : { spelling, type, convention };
  return { parser, question, counterexample };
}

function noticeOf({ path }: Leaf, values: TextValues, { convention }: Parser, { omissions }: Opening) {
  const { spelling, first = '', units } = values;
  const example = quoteValue([...units.values()][0] ?? first, omissions);
  const meaning =
    spelling === AMOUNTS
      ? `numbers${units.size > 0 ? ' without their unit' : ''}`
      : (MEANINGS[spelling.name] ?? 'dates');
  const how = { dmy: ', day first', mdy: ', month first', ',': ', with a decimal comma', '.': '' }[
    convention ?? '.'
  ];
  const years = hasShortYears(values)
    ? ` The year comes last, and lies from ${FIRST_SHORT_YEAR} to ${FIRST_SHORT_YEAR + 99}.`
    : '';
  return onColumn(path, `is read as ${meaning}${how}, as in ${example}.${years}`);
}

/** For a column that the user asked for, so what stands in the way stops the file. */
function required(table: Table, leaf: Leaf, values: TextValues, opening: Opening): Reading {
  const { parser, question } = resolve(leaf, values, opening);
  if (question && table.partial)
    return { leaf, notice: `Unless later rows settle it, the load will stop: ${question.message}` };
  if (question) throw question;
  if (!parser)
    throw new Problem(
      'bad_source',
      `No one type holds the values of ${quote(leaf.path)}. Do only some of its times have a zone?`,
    );
  if (leaf.inList && values.failure !== undefined) throw misfit(leaf, values, opening);
  return { leaf, parser, notice: noticeOf(leaf, values, parser, opening) };
}

const misfit = (leaf: Leaf, { failure = '', spelling }: TextValues, { omissions }: Opening) =>
  new Problem(
    'bad_source',
    `The column ${quote(leaf.path)} has ${quoteValue(failure, omissions)}, which is not ${
      spelling === AMOUNTS
        ? 'a number'
        : spelling === USUAL_DATES
          ? 'a date'
          : `a date of the form ${spelling.name}`
    }.`,
  );

/** For a column that only its values speak for, so what stands in the way leaves it as text. */
function recognized(leaf: Leaf, values: TextValues, opening: Opening, peers: TextValues[]): Reading[] {
  if (CODE_NAME.test(leaf.name)) return [];
  const { parser, question, counterexample } = resolve(leaf, values, opening, peers);
  if (question) {
    const { message, remedies } = question.diagnostic;
    return [
      { leaf, notice: onColumn(leaf.path, `may hold dates, but is kept as text. ${message}`, remedies) },
    ];
  }
  if (!parser || counterexample) return [];
  return [
    { leaf, parser: { ...parser, reformatted: true }, notice: noticeOf(leaf, values, parser, opening) },
  ];
}

export interface Exceptions {
  /** Addresses of columns that stay as they are, and of those that only `dateFormat` changes. */
  untouched: Set<string>;
  unrecognized: (address: string) => boolean;
}

/** The file's own columns, with those that `dateFormat` fits and those in a usual spelling read as dates. */
export async function withDates(table: Table, { untouched, unrecognized }: Exceptions, opening: Opening) {
  const { options } = opening;
  const { textDates = new Map<string, TextValues>() } = table;
  if (!options.dateFormat && textDates.size === 0) return table;
  const all = leavesOf(table.columns);
  const leaves = all.filter((leaf) => !untouched.has(leaf.address) && (isText(leaf) || isNumeric(leaf)));
  // Any number fits a Unix time, so that applies only to a column that is named or mapped as a date.
  const patterns = options.dateFormat?.filter((text) => !isCount(text));
  const general = formatOf({ dateFormat: patterns });
  const tried = leaves.flatMap((leaf) => {
    const named = formatOf(options, leaf.path);
    const spelling = named ?? general;
    return spelling ? { leaf, named, spellings: [spelling] } : [];
  });
  const sampled = await trySpellings(table, tried, 'sample', opening);
  const fits = (leaf: Leaf, values: TextValues) => (isNumeric(leaf) ? fitsAll(values) : fitsMost(values));
  const wanted = tried.filter(({ leaf, named }, at) => named || fits(leaf, sampled[at][0]));
  const found = await trySpellings(table, wanted, 'all', opening);

  const readings = wanted.flatMap(({ leaf, named }, at) => {
    const [values] = found[at];
    if (named && !fitsMost(values) && values.failures > 0) throw misfit(leaf, values, opening);
    return (named ? fitsMost(values) : fits(leaf, values)) ? required(table, leaf, values, opening) : [];
  });
  const unused = (options.dateFormat ?? []).filter((text) => {
    const { column } = splitDateFormat(text);
    if (column !== undefined) return !all.some(({ path }) => path === column);
    return (
      patterns?.includes(text) && !readings.some(({ parser }) => parser?.spelling.name === general?.name)
    );
  });
  for (const leaf of leaves) {
    const values = textDates.get(leaf.address);
    if (values && !unrecognized(leaf.address) && !readings.some((reading) => reading.leaf === leaf))
      readings.push(...recognized(leaf, values, opening, [...textDates.values()]));
  }
  const parsed = parsedTable(table, readings, opening);
  const notices = unused.map((text) => `The date format ${quote(text)} fits no column of this file.`);
  return { ...parsed, notices: [...(parsed.notices ?? []), ...notices] };
}

function askWhatDigitsMean(leaf: Leaf, tried: TextValues[], { omissions }: Opening): Problem {
  const example = tried.map(({ failure }) => failure).find(Boolean) ?? '';
  const fitting = tried.filter(fitsAll).map(({ spelling }) => spelling.name);
  const names = new Set(fitting.length > 1 ? fitting : ['epoch_second', 'epoch_millis', SERIAL_FORMAT]);
  return new AmbiguousInput(
    `The column ${quote(leaf.path)} is to be a date, but numbers such as ${quoteValue(example, omissions)} do not show what they count.`,
    [...names].map((name) => formatRemedy(leaf, `Read them as ${MEANINGS[name] ?? name}`, name)),
  );
}

/** Unset where the column is best left as it is: the index then takes it, or the plan refuses it. */
function chooseSpelling(leaf: Leaf, tried: TextValues[], opening: Opening): Spelling | undefined {
  const [first] = tried;
  if (first.stats.values + first.failures === 0) return first.spelling;
  if (first.spelling === AMOUNTS) {
    const { units, stats } = first;
    const isMoreThanDigits =
      units.size > 0 || stats.grouped > 0 || stats.votes[','] || stats.votes.either?.text.includes(',');
    return fitsMost(first) && isMoreThanDigits ? AMOUNTS : undefined;
  }
  const fitting = tried.filter(isNumeric(leaf) ? fitsAll : fitsMost);
  if (fitting[0] && !DIGIT_DATES.includes(fitting[0].spelling) && fitting[0].spelling !== USUAL_DATES)
    return fitting[0].spelling;
  if (fitting.length > 1 || (fitting.length === 0 && isNumeric(leaf)))
    throw askWhatDigitsMean(leaf, tried, opening);
  return fitting[0]?.spelling;
}

/** The columns that the user or the index maps as dates or numbers, read as such. */
export async function withChosenTypes(table: Table, asTypes: ReadSettings['asTypes'], opening: Opening) {
  if (!asTypes) return table;
  const general = formatOf(opening.options);
  const tried = leavesOf(table.columns).flatMap((leaf) => {
    const chosen = asTypes[leaf.address];
    if (chosen === 'number' && isText(leaf)) return { leaf, spellings: [AMOUNTS] };
    if (!chosen || chosen === 'number' || !(isText(leaf) || isNumeric(leaf))) return [];
    return { leaf, spellings: [...(general ? [general] : []), USUAL_DATES, ...DIGIT_DATES] };
  });
  const sampled = await trySpellings(table, tried, 'sample', opening);
  const wanted = tried.flatMap(({ leaf, spellings }, at) => {
    const values = sampled[at];
    // A sample without values says nothing, so all of the column decides.
    if (values[0].stats.values + values[0].failures === 0) return { leaf, spellings };
    const spelling = chooseSpelling(leaf, values, opening);
    const fitting = values.find((each) => each.spelling.name === spelling?.name);
    return spelling && fitting && !isIsoText(leaf, fitting) ? { leaf, spellings: [spelling] } : [];
  });
  const found = await trySpellings(table, wanted, 'all', opening);
  const readings = wanted.flatMap(({ leaf }, at) => {
    const spelling = chooseSpelling(leaf, found[at], opening);
    const values = found[at].find((each) => each.spelling === spelling);
    if (!values?.first || isIsoText(leaf, values)) return [];
    const keepsNumber =
      asTypes[leaf.address] === 'date' && leaf.type.kind === 'integer' && isMappingFormat(values);
    return keepsNumber ? [] : required(table, leaf, values, opening);
  });
  return parsedTable(table, readings, opening);
}
