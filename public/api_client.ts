import { useMemo } from 'react';
import { ENDPOINTS } from '../common/api';
import type { Api } from '../common/api';
import { useHost } from './host';
import type { Send } from './host';

export type Input<Name extends keyof Api> = Api[Name]['input'];
export type ApiOutput<Name extends keyof Api> = Api[Name]['output'];

export class ApiError extends Error {
  /** Unset when no answer came. */
  status?: number;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }
}

export type ApiClient = ReturnType<typeof createClient>;

export function useApi(): ApiClient {
  const { apiUrl, send = sendByFetch } = useHost();
  return useMemo(() => createClient(apiUrl, send), [apiUrl, send]);
}

const sendByFetch: Send = async (url, init) => {
  const response = await fetch(url, { ...init, headers: { ...init.headers, 'osd-xsrf': 'true' } });
  return { response, body: await response.json().catch(() => undefined) };
};

function createClient(apiUrl: string, send: Send) {
  /** Puts each member of `input` into the path, the query or the JSON body. */
  function requestFor<Name extends keyof Api>(name: Name, input: Input<Name>) {
    const [method, template] = ENDPOINTS[name];
    const given = Object.entries(input).filter(([, value]) => value !== undefined);
    const path = template.replace(/\{(\w+)\}/g, (_, key) => encodeURIComponent(new Map(given).get(key)));
    const rest = given.filter(([key]) => !template.includes(`{${key}}`));
    if (method === 'POST')
      return { method, url: apiUrl + path, json: JSON.stringify(Object.fromEntries(rest)) };
    return { method, url: apiUrl + path + (rest.length ? `?${new URLSearchParams(rest)}` : '') };
  }

  async function call<Name extends keyof Api>(
    name: Name,
    input: Input<Name>,
    { signal, bytes }: { signal?: AbortSignal; bytes?: Blob } = {},
  ): Promise<ApiOutput<Name>> {
    const { method, url, json } = requestFor(name, input);
    const headers = { 'Content-Type': bytes ? 'application/octet-stream' : 'application/json' };
    const { response, body } = await send(url, { method, headers, signal, body: bytes ?? json }).catch(() => {
      throw new ApiError('The server cannot be reached. Check the connection, and that it is running.');
    });
    // A proxy or a login page answers in HTML.
    const answer = typeof body === 'object' ? (body as { message?: string } | null) : undefined;
    if (response.ok && answer) return answer as ApiOutput<Name>;
    if (response.ok) throw new ApiError('The answer was cut short, or came from a login page.');
    throw new ApiError(
      answer?.message ?? `The server answered ${response.status} ${response.statusText}`,
      response.status,
    );
  }

  return {
    call,
    urlOf: <Name extends keyof Api>(name: Name, input: Input<Name>) => requestFor(name, input).url,
  };
}
