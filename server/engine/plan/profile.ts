/** What a look at a column's values found. Plain data, made in workers and merged over files. */

export interface Profile {
  /** Strings and byte strings that are not empty. */
  texts: number;
  /** Those of more than one word, and their total length. */
  phrases: number;
  phraseLength: number;
  /** Byte strings that are not printable UTF-8. */
  unprintable: number;
  /** Lists that are not empty, with the least and the greatest length. */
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
    texts: 0,
    phrases: 0,
    phraseLength: 0,
    unprintable: 0,
    shortestList: Infinity,
    longestList: 0,
    longestEntry: 0,
    magnitude: 0n,
  };
}

export function profileAt(profiles: Profiles, address: string): Profile {
  const profile = profiles.get(address) ?? emptyProfile();
  profiles.set(address, profile);
  return profile;
}

export function addProfiles(total: Profiles, more: Profiles): void {
  for (const [address, profile] of more) {
    const sum = profileAt(total, address);
    sum.texts += profile.texts;
    sum.phrases += profile.phrases;
    sum.phraseLength += profile.phraseLength;
    sum.unprintable += profile.unprintable;
    sum.shortestList = Math.min(sum.shortestList, profile.shortestList);
    sum.longestList = Math.max(sum.longestList, profile.longestList);
    sum.longestEntry = Math.max(sum.longestEntry, profile.longestEntry);
    if (profile.magnitude > sum.magnitude) sum.magnitude = profile.magnitude;
  }
}

/** White space, or a run of a script that puts none between its words. */
const WORD_BREAK = /\S\s+\S|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{8}|[、。，]/u;

export function addText(profile: Profile, text: string): void {
  if (text === '') return;
  profile.texts++;
  if (!WORD_BREAK.test(text.slice(0, 1000))) return;
  profile.phrases++;
  profile.phraseLength += text.length;
}
