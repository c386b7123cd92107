const assert = require('node:assert');
const { test } = require('node:test');
const { testProcessor } = require('parquet-ingest/processor');
const exclaim = require('./exclaim');

test('appends to each line', async () => {
  const result = await testProcessor(exclaim, { content: 'Hello\nworld\n' });
  assert.equal(result.outcome, 'success');
  assert.equal(result.text, 'Hello!!!\nworld!!!\n');
  assert.equal(result.attributes['line.count'], '2');
});
