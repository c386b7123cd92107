/** NiFi 1 reads a cron expression with Quartz, and NiFi 2 with Spring. Each differs from a flow's. */
import type { Schedule } from '../../../../common/flows';
import { timeAfter } from '../schedule';
import type { Component } from './component';

type CronDialect = 'quartz' | 'spring';
type CronField = { first: number; last: number; names?: string[] };

const DAYS = 'SUN MON TUE WED THU FRI SAT'.split(' ');
const MONTHS = 'JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC'.split(' ');
const MONTH_DAY = 3;
const WEEKDAY = 5;

/** Day 1 is Sunday to Quartz, and Monday to Spring. */
const fieldsOf = (dialect: CronDialect): CronField[] => [
  { first: 0, last: 59 },
  { first: 0, last: 59 },
  { first: 0, last: 23 },
  { first: 1, last: 31 },
  { first: 1, last: 12, names: MONTHS },
  { first: 1, last: 7, names: dialect === 'quartz' ? DAYS : [...DAYS.slice(1), DAYS[0]] },
  { first: 1970, last: 2199 },
];

/** The values of `*`, `5`, `5-9` or any of them with `/2`. A range may run past the last value, to the first. */
function valuesOf(item: string, { first, last, names = [] }: CronField, isSpringDay: boolean): number[] {
  const [, from = '', to, step] = /^(\*|\w*)(?:-(\w+))?(?:\/(\d+))?$/.exec(item) ?? [];
  const number = (text: string) => names.indexOf(text) + 1 || Number(text || NaN);
  const isAll = from === '*' || (from === '' && step !== undefined);
  let start = isAll ? first : number(from);
  const end = to ? number(to) : isAll || step ? last : start;
  // Spring's Sunday is also 0, and is so at the start of any range.
  if (isSpringDay && to && start === 7) start = 0;
  const stride = Number(step ?? 1);
  const inField = (value: number) => value >= (isSpringDay ? 0 : first) && value <= last;
  if (!inField(start) || !inField(end) || stride < 1) throw new RangeError();
  const size = last - first + 1;
  const span = end >= start ? end - start : end - start + size;
  return Array.from({ length: Math.floor(span / stride) + 1 }, (_, n) => start + n * stride).map((value) =>
    value > last ? value - size : value,
  );
}

function weekdaysOf(item: string, field: CronField, dialect: CronDialect): string[] {
  // To Quartz, a lone L is the last day of the week.
  const [, days, which = ''] = /^(.+?)(L|#\d)?$/.exec(item === 'L' ? 'SAT' : item) ?? [];
  return valuesOf(days, field, dialect === 'spring').map(
    (day) => field.names?.at(day - 1) + which.replace('L', '#L'),
  );
}

function numbersOf(item: string, field: CronField): string {
  const values = valuesOf(item, field, false);
  const [start, end] = [values[0], values[values.length - 1]];
  if (values.length < 3 || values.some((value, n) => value < values[n - 1])) return values.join(',');
  const step = values[1] - start;
  const range = start === field.first && end + step > field.last ? '*' : `${start}-${end}`;
  return step === 1 ? range : `${range}/${step}`;
}

/** Throws if it cannot be said in a flow's cron. */
export function cronFrom(text: string, dialect: CronDialect): string {
  if (text.startsWith('@')) return text.toLowerCase();
  const fields = fieldsOf(dialect);
  const given = text.toUpperCase().split(/\s+/);
  if (given.length < 6 || given.length > fields.length) throw new RangeError();
  const parts = given.map((part, at) => {
    if (part === '*' || part === '?') return '*';
    const items = part.split(',').flatMap((item) => {
      if (at === WEEKDAY) return weekdaysOf(item, fields[at], dialect);
      if (at === MONTH_DAY && /^(LW?|\d+W)$/.test(item)) return item;
      // A flow's steps count years from 1.
      return at > WEEKDAY && item.includes('/')
        ? valuesOf(item, fields[at], false).join(',')
        : numbersOf(item, fields[at]);
    });
    return [...new Set(items)].join(',');
  });
  // Spring asks for both days, where cron takes either.
  if (parts[MONTH_DAY] !== '*' && parts[WEEKDAY] !== '*') parts[WEEKDAY] = `+${parts[WEEKDAY]}`;
  return parts.join(' ').replace(/^((?:\S+ ){5}\S+) \*$/, '$1');
}

export function scheduleOf(source: Component, text: string): Schedule {
  const dialect = parseInt(source.json.bundle?.version ?? '') >= 2 ? 'spring' : 'quartz';
  source.note('missing', 'The export does not say in which time zone NiFi runs. Set "schedule.timeZone".');
  try {
    const schedule = { cron: cronFrom(text.trim(), dialect), timeZone: 'UTC' };
    if (schedule.cron.length <= 200 && timeAfter(schedule, Date.now()) < Infinity) return schedule;
  } catch {
    // The note below holds.
  }
  source.note(
    'missing',
    `The schedule "${text}" has no counterpart, or no time in the future. Write "schedule.cron".`,
  );
  return { cron: '<Run Schedule>', timeZone: 'UTC' };
}
