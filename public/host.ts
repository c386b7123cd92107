import { createContext, useContext } from 'react';
import type { IndexView } from '../common/report';

/** It rejects only when no answer comes. */
export type Send = (
  url: string,
  init: { method: string; headers: Record<string, string>; body?: Blob | string; signal?: AbortSignal },
) => Promise<{ response: Response; body?: unknown }>;

/** All that differs between Dashboards and `serve`. */
export interface Host {
  /** The API's address, base path included. */
  apiUrl: string;
  /** Sends the API's requests. By default, the browser's own `fetch`. */
  send?: Send;
  /** The host's own header has the app's name as the page's heading. */
  showsTitle?: boolean;
  /** The chosen cluster is one of Dashboards' data sources, where there are no flows. */
  onDataSource?: boolean;
  /** `chosen`: the user has picked the time field, or picked none. */
  openInDiscover?(index: string, time: IndexView['time'], chosen: boolean): Promise<void>;
}

export const HostContext = createContext<Host>({ apiUrl: '' });

export const useHost = () => useContext(HostContext);
