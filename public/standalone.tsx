/** The panel as `parquet-ingest serve` hosts it. */
import './standalone.css';
import React from 'react';
import { API_BASE } from '../common/api';
import { App } from './app';
import { HostContext } from './host';
import { renderPanel } from './render';

renderPanel(
  document.getElementById('root')!,
  <HostContext.Provider value={{ apiUrl: `.${API_BASE}` }}>
    <App />
  </HostContext.Provider>,
);
