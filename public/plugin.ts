import { PLUGIN_ID, PLUGIN_NAME } from '../common/api';
import { first } from '../common/observable';
import type { CoreSetup, SetupPlugins } from './dashboards/types';

const INSIDE_AND_OUTSIDE_WORKSPACES = 3;
const DATA_ADMINISTRATION = {
  id: 'dataAdministration',
  title: 'Data administration',
  description: 'Apply policies or security on your data.',
  order: 1000,
  type: 'system',
  icon: 'database',
};

/**
 * A workspace's menu has the app beside Index patterns and Sample data. Outside one it stays in a single group,
 * or Dashboards could not tell which menu to show.
 */
async function listInWorkspace(core: CoreSetup) {
  const [{ chrome, workspaces }] = await core.getStartServices();
  if (!(await first(workspaces.currentWorkspaceId$))) return;
  const category = { id: 'manageWorkspace', label: 'Manage workspace', order: 9000 };
  for (const group of Object.values(await first(chrome.navGroup.getNavGroupsMap$())))
    if (!group.type)
      core.chrome.navGroup.addNavLinksToGroup(group, [{ id: PLUGIN_ID, category, order: 700 }]);
}

export class ParquetIngestPlugin {
  setup(core: CoreSetup, setupPlugins: SetupPlugins) {
    core.application.register({
      id: PLUGIN_ID,
      title: PLUGIN_NAME,
      description: 'Load Parquet, CSV, Excel, JSON, Avro and Arrow files into indices.',
      category: { id: 'management', label: 'Management', order: 5000, euiIconType: 'managementApp' },
      order: 9100,
      workspaceAvailability: INSIDE_AND_OUTSIDE_WORKSPACES,
      async mount(params) {
        const [{ mount }, [coreStart, plugins]] = await Promise.all([
          import('./application'),
          core.getStartServices(),
        ]);
        return mount(coreStart, plugins, params, setupPlugins);
      },
    });
    core.chrome.navGroup.addNavLinksToGroup(DATA_ADMINISTRATION, [
      { id: PLUGIN_ID, category: { id: 'manageData', label: 'Manage data', order: 1000 }, order: 900 },
    ]);
    void listInWorkspace(core);
  }

  start() {}
}
