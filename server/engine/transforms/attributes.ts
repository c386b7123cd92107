/** The attributes that a file starts with. */
import { posix } from 'path';
import { MEDIA_TYPES } from '../../../common/formats';
import { sum } from '../basics/collections';
import type { Entry } from '../sources/entry';

export const HEADER = 'http.header.';
const LONGEST_NAME_BYTES = 200;

const CREDENTIAL =
  /cookie|token|secret|passw|passphrase|credential|keys?($|[-_.])|jwt|session|signature|assertion|bearer|[cx]srf|authoriz|authentic|oidc|saml|(^|[-_.])(o?auth|pass|pwd|otp|dpop|cert)($|[-_.])|^x-proxy-|^sec-/;

/** What clients and proxies add by themselves. It may differ between two posts of the same thing. */
const TRANSPORT_HEADERS = [
  /^(accept(-.*)?|cache-control|connection|content-(length|type)|date|expect|host|keep-alive|pragma|priority)$/,
  /^(te|transfer-encoding|user-agent|forwarded|via|cdn-loop|x-varnish|x-timer|osd-.*)$/,
  /^(cf|fastly|akamai|x-(forwarded|original|real|amzn|amz-cf|azure|arr|fd|envoy))-/,
  /(request|correlation|trace|opaque|span|parent|invocation)-?id$|client-?ip$|(request|queue)-start$/,
  /^(baggage|b3|newrelic|trace(parent|state)|x-(b3|datadog)-.*)$|-trace(parent|-context)?$/,
];

/** `path` is the file's own, from the folder that is watched or loaded. */
export function fileAttributes(path: string, bytes: number, modifiedAt: number): Record<string, string> {
  return {
    filename: posix.basename(path),
    path: `${posix.dirname(path)}/`,
    'file.size': String(bytes),
    'file.lastModifiedTime': new Date(modifiedAt).toISOString().replace(/\.\d+Z$/, '+0000'),
  };
}

/** A data set has the name of its folder, and the size of all its parts. */
export function entryAttributes({ path, name, parts }: Entry): Record<string, string> {
  const newest = parts.reduce((latest, { modifiedAt }) => Math.max(latest, modifiedAt), 0);
  const bytes = sum(parts, (part) => part.bytes);
  return { ...fileAttributes(path, bytes, newest), filename: name };
}

/** `rows` is unset for a file that cannot be read as a table. */
export function contentAttributes(
  { parts }: Entry,
  rows?: number,
  declaredType?: string,
): Record<string, string> {
  const format = parts[0]?.read?.format;
  return rows === undefined || !format
    ? { 'mime.type': declaredType ?? 'application/octet-stream' }
    : { 'mime.type': MEDIA_TYPES[format], 'record.count': String(rows) };
}

export type Headers = Record<string, string | string[] | undefined>;

/** Headers' names ignore case, and are kept in lower case. */
export const attributeOf = (attributes: Map<string, string>, name: string) =>
  attributes.get(name) ?? (name.startsWith(HEADER) ? attributes.get(name.toLowerCase()) : undefined);

export const isHiddenHeader = (attribute: string) =>
  attribute.startsWith(HEADER) && CREDENTIAL.test(attribute.slice(HEADER.length).toLowerCase());

/** With no `filename` header, the file is named after its flow. */
export function postAttributes(flow: string, headers: Headers): Record<string, string> {
  const kept = Object.entries(headers)
    .map(([name, value]) => [name.toLowerCase(), [value ?? []].flat().join(', ')])
    .filter(([name]) => !CREDENTIAL.test(name))
    .map(([name, value]) => [HEADER + name, asUtf8(value)]);
  const attributes: Record<string, string> = Object.fromEntries(kept);
  return { ...attributes, filename: plainName(attributes[`${HEADER}filename`] ?? '') || flow, path: './' };
}

/** A pattern for attributes' names, or a name that is put together. */
const READS_ANY_HEADER = /MatchingAttribute|\$\{\s*\$\{|http\.header\.?(?![\w.])/;

/**
 * The attributes that tell one post of some bytes from another: a header that nothing reads changes no result.
 * `readers` is the text of the flow and of its custom processors.
 */
export function distinguishingAttributes(attributes: Record<string, string>, readers: string): string[][] {
  const readsAny = READS_ANY_HEADER.test(readers);
  const named = readers.toLowerCase();
  const matters = (name: string) =>
    !name.startsWith(HEADER) ||
    named.includes(name) ||
    (readsAny && !TRANSPORT_HEADERS.some((kind) => kind.test(name.replace(HEADER, ''))));
  return Object.entries(attributes)
    .filter(([name]) => matters(name))
    .sort();
}

/** Node reads a header as Latin-1, and most clients write UTF-8. */
function asUtf8(value: string): string {
  if (/[\u0100-\uffff]/.test(value)) return value;
  const text = Buffer.from(value, 'latin1').toString();
  return text.includes('\uFFFD') ? value : text;
}

/** Only the last part of a path is kept, so a sender cannot choose a folder. */
function plainName(given: string): string {
  const characters = [...(given.split(/[/\\]/).at(-1) ?? '').replace(/\p{Cc}/gu, '').trim()];
  const kept = characters.slice(-LONGEST_NAME_BYTES);
  while (Buffer.byteLength(kept.join('')) > LONGEST_NAME_BYTES) kept.shift();
  return kept.join('').replace(/^\.+$/, '');
}
