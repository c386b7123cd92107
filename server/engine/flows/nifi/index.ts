/** Turns a flow that was exported from NiFi into one of ours, and says what is different. */
import { Document } from 'yaml';
import { flow as flowSchema, type FlowInput, type Rules } from '../../../../common/flows';
import type { NifiImport, NifiNote } from '../../../../common/nifi';
import { parse } from '../../../../common/parse';
import { Problem } from '../../../../common/problem';
import { escapeName } from '../../sources/shards';
import { HEADER, isHiddenHeader } from '../../transforms/attributes';
import type { Component } from './component';
import { isConverter, isParquetScript, outputOf, readingOf } from './converters';
import { NifiDefinition } from './definition';
import { folderDestinationOf, putsFiles } from './folder_destination';
import { indexDestinationOf } from './index_destination';
import { ANY_NAME, NO_DOT_FIRST } from './listers';
import { combine, conditionOf, isDestination, type Path, pathsFrom, routesOf } from './paths';
import { replaceReferences } from './references';
import { NifiRoots } from './roots';
import { WITHHELD } from './secrets';
import { fetcherOf, FILE_ATTRIBUTES, type NifiSource, SOURCE_TYPES, sourceOf } from './source';
import { listUnread } from './unread';
import { merged, namesSet, rulesOf } from './updates';

