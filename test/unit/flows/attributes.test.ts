import { postAttributes, distinguishingAttributes } from '../../../server/engine/transforms/attributes';

const telling = (headers, recipe = '') => distinguishingAttributes(postAttributes('flow', headers), recipe);

test.each(['AccessKey', 'X-AuthKey', 'X-ApiKey-Id', 'X-Functions-Key', 'X-Pass', 'X-OTP', 'DPoP'])(
  'the header %s becomes no attribute',
  (name) => {
    expect(postAttributes('flow', { [name]: 'hush', keyword: 'kept' })).toEqual({
      'http.header.keyword': 'kept',
      filename: 'flow',
      path: './',
    });
  },
);

test.each([
  'cf-ray',
  'x-amz-cf-id',
  'x-azure-ref',
  'x-cloud-trace-context',
  'sentry-trace',
  'x-datadog-parent-id',
  'x-request-start',
  'x-varnish',
  'true-client-ip',
  'x-amzn-trace-id',
  'x-edge-nonce',
])('%s, which a proxy adds, makes a new file only for a flow that names it', (name) => {
  const recipe = `\${http.header.${name}}`;
  expect(telling({ [name]: '1' })).toEqual(telling({ [name]: '2' }));
  expect(telling({ [name]: '1' }, recipe)).not.toEqual(telling({ [name]: '2' }, recipe));
});

test.each([
  "${http.header.site.id:equals('1')}",
  "attributes.get('http.header.site.id')",
  "${anyMatchingAttribute('.*site.*'):equals('1')}",
  'attributes.get(`http.header.${name}`)',
])("a sender's own header makes a new file where %s may read it, and a request's id does not", (reader) => {
  expect(telling({ 'site.id': '1' }, reader)).not.toEqual(telling({ 'site.id': '2' }, reader));
  expect(telling({ 'x-request-id': '1' }, reader)).toEqual(telling({ 'x-request-id': '2' }, reader));
});

test('another name makes a new file', () => {
  expect(telling({ filename: 'a' })).not.toEqual(telling({ filename: 'b' }));
});
