import { parseItems } from '../../../server/engine/opensearch/bulk';

const created = { result: 'created', status: 201 };
const refused = { status: 400, error: { type: 'a', reason: 'ends like an item: }}', caused_by: {} } };
const replyOf = (items) => JSON.stringify({ items: items.map((create) => ({ create })) });

test.each([
  ['one item', [created]],
  ['items that are alike', [created, created, created]],
  ['an item that differs, at the same length', [created, { result: 'updated', status: 200 }, created]],
  ['an error', [created, refused]],
  ['errors that are alike', [refused, refused]],
])('a reply of %s gives each row its own answer', (_, items) => {
  expect(parseItems(Buffer.from(replyOf(items)), items.length)).toEqual(items);
});

test.each([
  ['too few items', replyOf([created])],
  ['too many', replyOf([created, created, created])],
  ['half an answer', replyOf([created, created]).slice(0, -1)],
  ['a list that is not closed', replyOf([created, created]).replace(']}', '  ')],
  ['something else', '{"message":"Please log in"}'],
])('%s answers no row, and may be tried again', (_, reply) => {
  expect(() => parseItems(Buffer.from(reply), 2)).toThrow(
    expect.objectContaining({ transient: true, status: 200 }),
  );
});
