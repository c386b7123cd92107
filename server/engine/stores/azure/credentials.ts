/** Authorizes requests to a storage account, with its key or with a shared access signature (SAS). */
import { createHmac } from 'crypto';
import type { AzureRoot } from '../../../../common/roots';
import { compareText } from '../names';
import type { Access } from '../remote/access';
import { escaped, withQuery, type HttpQuery } from '../remote/http';

interface Unsigned {
  method: string;
  /** Escaped, and without the query. */
  path: string;
  query: HttpQuery;
  /** Their names are in lower case. */
  headers: Record<string, string>;
}

/** Shared Key signs their values in this order. */
const SIGNED_HEADERS = [
  'content-encoding',
  'content-language',
  'content-length',
  'content-md5',
  'content-type',
  'date',
  'if-modified-since',
  'if-match',
  'if-none-match',
  'if-unmodified-since',
  'range',
];

const blobUrl = (account = '', suffix = 'core.windows.net', protocol = 'https') =>
  `${protocol}://${account}.blob.${suffix}`;
const withoutSlash = (url: string) => url.replace(/\/$/, '');

export const endpointOf = ({ endpoint, account }: AzureRoot) => withoutSlash(endpoint ?? blobUrl(account));

/** The path that is returned may hold the SAS, so it belongs in no message. */
export function authorized(request: Unsigned, root: AzureRoot, access: Access) {
  const { key, sas } = credentialsOf(root, access);
  const { path, query, headers } = request;
  const target = withQuery(path, query);
  if (sas) return { path: `${target}${target === path ? '?' : '&'}${sasQuery(sas, access)}`, headers };
  if (!key) throw access.problem('needs an accountKey, a sasToken, or a connectionString with one of them');
  const signature = createHmac('sha256', Buffer.from(key, 'base64'))
    .update(textToSign(request, root.account))
    .digest('base64');
  return { path: target, headers: { ...headers, authorization: `SharedKey ${root.account}:${signature}` } };
}

function credentialsOf(root: AzureRoot, access: Access): { key?: string; sas?: string } {
  const text = access.secret('connectionString');
  if (!text) return { key: access.secret('accountKey'), sas: access.secret('sasToken') };
  const settings = [...text.matchAll(/(\w+)=([^;]*)/g)];
  const { accountname, accountkey, sharedaccesssignature, ...address } = Object.fromEntries(
    settings.map(([, name, value]) => [name.toLowerCase(), value.trim()]),
  );
  // Locations are made without reading a secret, so the root itself has to say where it is.
  const url =
    address.blobendpoint ?? blobUrl(accountname, address.endpointsuffix, address.defaultendpointsprotocol);
  if (withoutSlash(url) !== endpointOf(root))
    throw access.problem('has a connectionString for another address. Set its account and endpoint to match');
  return { key: accountkey, sas: sharedaccesssignature };
}

/** The portal gives a SAS alone, after a `?`, or in a URL. A `+` in it is base64, and never a space. */
function sasQuery(sas: string, access: Access): string {
  const pairs = new URLSearchParams(
    sas
      .slice(sas.indexOf('?') + 1)
      .trim()
      .replaceAll('+', '%2B'),
  );
  if (!pairs.has('sig')) throw access.problem('has a SAS without a signature (sig=)');
  return [...pairs].map((pair) => pair.map(escaped).join('=')).join('&');
}

function textToSign({ method, path, query, headers }: Unsigned, account: string): string {
  const lines = (given: HttpQuery) =>
    Object.keys(given)
      .filter((name) => given[name] !== undefined)
      .sort(compareText)
      .map((name) => `${name}:${given[name]}`);
  return [
    method,
    ...SIGNED_HEADERS.map((name) =>
      name === 'content-length' && headers[name] === '0' ? '' : (headers[name] ?? ''),
    ),
    ...lines(headers).filter((line) => line.startsWith('x-ms-')),
    `/${account}${path}`,
    ...lines(query),
  ].join('\n');
}
