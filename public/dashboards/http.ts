import type { Send } from '../host';
import type { CoreStart } from './types';

/** Only a request through Dashboards' own client leads to the login when the session has ended. */
export const sendThrough =
  ({ http }: CoreStart): Send =>
  (url, init) => {
    const [path, search] = url.split('?');
    const query = Object.fromEntries(new URLSearchParams(search));
    return http
      .fetch(path, { ...init, query, prependBasePath: false, asResponse: true })
      .catch((error: Partial<Awaited<ReturnType<Send>>>) => {
        if (!error.response) throw error;
        return { response: error.response, body: error.body };
      });
  };
