/** Resolves each column's decimal mark or date order: by option, by its own values, or by the rest of the file. */
import type { ReadOptions } from '../../../../common/formats';
import { COMMA } from '../../basics/ascii';
import { AmbiguousInput } from '../ambiguous_input';
import { SEMICOLON } from './dialect';
import type { ColumnStats, Example, Vote } from './column_stats';
import { quote, quoteValue, type Omissions } from '../omissions';

export type Convention = Exclude<Vote, 'either'>;

/** Empty where no convention is needed. `counterexample` is a value that does not follow the convention. */
export interface Resolution {
  convention?: Convention;
  counterexample?: Example;
  ambiguity?: AmbiguousInput;
}

const QUESTIONS = {
  number: {
    option: 'decimalMark',
    choices: ['.', ','],
    ambiguity: 'does not show whether the point or the comma marks decimals',
    labels: ['Decimal point', 'Decimal comma'],
  },
  dateTime: {
    option: 'dateOrder',
    choices: ['dmy', 'mdy'],
    ambiguity: 'does not show whether the day or the month comes first',
    labels: ['Day first', 'Month first'],
  },
} as const;

/** Only `typed` columns, whose values are all of one kind, count as votes for the file. */
export function conventionResolver(
  typed: ColumnStats[],
  options: ReadOptions,
  delimiter?: number,
  omissions?: Omissions,
) {
  const shown = new Set(
    typed.flatMap((column) => {
      const own = ownVotes(column);
      return own.length === 1 ? own : [];
    }),
  );

  return (column: ColumnStats, name: string): Resolution => {
    const { kind, votes } = column;
    if (kind !== 'number' && kind !== 'dateTime') return {};
    const { option, choices, ambiguity, labels } = QUESTIONS[kind];
    const ask = ({ line, text }: Example): Resolution => {
      const cause = `${line ? `Line ${line}` : 'A row'} has ${quoteValue(text, omissions)} in the column ${quote(name)}, and the file ${ambiguity}.`;
      const remedies = choices.map((value, at) => ({ label: labels[at], option, value }));
      return { ambiguity: new AmbiguousInput(cause, remedies) };
    };
    const rule = (convention: Convention): Resolution => ({
      convention,
      counterexample: votes[choices[convention === choices[0] ? 1 : 0]],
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
    const isPlainCsv = kind === 'number' && delimiter === COMMA;
    if (isPlainCsv && (shown.has('.') || (others.length === 0 && !column.ambiguousMarks[COMMA])))
      return rule('.');
    return others.length === 1 ? rule(others[0]) : ask(votes.either);
  };
}

function ownVotes({ votes }: ColumnStats): Convention[] {
  return (['.', ',', 'dmy', 'mdy'] as const).filter((choice) => votes[choice]);
}
