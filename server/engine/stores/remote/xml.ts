import { XMLParser } from 'fast-xml-parser';

const parser = new XMLParser({
  parseTagValue: false,
  trimValues: false,
  htmlEntities: true,
  ignoreAttributes: (name) => name !== 'Encoded',
  isArray: (name) => ['Contents', 'CommonPrefixes', 'Blob', 'BlobPrefix'].includes(name),
});

/** What is inside the top element of a reply from S3 or Azure, if that element is `name`. */
export function elementOf<Content>(xml: Buffer, name: string): Content | undefined {
  try {
    return parser.parse(xml)[name];
  } catch {
    return undefined;
  }
}
