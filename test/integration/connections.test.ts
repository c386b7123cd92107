import { execFileSync } from 'child_process';
import { createHash, createHmac } from 'crypto';
import { readFileSync } from 'fs';
import { join } from 'path';
import { cli } from '../support/cli';
import { IRIS, newFolder, newName, parquet, put, valuesOf } from '../support/loading';
import { needs } from '../support/needs';
import { AUTHINFO, json, startGuard } from '../support/secured';

needs('openssl').describe('TLS', () => {
  const folder = newFolder();
  const read = (name) => readFileSync(join(folder, name));
  const openssl = (line) => execFileSync('openssl', line.split(' '), { cwd: folder, stdio: 'pipe' });
  let proxy;

  beforeAll(async () => {
    const request = (name) => `req -newkey rsa:2048 -nodes -keyout ${name}.key -subj /CN=${name}`;
    openssl(`${request('ca')} -x509 -out ca.pem`);
    put(join(folder, 'names'), 'subjectAltName=IP:127.0.0.1');
    for (const name of ['server', 'client']) {
      openssl(`${request(name)} -out ${name}.csr`);
      openssl(
        `x509 -req -in ${name}.csr -CA ca.pem -CAkey ca.key -CAcreateserial -extfile names -out ${name}.pem`,
      );
    }
    openssl('pkcs12 -export -in client.pem -inkey client.key -passout pass:sesame -out client.p12');
    put(join(folder, 'passphrase'), 'sesame\n');
    const tls = { key: read('server.key'), cert: read('server.pem'), ca: read('ca.pem'), requestCert: true };
    proxy = await startGuard(() => undefined, tls);
  });
  afterAll(() => proxy.stop());

  const load = (options, env = {}) =>
    cli(['load', IRIS, '--index', newName(), '--url', proxy.url, ...options.split(' ')], {
      cwd: folder,
      env,
    });
  const PEM = '--cert client.pem --key client.key';

  test.each([PEM, '--pfx client.p12 --passphrase-file passphrase'])('loads with %s', async (options) => {
    expect(await load(`--ca ca.pem ${options}`)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('150 created'),
    });
  });

  test.each([
    [PEM, 1, /^The cluster's TLS certificate check failed/],
    ['--ca ca.pem', 1, /client certificate/],
    ['--ca ca.pem --pfx client.p12', 2, /passphrase/],
    ['--ca ca.pem --cert client.pem --key server.key', 2, /client certificate cannot be used/],
    ['--ca ca.pem --cert client.pem', 2, /--key/],
    ['--ca absent.pem', 2, /Cannot read absent.pem/],
  ])('%s is refused with its cause', async (options, code, message) => {
    expect(await load(options)).toMatchObject({ code, stdout: '', stderr: expect.stringMatching(message) });
  });

  test('the check cannot be switched off by the environment', async () => {
    expect((await load(PEM, { NODE_TLS_REJECT_UNAUTHORIZED: '0' })).stderr).toMatch(
      /certificate check failed/,
    );
  });
});

describe('AWS SigV4', () => {
  const env = {
    AWS_ACCESS_KEY_ID: 'AKIDTEST',
    AWS_SECRET_ACCESS_KEY: 'test-secret',
    AWS_SESSION_TOKEN: 'token',
  };
  const sha256 = (data) => createHash('sha256').update(data).digest('hex');
  const hmac = (key, text) => createHmac('sha256', key).update(text).digest();
  const escaped = (text) =>
    encodeURIComponent(text).replace(
      /[!'()*]/g,
      (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
    );

  /** As the service does it, from the bytes that arrived. */
  function isSigned({ method, url, headers }, body) {
    const [, scope, names, signature] =
      /Credential=AKIDTEST\/(\d{8}\/eu-west-2\/es\/aws4_request), SignedHeaders=(\S+), Signature=(\w+)/.exec(
        headers.authorization,
      ) ?? [];
    if (!scope || headers['x-amz-security-token'] !== env.AWS_SESSION_TOKEN) return false;
    const [path, query] = url.split('?');
    const pairs = [...new URLSearchParams(query)].sort(([a], [b]) => (a < b ? -1 : 1));
    const canonical = [
      method,
      path.split('/').map(escaped).join('/'),
      pairs.map((pair) => pair.map(escaped).join('=')).join('&'),
      names
        .split(';')
        .map((name) => `${name}:${headers[name]}\n`)
        .join(''),
      names,
      sha256(body),
    ].join('\n');
    const key = scope.split('/').reduce(hmac, `AWS4${env.AWS_SECRET_ACCESS_KEY}`);
    const text = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, sha256(canonical)].join('\n');
    return hmac(key, text).toString('hex') === signature;
  }

  let service;
  let stalls = 0;
  beforeAll(async () => {
    service = await startGuard((request, body) => {
      if (!isSigned(request, body))
        return json(403, { message: 'The request signature we calculated does not match.' });
      if (request.url === AUTHINFO) return json(401, { Message: 'Your request is not allowed.' });
      if (/.\/_bulk/.test(request.url) && stalls++ === 0) return new Promise(() => undefined);
    });
  });
  afterAll(() => service.stop());
  const signed = (args, more = {}) =>
    cli([...args, '--url', service.url, '--aws-region', 'eu-west-2'], { env: { ...env, ...more } });

  test('every request is signed as it is sent, and one that gets no answer times out', async () => {
    const index = `${newName()}-é`;
    const config = put(join(newFolder(), 'config.yml'), 'bulk: { timeoutSeconds: 2 }');
    const { code } = await signed([
      'load',
      parquet({ v: ['é', '😀'] }),
      '--index',
      index,
      '--config',
      config,
    ]);
    expect([code, await valuesOf(index, 'v')]).toEqual([0, ['é', '😀']]);
    expect(stalls).toBeGreaterThan(1);
  });

  test("Amazon's throttling, which is a 403, is waited out", async () => {
    let bulks = 0;
    const busy = await startGuard(({ url }) => {
      if (!url.includes('/_bulk') || ++bulks % 2 === 0) return undefined;
      return {
        status: 403,
        type: 'text/plain',
        body: `403 Request throttled due to too many requests ${url}`,
      };
    });
    const { json: report } = await cli([
      'load',
      IRIS,
      '--index',
      newName(),
      '--url',
      busy.url,
      '--json',
    ]).finally(busy.stop);
    expect([report.status, report.totals.created, bulks > 2]).toEqual(['succeeded', 150, true]);
  });

  test("a wrong secret gets the service's own words", async () => {
    const { code, stderr } = await signed(['load', IRIS, '--index', newName()], {
      AWS_SECRET_ACCESS_KEY: 'other',
    });
    expect([code, stderr]).toEqual([1, expect.stringMatching(/signature we calculated does not match/)]);
  });
});
