/** Requests to the active name node, and from there to the data node that it names. */
import { lookup } from 'dns/promises';
import { Problem } from '../../../../common/problem';
import type { WebHdfsRoot } from '../../../../common/roots';
import { parseJson } from '../../basics/json';
import { piecesOf } from '../pieces';
import { missing } from '../problems';
import { TransientError, type Access } from '../remote/access';
import { escaped, escapedPath, Http, isBusy, withQuery, type HttpQuery, type Reply } from '../remote/http';
import type { ByteSource } from '../store';

export interface HdfsCall {
  method: 'GET' | 'PUT' | 'DELETE';
  path: string;
  query: HttpQuery & { op: string; length?: number };
  content?: ByteSource;
  /** Exceptions that the caller deals with. */
  tolerated?: string[];
}

export interface HdfsResponse extends Reply {
  exception?: string;
}

/** A name node that is starting, or a file whose last writer was cut off. */
const TRANSIENT =
  /^(Standby|Retriable|ObserverRetryOnActive|SafeMode|RecoveryInProgress|AlreadyBeingCreated)Exception$/;
/** HttpFS answers 500 for these too, as for the loss of its name node. */
const REFUSAL =
  /^(\w*AccessControl|Authorization|FileAlreadyExists|\w*Exceeded|PathComponentTooLong|PathIsNotEmptyDirectory|InvalidPath|Checksum)Exception$|^InvalidToken$/;
const ABSENT = /^(FileNotFound|ParentNotDirectory)Exception$/;
const UNKNOWN_CALLER = /^(SecurityException|InvalidToken)$/;
/** Hadoop can refuse requests without it, to keep browsers out. */
const HEADERS = { 'x-xsrf-header': 'true' };

export class WebHdfsClient {
  private readonly http: Http;
  private readonly nameNodes: URL[];
  private active = 0;

  constructor(
    private readonly root: WebHdfsRoot,
    private readonly access: Access,
  ) {
    this.http = new Http(access, root.caFile);
    this.nameNodes = root.endpoint.map((url) => new URL(url));
  }

  async send(call: HdfsCall): Promise<HdfsResponse> {
    if (`${call.path}${call.query.destination}`.includes(':'))
      throw new Problem('forbidden', 'HDFS allows no colon in the name of a file or folder.');
    const failedNodes = new Set<string>();
    const answer = await this.access.retrying(() => this.attempt(call, failedNodes));
    const { status, exception = `HTTP ${status}` } = answer;
    if (status < 300 || call.tolerated?.includes(exception)) return answer;
    if (ABSENT.test(exception)) throw missing();
    const advice =
      status === 401 || UNKNOWN_CALLER.test(exception) ? '. Check its user or delegationToken' : '';
    throw this.access.problem(`refused the request: ${exception}${advice}`);
  }

  /** The member `name` of the reply. */
  parse<Content>({ body }: Reply, name: string): Content {
    const content = memberOf<Content>(body, name);
    if (content === undefined) throw this.stranger();
    return content;
  }

  private stranger(): Error {
    return this.access.problem('does not answer as WebHDFS does. Check its endpoint');
  }

  /** A name node takes minutes to notice a dead data node, so a retry names those that have failed. */
  private async attempt(call: HdfsCall, failedNodes: Set<string>): Promise<HdfsResponse> {
    const excludedatanodes = [...failedNodes].join() || undefined;
    const [nameNode, first] = await this.askNameNodes({
      ...call,
      query: { ...call.query, excludedatanodes },
    });
    if (first.status === 307) return this.askDataNode(call, nameNode, first.headers.location, failedNodes);
    if (first.status >= 400 && excludedatanodes) {
      // No other node has the block. That is an outage, and not the file's fault.
      failedNodes.clear();
      return this.attempt(call, failedNodes);
    }
    if (first.status < 300 && call.content) throw this.stranger();
    return first;
  }

  /** The one that answered last is asked first. */
  private async askNameNodes({ method, path, query }: HdfsCall): Promise<[URL, HdfsResponse]> {
    const delegation = this.access.secret('delegationToken');
    const login = delegation ? { delegation } : { 'user.name': this.root.user };
    const headers = { ...HEADERS, 'content-length': 0 };
    for (let tried = 0, first = this.active; ; tried++) {
      const at = (first + tried) % this.nameNodes.length;
      const { origin, pathname } = this.nameNodes[at];
      const api = pathname.replace(/(\/webhdfs\/v1)?\/?$/, '/webhdfs/v1');
      const target = withQuery(api + escapedPath(path), { ...query, ...login });
      try {
        const reply = await this.http.exchange({
          origin,
          method,
          path: target,
          headers,
          expectedBytes: query.length,
        });
        const answer = withException(reply);
        this.active = at;
        return [this.nameNodes[at], answer];
      } catch (error) {
        if (!(error instanceof TransientError) || tried + 1 === this.nameNodes.length) throw error;
      }
    }
  }

  private async askDataNode(
    { method, query, content }: HdfsCall,
    nameNode: URL,
    location = '',
    failedNodes: Set<string>,
  ): Promise<HdfsResponse> {
    // Parsing it as a URL would alter its escapes.
    const [, origin, file, search] = /^(https?:\/\/[^/@]+)(\/[^?]*)(.*)$/.exec(location) ?? [];
    if (!origin) throw this.stranger();
    // A name node leaves these signs bare, and some data nodes would then take them for a space or a separator.
    const path = file.replace(/[+;]/g, escaped) + search;
    if (nameNode.protocol === 'https:' && !origin.startsWith('https:'))
      throw this.access.problem('redirects from HTTPS to a data node without it');
    const headers = {
      ...HEADERS,
      'content-type': 'application/octet-stream',
      'content-length': content?.size ?? 0,
    };
    const body = content && bytesOf(content);
    try {
      return withException(
        await this.http.exchange({ origin, method, path, headers, body, expectedBytes: query.length }),
      );
    } catch (error) {
      // It redirects to a data node's host name, but finds one only by its IP address.
      const node = error instanceof TransientError && (await addressOf(origin));
      if (node) failedNodes.add(node);
      throw error;
    }
  }
}

/** A name node reads a colon as the start of a port, so IPv6 is of no use. */
const addressOf = (origin: string) =>
  lookup(new URL(origin).hostname, 4).then(
    ({ address }) => address,
    () => undefined,
  );

async function* bytesOf(content: ByteSource): AsyncIterable<Uint8Array> {
  for await (const [, bytes] of piecesOf(content)) yield bytes;
}

function withException(reply: Reply): HdfsResponse {
  if (reply.status < 400) return reply;
  const remote = memberOf<{ exception?: string; message?: string }>(reply.body, 'RemoteException');
  // A standby cannot check a token, and a path below a file cannot be checked for rights. Both show only in the text.
  const cause = /StandbyException/.test(`${remote?.message}`)
    ? 'StandbyException'
    : /is not a directory/.test(`${remote?.message}`)
      ? 'ParentNotDirectoryException'
      : remote?.exception;
  const exception = `${cause ?? ''}`.match(/^\w+/)?.[0];
  const isRefusal = REFUSAL.test(exception ?? '') || ABSENT.test(exception ?? '');
  if ((isBusy(reply.status) && !isRefusal) || TRANSIENT.test(exception ?? ''))
    throw new TransientError(exception ?? `HTTP ${reply.status}`);
  return { ...reply, exception };
}

function memberOf<Content>(json: Buffer, name: string): Content | undefined {
  return Object(parseJson(json.toString()))[name];
}
