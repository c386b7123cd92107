/** The command line's client for the cluster. Secrets come from the environment or a file, never an argument. */
import { readFileSync } from 'fs';
import { Client, type ClientOptions } from '@opensearch-project/opensearch';
import { messageOf, Problem } from '../../common/problem';

export interface ConnectionOptions {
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

function clusterUrl({ url }: ConnectionOptions): URL {
  if (!url) throw new Problem('invalid', 'Name the cluster with OPENSEARCH_URL or --url.');
  // The text is not repeated, as it may hold a password.
  const notUrl = new Problem('invalid', "The cluster's address must look like https://localhost:9200.");
  if (!/^https?:\/\//i.test(url)) throw notUrl;
  try {
    return new URL(url);
  } catch {
    throw notUrl;
  }
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw new Problem('invalid', "A name or password in the cluster's address must be percent-encoded.");
  }
}

function baseOptions(options: ConnectionOptions): ClientOptions {
  const node = Object.assign(clusterUrl(options), { username: '', password: '' }).href;
  return { node, ssl: { ca: optionalFile(options.ca), rejectUnauthorized: true } };
}

/** A client with no identity of its own, for `serve`, where each caller brings one. */
export function anonymousClient(options: ConnectionOptions): Client {
  return new Client(baseOptions(options));
}

export async function ownClient(options: ConnectionOptions): Promise<Client> {
  const base = baseOptions(options);
  const url = clusterUrl(options);
  const username = options.user ?? decoded(url.username);
  const password = secret(options.passwordFile, 'OPENSEARCH_PASSWORD') ?? decoded(url.password);
  const ssl = {
    ...base.ssl,
    cert: optionalFile(options.cert),
    key: optionalFile(options.key),
    pfx: optionalFile(options.pfx),
    passphrase: secret(options.passphraseFile, 'OPENSEARCH_KEY_PASSPHRASE'),
  };
  if (!ssl.cert !== !ssl.key)
    throw new Problem('invalid', '--cert and --key go together. They may name one file.');
  if (ssl.cert || ssl.pfx) await checkCertificate(ssl);
  const signer = options.awsRegion ? await awsSigner(options.awsRegion) : {};
  return new Client({ ...base, ssl, ...(username && { auth: { username, password } }), ...signer });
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
