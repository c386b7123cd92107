/** Rows that follow from their number, so that any index can be checked against its source. For tests and the soak. */
const { createHash } = require('crypto');
const fs = require('fs');
const { call } = require('../../scripts/lib/api');

/** @type {(n: number) => Record<string, unknown>} */
const rowOf = (n) => ({ n, key: `key-${n}`, text: `row ${(Math.imul(n, 2654435761) >>> 0).toString(36)}` });

/**
 * Writes rows 0 to `count` - 1. `row` may give other values, or more columns.
 * @param {string} file
 * @param {number} count
 */
async function writeRows(file, count, row = rowOf) {
  const { parquetWriteBuffer } = await import('hyparquet-writer');
  const columnData = Object.keys(row(0)).map((name) => ({
    name,
    data: Array.from({ length: count }, (_, n) => row(n)[name]),
  }));
  fs.writeFileSync(file, new Uint8Array(parquetWriteBuffer({ columnData, codec: 'UNCOMPRESSED' })));
  return file;
}

/**
 * Every document of an index, alias or data stream.
 * @param {string} url
 * @param {string} index
 */
async function* documentsIn(url, index) {
  await call('POST', `${url}/${index}/_refresh`);
  const query = 'scroll=5m&filter_path=_scroll_id,hits.hits._source';
  let page = await call('POST', `${url}/${index}/_search?${query}`, { size: 10000, sort: ['_doc'] });
  while (page.hits) {
    for (const hit of page.hits.hits) yield hit._source;
    page = await call('POST', `${url}/_search/scroll?${query}`, { scroll_id: page._scroll_id });
  }
  await call('DELETE', `${url}/_search/scroll`, { scroll_id: page._scroll_id });
}

/**
 * Holds documents against rows 0 to `count` - 1. A stranger is a document that is no row, or a bent one.
 * @param {AsyncIterable<{ n: number }>} documents
 * @param {number} count
 */
async function audit(documents, count, row = rowOf) {
  const seen = new Uint8Array(count);
  const found = { lost: count, doubled: 0, strangers: 0 };
  for await (const document of documents) {
    const { n } = document;
    if (!(n < count) || JSON.stringify(document) !== JSON.stringify(row(n))) found.strangers++;
    else if (seen[n]) found.doubled++;
    else found.lost -= seen[n] = 1;
  }
  return found;
}

/**
 * Numbers from 0 up to 1 that a seed repeats.
 * @param {unknown} seed
 */
function seeded(seed) {
  let drawn = 0;
  return () => createHash('sha256').update(`${seed} ${drawn++}`).digest().readUInt32LE() / 2 ** 32;
}

module.exports = { audit, documentsIn, rowOf, seeded, writeRows };
