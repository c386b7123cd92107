/** Settles each column's decimal mark or date order: by option, by its own values, or by the rest of the file. */
import type { ReadOptions } from '../../../../common/formats';
import { COMMA } from '../../basics/ascii';
import { AmbiguousInput } from '../ambiguous_input';
import { SEMICOLON } from './dialect';
import type { Evidence, Sighting, Vote } from './evidence';
import { quote } from './values';

export type Convention = Exclude<Vote, 'either'>;

/** With `against`, a value that does not follow the convention. Neither is set where none is needed. */
export interface Ruling {
  convention?: Convention;
  against?: Sighting;
  doubt?: AmbiguousInput;
}

const QUESTIONS = {
  number: {
    option: 'decimalMark',
    choices: ['.', ','],
    doubt: 'does not show whether the point or the comma marks decimals',
    answer: 'to "." or ","',
  },
  moment: {
    option: 'dateOrder',
    choices: ['dmy', 'mdy'],
    doubt: 'does not show whether the day or the month comes first',
    answer: 'to dmy or mdy',
  },
} as const;

/** `typed` are the columns whose values are all of one family. Only they have a say. */
export function judge(typed: Evidence[], options: ReadOptions, delimiter: number) {
  const shown = new Set(
    typed.flatMap((column) => {
      const own = ownVotes(column);
      return own.length === 1 ? own : [];
    }),
  );

  return (column: Evidence, name: string): Ruling => {
    const { family, votes } = column;
    if (family !== 'number' && family !== 'moment') return {};
    const { option, choices, doubt, answer } = QUESTIONS[family];
    const ask = ({ line, text }: Sighting): Ruling => {
      const cause = `Line ${line} has ${quote(text)} in the column ${quote(name)}, and the file ${doubt}.`;
      return { doubt: new AmbiguousInput(option, cause, answer) };
    };
    const rule = (convention: Convention): Ruling => ({
      convention,
      against: votes[choices[convention === choices[0] ? 1 : 0]],
    });
    const own = ownVotes(column);
    if (own.length === 0 && !votes.either) return {};
    const given = options[option];
    if (given) return rule(given);

    if (own.length === 2) {
      const [earlier] = own.sort((a, b) => Number(votes[a]?.line) - Number(votes[b]?.line));
      return column.isDeclared && votes.either ? ask(votes.either) : rule(earlier);
    }
    // Away from semicolons, "1,2" may well be a list of two.
    if (own[0] === ',' && votes[','] && delimiter !== SEMICOLON && !column.isDeclared) {
      if (shown.has('.')) return rule('.');
      if (delimiter === COMMA) return ask(votes[',']);
    }
    if (own.length === 1 || !votes.either) return rule(own[0]);

    const others = choices.filter((choice) => shown.has(choice));
    const isPlainCsv = family === 'number' && delimiter === COMMA;
    if (isPlainCsv && (shown.has('.') || (others.length === 0 && !column.doubtfulMarks[COMMA])))
      return rule('.');
    return others.length === 1 ? rule(others[0]) : ask(votes.either);
  };
}

function ownVotes({ votes }: Evidence): Convention[] {
  return (['.', ',', 'dmy', 'mdy'] as const).filter((choice) => votes[choice]);
}
