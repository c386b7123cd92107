/** Turns what clients, proxies and OpenSearch answer into a problem in plain words. */
import { type Diagnostic, messageOf, Problem, type ProblemKind } from '../../../common/problem';

export interface ErrorBody {
  type?: string;
  reason?: string;
  index?: string;
  caused_by?: ErrorBody;
  header?: { processor_type?: unknown };
}

const CERTIFICATE = /certificate|altnames|self.signed|\bssl\b|\btls\b|EPROTO/i;

/** Amazon OpenSearch Service throttles with a 403 in plain text. */
const THROTTLED = /^(403 )?Request throttled/i;
const NO_PERMISSION = /^no permissions for \[(.*?)\] and User \[name=(.*?), backend_roles=/;
/** Rights that a role has under `cluster_permissions`, even where the request names an index. */
const OF_CLUSTER =
  /^(cluster:|indices:(admin\/(index_)?template|data\/(write\/bulk|read\/mget)$|data\/read\/scroll))/;

/** The security plugin names the right, but not the index. */
function refusal(said: string, index?: string): Diagnostic {
  const [, rights, user] = NO_PERMISSION.exec(said) ?? [];
  const onIndex = index === undefined ? '' : ` on the index "${index}"`;
  if (!user) return { code: 'forbidden', message: `OpenSearch refused permission${onIndex}: ${said}` };
  const cause = rights
    ? `lacks the right ${rights}${OF_CLUSTER.test(rights) ? ' on the cluster' : onIndex}`
    : `can have no rights${onIndex}, which is closed to all users as a system index`;
  return { code: 'missing_right', message: `OpenSearch refused permission: the user "${user}" ${cause}.` };
}

export function explain(error: ErrorBody): string {
  const own = error.reason ?? error.type ?? 'no reason given';
  const cause = error.caused_by && explain(error.caused_by);
  return cause && !own.includes(cause) ? `${own}: ${cause}` : own;
}

export const hasStatus = (error: unknown, status: number) =>
  error instanceof ClusterError && error.status === status;

/** The client keeps only the message of a socket's error. */
export const isConnectionReset = (error: unknown) =>
  hasStatus(error, 0) && /socket hang up|ECONNRESET|EPIPE/.test(messageOf(error));

export const isTooLarge = (error: unknown) => hasStatus(error, 413);

/** For a `catch` in which a 404 stands for nothing found. */
export function unlessNotFound(error: unknown): undefined {
  if (!hasStatus(error, 404)) throw error;
}

export class ClusterError extends Problem {
  private constructor(
    kind: ProblemKind,
    message: string | Diagnostic,
    /** The same request may succeed in a moment. */
    readonly transient: boolean,
    /** 0 when no answer came. */
    readonly status = 0,
    readonly body: ErrorBody = {},
  ) {
    super(kind, message);
  }

  /** For a whole reply, or one item of a bulk reply. `reply` may be anything, such as a proxy's HTML. */
  static fromReply(status: number, reply: unknown, index?: string): ClusterError {
    // What stands in front of a cluster on AWS answers with a message, in either spelling.
    const {
      error,
      message,
      Message,
      _index = index,
    } = Object(reply) as {
      error?: ErrorBody | string;
      message?: string;
      Message?: string;
      _index?: string;
    };
    const found = error ?? message ?? Message ?? (THROTTLED.test(String(reply)) ? String(reply) : undefined);
    const body = typeof found === 'string' ? { reason: found } : (found ?? {});
    const said = found ? explain(body) : `HTTP ${status}`;
    const make = (kind: ProblemKind, text: string | Diagnostic, transient = false) =>
      new ClusterError(kind, text, transient, status, body);

    if (body.type === 'cluster_block_exception' && status !== 503) {
      const cause = /disk usage|flood/i.test(said) ? "The cluster's disk is full" : 'The index is blocked';
      return make('unavailable', `${cause}: ${said}`);
    }
    if (body.type === 'index_closed_exception')
      return make('unavailable', `The index "${body.index ?? _index}" is closed.`);
    if (status === 401) {
      return make(
        'unauthenticated',
        'OpenSearch did not accept the credentials: they are wrong, missing or expired.',
      );
    }
    if (status === 403)
      return THROTTLED.test(said)
        ? ClusterError.fromReply(429, reply)
        : make('forbidden', refusal(said, _index));
    if (status === 404) return make('not_found', `OpenSearch answered: ${said}`);
    if (status === 409) return make('conflict', `OpenSearch answered: ${said}`);
    if (status === 413)
      return make('too_large', 'The request is larger than the cluster or its proxy takes.');
    if (status === 408 || status === 429 || status >= 500) {
      return make('unavailable', `The cluster is busy or not ready: ${said}`, true);
    }
    return make('invalid', `OpenSearch answered: ${said}`);
  }

  static notOpenSearch(status: number): ClusterError {
    const message = `The answer (HTTP ${status}) did not come from OpenSearch. Check the address, and any proxy or login in front of it.`;
    return new ClusterError('unavailable', message, true, status);
  }

  static notReady(detail: string): ClusterError {
    return ClusterError.fromReply(503, { error: detail });
  }

  static fromClient(error: unknown, index?: string): ClusterError {
    const { name, meta } = error as { name?: string; meta?: { statusCode?: number; body?: unknown } };
    if (name === 'ResponseError' && meta?.statusCode)
      return ClusterError.fromReply(meta.statusCode, meta.body, index);
    const message = messageOf(error) || 'the connection failed';
    const alert = /alert (certificate \w+|bad certificate|unknown ca)/.exec(message)?.[1];
    if (alert)
      return new ClusterError(
        'unavailable',
        `The cluster wants a client certificate that it trusts (${alert}).`,
        false,
      );
    // A connection cut during the handshake also speaks of TLS, but is no fault of a certificate.
    if (CERTIFICATE.test(message) && !/disconnected/.test(message)) {
      return new ClusterError(
        'unavailable',
        `The cluster's TLS certificate check failed: ${message.trim()}`,
        false,
      );
    }
    return new ClusterError('unavailable', `Cannot reach the cluster: ${message}`, true);
  }
}
