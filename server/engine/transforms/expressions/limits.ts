/** What keeps an expression from hanging the host. Evaluation is synchronous, so one meter serves all. */
import { shorten } from '../../../../common/wording';

export const MOST_SOURCE = 10_000;
export const MOST_DEPTH = 32;
const MOST_TEXT = 1 << 20;
/** A unit is about one character through one function, or through one instruction of a pattern. */
const MOST_WORK = 20_000_000;
const MOST_SEARCH_MS = 1000;

let work = 0;
let searchMs = 0;

export function resetMeter() {
  work = searchMs = 0;
}

export function spend(units: number) {
  if ((work += units) > MOST_WORK) throw new Error('it takes too much work');
}

/** For repeated searches. Any one of them may read to the end of the text, and only the clock can tell. */
export function timed<T>(search: () => T): T {
  const start = performance.now();
  const found = search();
  if ((searchMs += performance.now() - start) > MOST_SEARCH_MS) throw new Error('it takes too much work');
  return found;
}

/** Call it before building a text of that length. */
export function allowLength(length: number): number {
  if (length > MOST_TEXT) throw new Error(`the result is longer than ${MOST_TEXT} characters`);
  return length;
}

export function joined(parts: string[], separator = ''): string {
  spend(allowLength(parts.reduce((sum, part) => sum + separator.length + part.length, -separator.length)));
  return parts.join(separator);
}

/** Remembers what `make` gave for the last few keys. Keys can come from data, so there is a bound. */
export function cached<T>(most: number, make: (key: string) => T): (key: string) => T {
  const known = new Map<string, T>();
  return (key) => {
    let value = known.get(key);
    if (value === undefined) {
      if (known.size >= most) known.clear();
      known.set(key, (value = make(key)));
    }
    return value;
  };
}

/** A user's text, as a message shows it. */
export const quoted = (text: string) => `"${shorten(text, 120)}"`;
