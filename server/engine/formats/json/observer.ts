/** For one pass over rows that have the keys and the kinds of values of the first ones. Their fillers do the looking. */
import { OPEN_OBJECT } from '../../basics/ascii';
import type { Observer } from '../text/one_pass';
import { structureOf, type Structure } from './analyzer';
import type { Field } from './schema';

type Found = ReturnType<FieldObserver['found']>;

export class FieldObserver implements Observer<Structure, Found> {
  readonly root: Field;

  constructor(first: Field) {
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

  absorb(later: Found): boolean {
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

  finish(): Structure {
    return structureOf(this.root);
  }
}
