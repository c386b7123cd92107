/** The default mapping of a column of strings, from its name and its sample. */
import { isIP } from 'net';
import { KEYWORD } from './compatibility';
import type { Mapping } from './mappings';
import type { Profile } from './profile';

/** Phrases that are longer on average are prose, which nobody sorts or groups by. */
const PHRASE_CHARACTERS = 64;
/** Words are taken for categories only in a sample of this size, where each occurs this often on average. */
const CATEGORIES = { values: 50, repeats: 5 };
const WORD = /^(?=.*[\p{Ll}\p{Lo}])[\p{L}\p{M}][\p{L}\p{M}'’-]{2,}\p{P}*$/u;
const FREE_TEXT_NAME =
  /^((comment|note|remark|message|name|title|reason|review|answer|description|observation|complaint|finding)s?|text|desc|msg|body|subject|summary|feedback|details|memo|diagnosis|address|kommentar|bemerkung|commentaire|comentario)$/;

export const isAddress = (text: string) => isIP(text) !== 0;

/** `order_id`, `orderId` and `Order ID` all give `order` and `id`. */
export const wordsOf = (name: string) =>
  name
    .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
    .toLowerCase()
    .match(/\p{L}+/gu) ?? [];

export function inferString(profile: Profile, name = ''): { mapping: Mapping; reason: string } {
  const { texts, phrases, phraseLength, values, partition } = profile;
  const both = (why: string) => ({
    mapping: { type: 'text', fields: { keyword: KEYWORD } },
    reason: `${why}: searched by word, sorted and grouped by .keyword.`,
  });
  const keyword = (why: string) => ({
    mapping: KEYWORD,
    reason: `${why}: matched, sorted and grouped whole.`,
  });

  if (texts === 0) return both('The sample shows no values');
  if (phrases * 2 >= texts && phraseLength / phrases > PHRASE_CHARACTERS)
    return { mapping: { type: 'text' }, reason: 'Prose: searched by word.' };
  if (phrases > 0) return both('Short phrases');
  if (partition) return keyword('Partition values');
  if (FREE_TEXT_NAME.test(wordsOf(name).at(-1) ?? '')) return both('Its name suggests free text');
  if (values.filter((value) => WORD.test(value)).length * 10 <= values.length) return keyword('Codes');
  const repeats = values.length / new Set(values).size;
  return values.length >= CATEGORIES.values && repeats >= CATEGORIES.repeats
    ? keyword('Categories')
    : both('Single words, which may be phrases in a later file');
}

/** Versions and section numbers, such as 1.4.0.2, have the form of an address too. */
export function holdsAddresses({ values }: Profile, name = ''): boolean {
  if (values.length === 0 || !values.every(isAddress)) return false;
  const words = wordsOf(name);
  if (words.some((word) => /^(ip|ipv|addr|address|host|gateway)$/.test(word))) return true;
  if (words.some((word) => /^(version|ver|build|release|firmware|section|oid)$/.test(word))) return false;
  return values.some((value) => !/^\d\./.test(value));
}
