/** The panel as `parquet-ingest serve` hosts it. */
import '@elastic/eui/dist/eui_theme_light.css';
import { API_BASE } from '../common/api';
import { renderPanel } from './render';

renderPanel(document.getElementById('root')!, { apiUrl: `.${API_BASE}` });
