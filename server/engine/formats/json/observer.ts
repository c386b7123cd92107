/** For one pass over rows that have the keys and the kinds of values of the first ones. Their fillers do the looking. */
import { OPEN_OBJECT } from '../../basics/ascii';
import type { Observer } from '../text/one_pass';
import { structureOf, type JsonStructure } from './analyzer';
import type { JsonColumn } from './schema';

type JsonFindings = ReturnType<FieldObserver['found']>;

export class FieldObserver implements Observer<JsonStructure, JsonFindings> {
  readonly root: JsonColumn;

  constructor(first: JsonColumn) {
    this.root = first.emptied();
  }

  startsRow(bytes: Buffer): boolean {
    return bytes[0] === OPEN_OBJECT;
  }

  found() {
    return this.root.within().map(({ numbers, dates, otherDates }) => ({
      numbers,
      sawDay: dates?.sawDay,
      otherDates: otherDates?.found(),
    }));
  }

  absorb(later: JsonFindings): boolean {
    return this.root.within().every((field, at) => {
      const { numbers, sawDay, otherDates } = later[at];
      field.numbers.absorb(numbers);
      if (sawDay === undefined) field.dates = undefined;
      else if (field.dates) field.dates.sawDay ||= sawDay;
      if (!otherDates) field.otherDates = undefined;
      else field.otherDates?.absorb(otherDates, 0);
      return !otherDates || field.otherDates !== undefined;
    });
  }

  finish(): JsonStructure {
    return structureOf(this.root);
  }
}
