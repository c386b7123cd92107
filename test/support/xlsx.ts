/** Writes small workbooks. A cell is a value, or `xml(...)` for anything else. */
import { strToU8, zipSync } from 'fflate';

export const zipOf = (files, options = {}) =>
  Buffer.from(
    zipSync(
      Object.fromEntries(
        Object.entries<any>(files).map(([path, content]) => [
          path,
          typeof content === 'string' ? strToU8(content) : content,
        ]),
      ),
      options,
    ),
  );

export const xml = (attributes, content) => ({ attributes, content });
/** A number in the workbook's format at this position of `formats`. */
export const styled = (value, format = 0) => xml(`s="${format + 1}"`, `<v>${value}</v>`);

function cellXml(cell, column, row) {
  if (cell === null) return '';
  if (typeof cell === 'string') cell = xml('t="inlineStr"', `<is><t>${cell}</t></is>`);
  const { attributes, content } = typeof cell === 'object' ? cell : xml('', `<v>${cell}</v>`);
  return `<c r="${String.fromCharCode(65 + column)}${row}" ${attributes}>${content}</c>`;
}

export function sheetXml(rows, ...merges) {
  const data = rows.map(
    (cells, at) =>
      `<row r="${at + 1}">${cells.map((cell, column) => cellXml(cell, column, at + 1)).join('')}</row>`,
  );
  const ranges = merges.map((range) => `<mergeCell ref="${range}"/>`);
  return `<worksheet><sheetData>${data.join('')}</sheetData><mergeCells>${ranges.join('')}</mergeCells></worksheet>`;
}

const relations = (...all) =>
  `<Relationships>${all.map(([type, path]) => `<Relationship Id="${path}" Type="x/${type}" Target="${path}"/>`).join('')}</Relationships>`;

/** A sheet is its rows, or its XML. */
export function workbook(sheets, { formats = [], hidden = [], strings = '', settings = '' } = {}) {
  const names = Object.keys(sheets);
  const listed = names.map(
    (name, at) => `<sheet name="${name}" r:id="${at}.xml"${hidden.includes(name) ? ' state="hidden"' : ''}/>`,
  );
  const codes = formats.map((code, at) => `<numFmt numFmtId="${200 + at}" formatCode='${code}'/>`);
  const styles = formats.map((code, at) => `<xf numFmtId="${typeof code === 'number' ? code : 200 + at}"/>`);
  return zipOf({
    '_rels/.rels': relations(['officeDocument', 'xl/workbook.xml']),
    'xl/workbook.xml': `<workbook><sheets>${listed.join('')}</sheets>${settings}</workbook>`,
    'xl/_rels/workbook.xml.rels': relations(
      ['styles', 'styles.xml'],
      ['sharedStrings', '/xl/strings.xml'],
      ...names.map((_, at) => ['worksheet', `${at}.xml`]),
    ),
    'xl/styles.xml': `<styleSheet><numFmts>${codes.join('')}</numFmts><cellXfs><xf/>${styles.join('')}</cellXfs></styleSheet>`,
    'xl/strings.xml': `<sst>${strings}</sst>`,
    ...Object.fromEntries(
      Object.values(sheets).map((sheet, at) => [
        `xl/${at}.xml`,
        typeof sheet === 'string' ? sheet : sheetXml(sheet),
      ]),
    ),
  });
}

/** The archive, with another size declared for its last member. */
export function declaring(zip, bytes) {
  const copy = Buffer.from(zip);
  copy.writeUInt32LE(bytes, copy.lastIndexOf('PK\x01\x02') + 24);
  return copy;
}
