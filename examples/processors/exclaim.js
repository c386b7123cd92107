/** @type {import('parquet-ingest/processor').Processor} */
module.exports = {
  name: 'exclaim',
  description: 'Appends a suffix to each line.',
  properties: [{ name: 'suffix', label: 'Suffix', default: '!!!' }],

  async *content(content, { properties, attributes }) {
    let lines = 0;
    for await (const { text, end } of content.lines()) {
      lines++;
      yield text + properties.suffix + end;
    }
    attributes.set('line.count', String(lines));
  },
};
