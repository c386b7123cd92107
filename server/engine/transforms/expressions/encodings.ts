/** Functions that escape, encode and hash. */
import { createHash } from 'node:crypto';
import { parseUuid, uuidText } from '../../basics/exact';
import { quoted } from './limits';
import { on, type Operation, text } from './signature';
import { toText, type Value } from './values';

const XML: Record<string, string> = { quot: '"', amp: '&', apos: "'", lt: '<', gt: '>' };
const JSON_LETTERS: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };
const CSV_SPECIAL = /[",\r\n]/;
const HASHES = ['MD5', 'SHA', 'SHA-1', 'SHA-224', 'SHA-256', 'SHA-384', 'SHA-512'];

const keyOf = (table: Record<string, string>, value: string) =>
  Object.keys(table).find((key) => table[key] === value);

/** The first 16 bytes of a hash, marked as a UUID of that version. */
export function uuidFrom(digest: Buffer, version: number): string {
  digest[6] = (digest[6] & 0x0f) | (version << 4);
  digest[8] = (digest[8] & 0x3f) | 0x80;
  return uuidText(digest);
}

function namespace(value: Value): Buffer {
  const id = toText(value) ?? '00000000-0000-0000-0000-000000000000';
  const bytes = parseUuid(id);
  if (!bytes) throw new Error(`${quoted(id)} is not a UUID`);
  return bytes;
}

function algorithm(value: Value): string {
  const name = text(value).toUpperCase();
  if (!HASHES.includes(name)) throw new Error(`${quoted(name)} is not one of ${HASHES.join(', ')}`);
  return name === 'SHA' ? 'sha1' : name.replace('-', '');
}

function escapeJsonCharacter(character: string): string {
  if ('"\\/'.includes(character)) return `\\${character}`;
  const code = character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
  return `\\${keyOf(JSON_LETTERS, character) ?? `u${code}`}`;
}

/** What XML 1.0 cannot hold is left out. */
function escapeXmlCharacter(character: string): string {
  if ('\t\n\r\x85'.includes(character)) return character;
  const name = keyOf(XML, character);
  return name ? `&${name};` : /[\x7f-\x9f]/.test(character) ? `&#${character.charCodeAt(0)};` : '';
}

export const unescapeXml = (xml: string) =>
  xml.replace(
    /&(?:(quot|amp|apos|lt|gt)|#(\d{1,6}|x(?:10|0)?[\da-fA-F]{1,4}|x[\da-fA-F]{5}));/g,
    (_, name, code) => (name ? XML[name] : String.fromCodePoint(Number(`0${code}`))),
  );

const recode = (body: (subject: string) => string, ifNull: Value = null) => on(toText, ifNull)([], body);
const nameBased = (hash: string, version: number) =>
  on(toText)([namespace], (name, space) =>
    uuidFrom(createHash(hash).update(space).update(name).digest(), version),
  );

export const ENCODINGS: Record<string, Operation> = {
  urlEncode: recode((it) => new URLSearchParams({ '': it }).toString().slice(1)),
  urlDecode: recode((it) => decodeURIComponent(it.replaceAll('+', ' '))),
  base64Encode: recode((it) => Buffer.from(it).toString('base64')),
  base64Decode: recode((it) => {
    if (!/^[A-Za-z\d+/]*={0,2}$/.test(it) || it.replaceAll('=', '').length % 4 === 1)
      throw new Error(`${quoted(it)} is not Base64`);
    return Buffer.from(it, 'base64').toString();
  }),
  escapeJson: recode((it) => it.replace(/["\\/]|[^ -~]/g, escapeJsonCharacter), ''),
  unescapeJson: recode(
    (it) =>
      it.replace(/\\(?:u([\da-fA-F]{4})|([^]))/g, (_, code, letter) =>
        code ? String.fromCharCode(parseInt(code, 16)) : (JSON_LETTERS[letter] ?? letter),
      ),
    '',
  ),
  escapeXml: recode((it) => it.replace(/["&'<>\p{Cc}\p{Cs}\ufffe\uffff]/gu, escapeXmlCharacter), ''),
  unescapeXml: recode(unescapeXml, ''),
  escapeCsv: recode((it) => (CSV_SPECIAL.test(it) ? `"${it.replaceAll('"', '""')}"` : it), ''),
  unescapeCsv: recode((it) => {
    const inner = /^"([^]*)"$/.exec(it)?.[1] ?? '';
    return CSV_SPECIAL.test(inner) ? inner.replaceAll('""', '"') : it;
  }, ''),
  hash: on(toText)([algorithm], (it, name) => createHash(name).update(it).digest('hex')),
  UUID3: nameBased('md5', 3),
  UUID5: nameBased('sha1', 5),
};
