/** The parts of a workbook that its sheets share: their list, the strings, the number formats and the date system. */
import { posix } from 'path';
import type { Limits } from '../../../../common/limits';
import { spansOf } from '../../columns/arrow_data';
import { BytesBuilder } from '../../columns/builders';
import { checkInflation } from '../../stores/inflation';
import type { ByteSource } from '../../stores/store';
import { type ZipMember, readDirectory } from '../../stores/zip/directory';
import { chunksOf } from '../../stores/zip/member';
import { check, refusal } from '../damage';
import { type NumberFormat, numberFormatOf } from './number_formats';
import { parseXml, RichText, type XmlHandlers } from './xml';

export interface Sheet {
  name: string;
  hidden: boolean;
  member: ZipMember;
}

/** What turns a cell's XML into its value. */
export interface CellContext {
  strings: { bytes: Buffer; offsets: Int32Array };
  /** By a cell's style. */
  formats: NumberFormat[];
  from1904: boolean;
}

export interface Workbook {
  /** Without chart sheets. */
  sheets: Sheet[];
  /** Its writer asks for all formulas to be calculated anew. */
  uncalculated: boolean;
  readContext(): Promise<CellContext>;
}

/** Of the parts that are held whole: the lists of sheets, relations and styles. */
const MOST_PART_BYTES = 64 * 1024 * 1024;

const isTrue = (flag?: string) => flag === '1' || flag === 'true';

export async function openWorkbook(zip: ByteSource, limits: Limits): Promise<Workbook> {
  const directory = await readDirectory(zip);
  checkInflation(zip.size, directory.bytes, limits);
  const members = new Map([...directory.members].map(([path, member]) => [path.toLowerCase(), member]));

  function memberAt(path: string): ZipMember {
    const member = members.get(path.toLowerCase());
    check(member, `it lacks ${path}`);
    return member;
  }

  async function parse(path: string | undefined, handlers: XmlHandlers, mostBytes = MOST_PART_BYTES) {
    if (path === undefined) return;
    if (memberAt(path).bytes > mostBytes)
      throw refusal(`The workbook's ${path} has over ${mostBytes} bytes.`);
    await parseXml(chunksOf(zip, memberAt(path)), handlers);
  }

  async function relationsOf(path: string) {
    const { dir, base } = posix.parse(path);
    const relations: Array<{ id?: string; type: string; path: string }> = [];
    await parse(posix.join(dir, '_rels', `${base}.rels`), {
      open(_, { Id: id, Type = '', Target }) {
        if (Target)
          relations.push({ id, type: posix.basename(Type), path: posix.resolve('/', dir, Target).slice(1) });
      },
    });
    return relations;
  }

  const main =
    members.has('_rels/.rels') && (await relationsOf('')).find(({ type }) => type === 'officeDocument');
  if (!main || !/workbook\d*\.xml$/i.test(main.path)) {
    throw refusal(
      'The file is a zip archive, but no .xlsx workbook. An archive is read as a folder if its name ends in .zip. ' +
        'Save other spreadsheets as .xlsx or CSV.',
    );
  }
  const relations = await relationsOf(main.path);
  const pathOf = (wanted: string) => relations.find(({ type }) => type === wanted)?.path;
  const byId = new Map(relations.map((relation) => [relation.id, relation]));
  const sheets: Sheet[] = [];
  let [from1904, uncalculated] = [false, false];
  await parse(main.path, {
    open(tag, attributes) {
      if (tag === 'workbookPr') from1904 ||= isTrue(attributes.date1904);
      if (tag === 'calcPr') uncalculated = isTrue(attributes.fullCalcOnLoad);
      if (tag !== 'sheet') return;
      const { name = '', state = 'visible' } = attributes;
      const relation = byId.get(Object.entries(attributes).find(([key]) => key.endsWith(':id'))?.[1]);
      if (relation?.type === 'worksheet')
        sheets.push({ name, hidden: state !== 'visible', member: memberAt(relation.path) });
    },
  });

  async function readFormats(): Promise<NumberFormat[]> {
    const codes = new Map<number, string | undefined>();
    const ids: number[] = [];
    let list = '';
    await parse(pathOf('styles'), {
      open(tag, { numFmtId = '0', formatCode }) {
        if (['numFmts', 'cellXfs', 'cellStyleXfs', 'dxfs'].includes(tag)) list = tag;
        if (list === 'numFmts' && tag === 'numFmt') codes.set(Number(numFmtId), formatCode);
        if (list === 'cellXfs' && tag === 'xf') ids.push(Number(numFmtId));
      },
    });
    const formats = new Map([...new Set(ids)].map((id) => [id, numberFormatOf(id, codes.get(id))]));
    return ids.map((id) => formats.get(id) as NumberFormat);
  }

  async function readStrings(): Promise<CellContext['strings']> {
    const [strings, item] = [new BytesBuilder(), new RichText()];
    const close = (tag: string) => {
      if (tag !== 'si') return item.toggle(tag, false);
      strings.addBytes(Buffer.from(item.take()));
      if (strings.end + strings.length * strings.slotBytes > limits.pageBytes)
        throw refusal(`The workbook's texts take over ${limits.pageBytes} bytes (limits.pageBytes).`);
    };
    const handlers = { open: (tag: string) => item.toggle(tag, true), text: item.add.bind(item), close };
    await parse(pathOf('sharedStrings'), handlers, Infinity);
    return spansOf(strings.finish());
  }

  return {
    sheets,
    uncalculated,
    readContext: async () => ({ formats: await readFormats(), strings: await readStrings(), from1904 }),
  };
}