const NO_RULES: Rules = { policy: 'original', defaults: {}, rules: [] };
const CHANGES_NOTHING = /^(LogAttribute|LogMessage|UpdateCounter|ControlRate)$/;
const BY_ENDING = /^\$\{filename:endsWith\((['"])([\w.-]+)\1\)\}$/;
const HEADINGS = { missing: 'Not carried over:', changed: 'Done in another way:' };

export function importNifi(text: string): NifiImport {
  const definition = new NifiDefinition(text);
  const input = new Translation(definition).flow();
  const distinct = [...new Map(definition.notes.map((note) => [JSON.stringify(note), note])).values()];
  const notes = Object.keys(HEADINGS).flatMap((kind) => distinct.filter((note) => note.kind === kind));
  const flow = parse(flowSchema, input);
  const document = new Document(input, { aliasDuplicateObjects: false });
  document.commentBefore = notes.flatMap((note, at) => commentLines(note, notes[at - 1])).join('\n');
  return { flow, yaml: document.toString({ lineWidth: 0 }), notes };
}

function commentLines({ kind, component, message }: NifiNote, previous?: NifiNote): string[] {
  // A line break in a name would end the comment.
  const line = ` - ${component}: ${message}`.replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, ' ');
  return kind === previous?.kind ? [line] : [` ${HEADINGS[kind]}`, line];
}

class Translation {
  private readonly lister: Component;
  private readonly paths: Path[];
  /** Between the source and the destinations, in the order in which files meet them. */
  private readonly steps: Component[];
  private readonly routers = new Map<string, Map<string, string>>();
  private readonly roots = new NifiRoots();
  private readonly fetcher?: Component;
  private readonly source: NifiSource;
  private rules = NO_RULES;
  /** The attributes of NiFi's source that routes and destinations read. */
  private readonly given: Record<string, string> = {};

  constructor(private readonly definition: NifiDefinition) {
    [this.lister, this.paths] = firstSource(definition);
    this.steps = [...new Set(this.paths.flatMap(({ steps }) => steps))];
    this.fetcher = this.steps.find(({ type }) => type === fetcherOf(this.lister.type));
    this.source = sourceOf(this.lister, this.fetcher, this.roots);
  }

  flow(): FlowInput {
    const puts = [...new Set(this.paths.map(({ put }) => put))];
    for (const step of this.steps) this.translate(step);
    const destinations = puts.flatMap((put) => this.destination(put) ?? []);
    if (destinations.length === 0) throw new Problem('invalid', 'The flow only deletes documents.');
    const read = agreed(this.paths, readingOf, this.lister, 'read its files');
    const source = this.filtered(destinations);
    const defaults = { ...this.given, ...this.rules.defaults };
    this.listTheRest(new Set([this.lister, ...this.steps, ...puts]));
    const undecided = [...this.steps, ...puts, ...this.definition.services.values()].filter(
      (it) => it.isUndecided,
    );
    return {
      version: 1,
      name:
        this.definition.name
          .normalize('NFKD')
          .replace(/\p{M}/gu, '')
          .toLowerCase()
          .match(/[a-z\d][a-z\d_-]*/g)
          ?.join('-')
          .slice(0, 64) ?? 'nifi',
      source,
      read,
      rules:
        this.rules === NO_RULES && Object.keys(defaults).length === 0
          ? undefined
          : { ...this.rules, defaults },
      processors:
        undecided.length > 0 ? undecided.map(({ type }) => ({ type: `<${type}>` })).slice(0, 50) : undefined,
      destinations,
    };
  }

  /** A test of the name's ending becomes the source's filter, since a file that matches no destination raises an alert. */
  private filtered(destinations: Array<{ when?: string }>): FlowInput['source'] {
    const { settings } = this.source;
    const [{ when }] = destinations;
    const ending = destinations.every((it) => it.when === when) && BY_ENDING.exec(when ?? '')?.[2];
    const takesAny =
      settings.type === 'folder' && [ANY_NAME, NO_DOT_FIRST].includes(settings.fileFilter ?? '');
    if (ending && takesAny && !namesSet(this.rules).includes('filename')) {
      for (const destination of destinations) destination.when = undefined;
      const start = settings.fileFilter;
      return { ...settings, fileFilter: start + escapeName(ending) };
    }
    if (destinations.every((it) => it.when))
      this.lister.note('changed', 'A file that meets no "when" is kept and shown as unmatched.');
    return settings;
  }

  private translate(step: Component) {
    if (step === this.fetcher) return;
    if (step.type === 'UpdateAttribute') this.update(step);
    else if (step.type === 'RouteOnAttribute')
      this.routers.set(
        step.json.identifier,
        routesOf(step, (name, text) => this.adapted(step, name, text)),
      );
    else if (isParquetScript(step))
      step.leaveOut(
        'changed',
        'Parquet is read directly. Its code is not run, so anything else that it does is lost.',
      );
    else if (CHANGES_NOTHING.test(step.type)) step.leaveOut('changed', `${step.type} changes no file.`);
    else if (!isConverter(step)) step.undecided(`${step.type} has no counterpart.`, 'leaveOut');
    else if (!this.paths.some(({ steps, put }) => steps.includes(step) && putsFiles(put)))
      step.leaveOut('changed', 'Files go into an index as they are, with no converting or merging.');
  }

  /**
   * An expression that reads the attributes of NiFi's source. A rule sees no default, so there each is spelt out, as a
   * header is wherever no rule has set it. Elsewhere it stays as written, and the attribute gets a default.
   */
  private adapted(component: Component, name: string, text: string): string {
    const set = namesSet(this.rules);
    let hidden: string | undefined;
    const subject = (attribute: string) => {
      const ours = this.source.attribute(attribute);
      const isSet = set.includes(attribute);
      if (!ours) return undefined;
      if (isHiddenHeader(ours) && !isSet) hidden = attribute;
      else if (component.type === 'UpdateAttribute' || ours.startsWith(HEADER)) {
        if (!isSet) return ours;
      }
      if (!hidden) this.given[attribute] = `\${${ours}}`;
    };
    const result = replaceReferences(text, { subject });
    if (!hidden) return result;
    component.note(
      'missing',
      `"${name}" was not copied: it reads the header ${hidden}, which may be a secret.`,
    );
    return WITHHELD;
  }

  private update(step: Component) {
    if (!this.paths.every(({ steps }) => steps.includes(step)))
      return step.leaveOut(
        'missing',
        'It is on one branch only, and was left out. Rules apply to all destinations.',
      );
    const rules = rulesOf(step, (name, text) => this.adapted(step, name, text));
    const earlier = new Set(namesSet(this.rules));
    const texts = [
      ...Object.entries(rules.defaults),
      ...rules.rules.flatMap(({ name, when, set }) => [
        ...when.map((it) => [name, it]),
        ...Object.entries(set),
      ]),
    ];
    for (const [name, text] of texts)
      for (const read of this.checked(step, name, text, earlier).filter((it) => earlier.has(it)))
        step.note(
          'missing',
          `"${name}" reads ${read} as an earlier step set it. Here no rule sees another's result.`,
        );
    const set = new Set(namesSet(rules));
    for (const router of this.steps.slice(0, this.steps.indexOf(step)))
      for (const [name, text] of this.routers.get(router.json.identifier) ?? [])
        if (router.compiled(name, text)?.attributes.some((it) => set.has(it)))
          router.note('missing', `"${name}" is tested after "${step.name}" has changed what it reads.`);
    this.rules = merged(this.rules, rules, step);
  }

  private destination(put: Component) {
    const paths = this.paths.filter((path) => path.put === put);
    const destination = putsFiles(put)
      ? { ...folderDestinationOf(put, this.roots), ...agreed(paths, outputOf, put, 'convert or merge files') }
      : indexDestinationOf(put);
    if (!destination) return undefined;
    if (destination.type === 'index') destination.index &&= this.adapted(put, 'Index', destination.index);
    else destination.path = this.adapted(put, 'path', destination.path);
    const conditions = [
      this.source.when && this.adapted(put, 'when', this.source.when),
      conditionOf(paths, this.routers),
    ].flatMap((it) => it ?? []);
    const when = conditions.length > 0 ? combine('and', conditions) : undefined;
    const set = new Set([...namesSet(this.rules), ...Object.keys(this.given)]);
    const place = destination.type === 'index' ? { Index: destination.index } : { path: destination.path };
    for (const [name, text] of Object.entries({ ...place, when }))
      if (text) this.checked(put, name, text, set);
    return { ...destination, when };
  }

  /** The attributes that an expression reads. NiFi would look for an unknown one in its environment. */
  private checked(component: Component, name: string, text: string, set: Set<string>): string[] {
    const reads = text.includes(WITHHELD) ? [] : (component.compiled(name, text)?.attributes ?? []);
    const isOurs = (it: string) => FILE_ATTRIBUTES.includes(it) || it.startsWith(HEADER);
    for (const read of reads.filter((it) => !set.has(it) && !isOurs(it)))
      component.note('missing', `"${name}" reads ${read}, which nothing sets here.`);
    return reads;
  }

  private listTheRest(used: Set<Component>) {
    for (const processor of this.definition.processors.values()) {
      const { scheduledState, schedulingStrategy } = processor.json;
      if (!used.has(processor)) {
        const place = `is not between "${this.lister.name}" and a destination`;
        const why = hasCounterpart(processor) ? place : `${place}, has no counterpart`;
        processor.leaveOut('missing', `${processor.type} ${why}, and was left out.`);
        continue;
      }
      if (scheduledState === 'DISABLED')
        processor.note('changed', 'It is disabled in NiFi, but is part of this flow.');
      if (
        schedulingStrategy === 'CRON_DRIVEN' &&
        (processor !== this.lister || this.source.settings.type === 'http')
      )
        processor.note('missing', 'Its cron schedule was left out. Only a source that is a folder has one.');
    }
    listUnread(this.definition, used);
    for (const { source, flowFileExpiration, prioritizers } of new Set(
      this.paths.flatMap((it) => it.connections),
    )) {
      const note = (message: string) =>
        this.definition.notes.push({
          kind: 'changed',
          component: `Queue after ${source.name ?? source.id}`,
          message,
        });
      if (parseFloat(flowFileExpiration ?? '') > 0) note('Files that wait never expire.');
      if (prioritizers.length > 0)
        note('There are no prioritizers. Files are taken in the source\'s "order".');
    }
  }
}

/** A flow has one setting where NiFi has one for each branch, so the first that has any is taken. */
function agreed<Setting>(paths: Path[], settingOf: (path: Path) => Setting, about: Component, what: string) {
  const settings = paths.map(settingOf).filter((setting) => setting !== undefined);
  if (new Set(settings.map((setting) => JSON.stringify(setting))).size > 1)
    about.note('missing', `Its branches ${what} in different ways. The first was taken for all.`);
  return settings.at(0);
}

function firstSource(definition: NifiDefinition): [Component, Path[]] {
  const disabled = ({ json }: Component) => Number(json.scheduledState === 'DISABLED');
  const listers = [...definition.processors.values()].filter(({ type }) => SOURCE_TYPES.includes(type));
  for (const lister of listers.sort((one, other) => disabled(one) - disabled(other)).slice(0, 100)) {
    const paths = pathsFrom(lister, definition);
    if (paths.length > 0) return [lister, paths];
  }
  const lack =
    listers.length > 0
      ? 'No source leads to a PutElasticsearchRecord, PutFile, PutHDFS or PutSFTP'
      : `There is no source (${SOURCE_TYPES.join(', ')})`;
  const others = [...definition.processors.values()]
    .filter((it) => !hasCounterpart(it))
    .map(({ type }) => type);
  const named =
    others.length > 0
      ? ` These processors have no counterpart: ${[...new Set(others)].sort().join(', ')}.`
      : '';
  throw new Problem('invalid', `${lack}, so there is no flow to import.${named}`);
}

const hasCounterpart = (processor: Component) =>
  ['UpdateAttribute', 'RouteOnAttribute', ...SOURCE_TYPES, ...SOURCE_TYPES.map(fetcherOf)].includes(
    processor.type,
  ) || [isDestination, isConverter, isParquetScript].some((is) => is(processor));
