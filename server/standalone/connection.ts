/** The command line's client for the cluster. Secrets come from the environment or a file, never an argument. */
import { readFileSync } from 'fs';
import type { Client, ClientOptions } from '@opensearch-project/opensearch';
import { messageOf, Problem } from '../../common/problem';
import { clientFor } from './nodes';

export interface ConnectionOptions {
  /** One or more addresses, with commas between them. */
  url?: string;
  user?: string;
  passwordFile?: string;
  ca?: string;
  cert?: string;
  key?: string;
  pfx?: string;
  passphraseFile?: string;
  awsRegion?: string;
}

export function readOptionFile(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new Problem('invalid', `Cannot read ${path}: ${messageOf(error)}`);
  }
}

const optionalFile = (path?: string) => (path === undefined ? undefined : readOptionFile(path));

function secret(file: string | undefined, variable: string): string | undefined {
  return (
    optionalFile(file)
      ?.toString()
      .replace(/\r?\n$/, '') ?? process.env[variable]
  );
}

function parsedUrl(text: string): URL {
  // The text is not repeated, as it may hold a password.
  const notUrl = new Problem(
    'invalid',
    "The cluster's address must look like https://localhost:9200, and several like https://a:9200,https://b:9200.",
  );
  let url;
  try {
    url = new URL(text);
  } catch {
    throw notUrl;
  }
  if (!/^https?:\/\//i.test(text) || `${url.host}${url.pathname}`.includes(',')) throw notUrl;
  return url;
}

/** A password may hold a comma, so only one before `http://` or `https://` separates addresses. */
function clusterUrls({ url }: ConnectionOptions): URL[] {
  if (!url) throw new Problem('invalid', 'Name the cluster with OPENSEARCH_URL or --url.');
  return url
    .trim()
    .split(/\s*,\s*(?=https?:\/\/)/i)
    .map(parsedUrl);
}

/** It holds for all addresses, whichever of them names it. */
function loginIn(urls: URL[]): { username: string; password: string } {
  const [{ username, password } = urls[0], ...others] = urls.filter((url) => url.username || url.password);
  if (others.some((other) => other.username !== username || other.password !== password))
    throw new Problem('invalid', "The cluster's addresses name different logins. Give one.");
  return { username, password };
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw new Problem('invalid', "A name or password in the cluster's address must be percent-encoded.");
  }
}

function nodesOf(options: ConnectionOptions): string[] {
  const urls = clusterUrls(options).map((url) => Object.assign(url, { username: '', password: '' }));
  return [...new Set(urls.map(({ href }) => href))];
}

const trustOf = ({ ca }: ConnectionOptions) => ({ ca: optionalFile(ca), rejectUnauthorized: true });

/** A client with no identity of its own, for `serve`, where each caller brings one. */
export function anonymousClient(options: ConnectionOptions): Promise<Client> {
  return clientFor(nodesOf(options), { ssl: trustOf(options) });
}

export async function ownClient(options: ConnectionOptions): Promise<Client> {
  const login = loginIn(clusterUrls(options));
  const username = options.user ?? decoded(login.username);
  const password = secret(options.passwordFile, 'OPENSEARCH_PASSWORD') ?? decoded(login.password);
  const ssl = {
    ...trustOf(options),
    cert: optionalFile(options.cert),
    key: optionalFile(options.key),
    pfx: optionalFile(options.pfx),
    passphrase: secret(options.passphraseFile, 'OPENSEARCH_KEY_PASSPHRASE'),
  };
  if (!ssl.cert !== !ssl.key)
    throw new Problem('invalid', '--cert and --key go together. They may name one file.');
  if (ssl.cert || ssl.pfx) await checkCertificate(ssl);
  const signer = options.awsRegion ? await awsSigner(options.awsRegion) : {};
  return clientFor(nodesOf(options), { ssl, ...(username && { auth: { username, password } }), ...signer });
}

async function checkCertificate(ssl: ClientOptions['ssl']): Promise<void> {
  try {
    (await import('tls')).createSecureContext(ssl);
  } catch (error) {
    throw new Problem(
      'invalid',
      `The client certificate cannot be used; check its key and passphrase: ${messageOf(error)}`,
    );
  }
}

async function awsSigner(region: string): Promise<ClientOptions> {
  const {
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
    AWS_SESSION_TOKEN,
  } = process.env;
  if (!accessKeyId || !secretAccessKey) {
    throw new Problem(
      'invalid',
      'SigV4 needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY in the environment.',
    );
  }
  const { AwsSigv4Signer } = await import('@opensearch-project/opensearch/aws-v3');
  const credentials = { accessKeyId, secretAccessKey, sessionToken: AWS_SESSION_TOKEN };
  return AwsSigv4Signer({ region, service: 'es', getCredentials: async () => credentials });
}
