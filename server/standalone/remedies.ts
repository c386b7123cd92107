/** Remedies as the flags of the command line. */
import type { PlanOptions } from '../../common/options';
import { type Notice, type Remedy, textOf } from '../../common/problem';
import { flagOf } from '../../common/wording';

/** The flags that are not named after their option. */
const FLAGS: Partial<Record<Remedy['option'], string>> = {
  name: '--rename',
  include: '--exclude',
  operation: '--upsert',
};

const shellWord = (text: string) =>
  /^[\w.,:=/@%+-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;

/** A delimiter may be a control character. */
const visible = (text: string) => (/^\p{Cc}$/u.test(text) ? `\\x${Buffer.from(text).toString('hex')}` : text);

function asFlag({ option, field, value = '…' }: Remedy): string {
  if (option === 'points') {
    const points = Object.entries(value as Required<PlanOptions>['points']);
    return points.map(([name, { lat, lon }]) => `--point ${shellWord(`${name}=${lat},${lon}`)}`).join(' ');
  }
  const flag = FLAGS[option] ?? flagOf(option);
  if (option === 'include') return `${flag} ${shellWord(field ?? '')}`;
  if (value === true || option === 'operation') return flag;
  if (value === false) return flag.replace('--', '--no-');
  const words = [value].flat().map((each) => {
    const text = typeof each === 'object' ? JSON.stringify(each) : visible(String(each));
    return field === undefined ? text : `${field}=${text}`;
  });
  return words.map((word) => `${flag} ${word === '…' ? word : shellWord(word)}`).join(' ');
}

export const withFlags = (notice: Notice) => textOf(notice, (remedy) => `add ${asFlag(remedy)}`);
