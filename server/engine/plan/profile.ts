/** Statistics of a column's values. Plain data, made in workers and merged over files. */
import { getOrCreate } from '../basics/collections';
import type { Constant } from '../columns/schema';
import { addressOf } from '../columns/schema';

export interface Profile {
  /** Sampled strings and numbers as text, cut short. None is empty. */
  values: string[];
  /** Set where the values come from the names of partition folders. */
  partition?: boolean;
  /** Strings and byte strings that are not empty. */
  texts: number;
  /** Those of more than one word, and their total length. */
  phrases: number;
  phraseLength: number;
  /** Byte strings that are not printable UTF-8. */
  unprintable: number;
  /** Strings of nothing but digits. */
  numerals: number;
  /** Floats that are not whole numbers, or are too large to be sure of. */
  fractions: number;
  /** Lists of floats that are not empty, with their total, least and greatest length. */
  lists: number;
  listLength: number;
  shortestList: number;
  longestList: number;
  /** At least the size in bytes of the longest path and value in a map. */
  longestEntry: number;
  /** The greatest absolute value of a whole number. */
  magnitude: bigint;
}

/** By column address. */
export type Profiles = Map<string, Profile>;

export function emptyProfile(): Profile {
  return {
    values: [],
    texts: 0,
    phrases: 0,
    phraseLength: 0,
    unprintable: 0,
    numerals: 0,
    fractions: 0,
    lists: 0,
    listLength: 0,
    shortestList: Infinity,
    longestList: 0,
    longestEntry: 0,
    magnitude: 0n,
  };
}

export function profileAt(profiles: Profiles, address: string): Profile {
  return getOrCreate(profiles, address, emptyProfile);
}

const COUNTS = [
  'texts',
  'phrases',
  'phraseLength',
  'unprintable',
  'numerals',
  'fractions',
  'lists',
  'listLength',
] as const;

export function addProfiles(total: Profiles, more: Profiles): void {
  for (const [address, profile] of more) {
    const sum = profileAt(total, address);
    for (const count of COUNTS) sum[count] += profile[count];
    profile.values.forEach((value) => addValue(sum, value));
    sum.partition ||= profile.partition;
    sum.shortestList = Math.min(sum.shortestList, profile.shortestList);
    sum.longestList = Math.max(sum.longestList, profile.longestList);
    sum.longestEntry = Math.max(sum.longestEntry, profile.longestEntry);
    if (profile.magnitude > sum.magnitude) sum.magnitude = profile.magnitude;
  }
}

/** Four digits do not count: a date field reads them as a year. */
export const isNumeral = (text: string) => /^(?!\d{4}$)-?\d+(\.\d*)?$/.test(text);

/** White space, or a run of a script that puts none between its words. */
const WORD_BREAK = /\S\s+\S|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{8}|[、。，]/u;

export const isPhrase = (text: string) => WORD_BREAK.test(text.slice(0, 1000));

const MOST_VALUES = 2000;
const VALUE_CHARACTERS = 100;

/** Returns whether there was room for it. */
export function addValue({ values }: Profile, text: string): boolean {
  return values.length < MOST_VALUES && values.push(text.slice(0, VALUE_CHARACTERS)) > 0;
}

export function addText(profile: Profile, text: string): void {
  if (text === '') return;
  profile.texts++;
  addValue(profile, text);
  if (!isPhrase(text)) return;
  profile.phrases++;
  profile.phraseLength += text.length;
}

export function constantProfiles(constants: Constant[]): Profiles {
  const profiles: Profiles = new Map();
  for (const { name, type, json = 'null' } of constants) {
    const profile = profileAt(profiles, addressOf('', name, 0));
    const value: unknown = JSON.parse(json);
    if (type.kind === 'integer' && value !== null) profile.magnitude = BigInt(json.replace('-', ''));
    if (typeof value !== 'string') continue;
    profile.partition = true;
    addText(profile, value);
    if (isNumeral(value)) profile.numerals++;
  }
  return profiles;
}
