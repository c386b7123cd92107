/** The places that files may come from and go to: a folder on this machine, or one on a server. */
import * as z from 'zod';
import { NUMBER_FOR_TEXT } from './parse';

const text = z.string().min(1);
const oneOrMore = (item: z.ZodType<string>) => z.preprocess((given) => [given].flat(), z.array(item).min(1));

export const secret = z.union([text, z.strictObject({ env: text }), z.strictObject({ file: text })], {
  error: ({ input }) =>
    typeof input === 'number' ? NUMBER_FOR_TEXT : 'must be text, { env: NAME } or { file: PATH }',
});

/** With no user or query in it, since it becomes part of recorded locations. */
const endpoint = z
  .url({ error: 'must be an address', abort: true })
  .regex(/^https?:\/\/[^@?#]+$/, 'must look like https://host:port, with no user, password or query');

const path = z.string().refine((given) => !given.split('/').includes('..'), 'must not contain ..');
const absolutePath = path.regex(/^\//, 'must start with /');

/** Names a server in recorded locations, so that its address can change. */
const lastingName = z
  .string()
  .regex(/^[\w.:-]+$/, 'must be a plain name')
  .optional();

/** How long a server may stay silent. */
const timeoutSeconds = z.number().positive().max(240).default(30);

const s3 = z.strictObject({
  type: z.literal('s3'),
  /** Unset for AWS. */
  endpoint: endpoint.optional(),
  locationHost: lastingName,
  region: z
    .string()
    .regex(/^[\w-]+$/, 'must be the name of a region')
    .default('us-east-1'),
  bucket: z.string().regex(/^\w[\w.-]*$/, 'must be the name of a bucket'),
  path: path.default(''),
  /** Whether the bucket is named in the path or in the host name. */
  addressing: z.enum(['path', 'host']).optional(),
  accessKeyId: secret.optional(),
  secretAccessKey: secret.optional(),
  sessionToken: secret.optional(),
  caFile: text.optional(),
  timeoutSeconds,
});

const azure = z
  .strictObject({
    type: z.literal('azure'),
    account: z.string().regex(/^[a-z\d]{3,24}$/, 'must be the name of a storage account'),
    container: z.string().regex(/^[a-z\d][a-z\d-]{2,62}$/, 'must be the name of a container'),
    path: path.default(''),
    /** The account's Blob service. Unset for Azure's public cloud. */
    endpoint: endpoint.optional(),
    accountKey: secret.optional(),
    sasToken: secret.optional(),
    connectionString: secret.optional(),
    caFile: text.optional(),
    timeoutSeconds,
  })
  .refine(
    (given) => [given.accountKey, given.sasToken, given.connectionString].filter(Boolean).length < 2,
    'takes only one of accountKey, sasToken and connectionString',
  );

const webhdfs = z.strictObject({
  type: z.literal('webhdfs'),
  /** Each name node. */
  endpoint: oneOrMore(endpoint),
  nameService: lastingName,
  path: absolutePath,
  user: text.optional(),
  delegationToken: secret.optional(),
  caFile: text.optional(),
  timeoutSeconds,
});

const sftp = z.strictObject({
  type: z.literal('sftp'),
  host: z.string().regex(/^[\w.:-]+$/, 'must be a host name or an IP address'),
  port: z.number().int().min(1).max(65535).default(22),
  locationHost: lastingName,
  path: absolutePath,
  user: text,
  password: secret.optional(),
  privateKey: secret.optional(),
  passphrase: secret.optional(),
  /** Without one no server is accepted, and the refusal shows the fingerprint to check. */
  hostKey: oneOrMore(
    z.string().regex(/^SHA256:[A-Za-z\d+/]{43}$/, 'must be a SHA256: fingerprint'),
  ).optional(),
  timeoutSeconds,
});

export const remoteRoot = z.discriminatedUnion('type', [s3, azure, webhdfs, sftp]);

/** Not a union, which would only say that neither form fits. */
export const root = z.unknown().transform((given, context): Root => {
  const { data, error } = (typeof given === 'string' ? text : remoteRoot).safeParse(given);
  for (const { path, message } of error?.issues ?? []) context.addIssue({ code: 'custom', path, message });
  return data ?? z.NEVER;
});

export const SECRETS = [
  'accessKeyId',
  'secretAccessKey',
  'sessionToken',
  'accountKey',
  'sasToken',
  'connectionString',
  'delegationToken',
  'password',
  'privateKey',
  'passphrase',
] as const;

export type SecretName = (typeof SECRETS)[number];
export type Secret = z.infer<typeof secret>;
export type S3Root = Omit<z.infer<typeof s3>, SecretName>;
export type AzureRoot = Omit<z.infer<typeof azure>, SecretName>;
export type WebHdfsRoot = Omit<z.infer<typeof webhdfs>, SecretName>;
export type SftpRoot = Omit<z.infer<typeof sftp>, SecretName>;
export type Root = string | z.infer<typeof remoteRoot>;
