import { EuiEmptyPrompt } from '@elastic/eui';
import React, { useMemo } from 'react';
import { API_BASE, dataSourcePath } from '../../common/api';
import { App } from '../app';
import { HostContext } from '../host';
import type { Host } from '../host';
import { LOCAL, useClusterChoice } from './cluster_choice';
import { openInDiscover } from './discover';
import { sendThrough } from './http';
import type { CoreStart, DataSourceMenu, MountParameters, StartPlugins } from './types';

interface Services extends StartPlugins {
  core: CoreStart;
}

interface PanelProps extends Services, Pick<MountParameters, 'setHeaderActionMenu'> {
  ClusterMenu?: DataSourceMenu;
}

export function DashboardsPanel({ ClusterMenu, ...props }: PanelProps) {
  return ClusterMenu ? (
    <WithClusterMenu {...props} ClusterMenu={ClusterMenu} />
  ) : (
    <OnCluster {...props} cluster={LOCAL} />
  );
}

/** The menu is Dashboards' own, in its header. Where the address names no cluster, it picks the default. */
function WithClusterMenu({ ClusterMenu, setHeaderActionMenu, ...services }: Required<PanelProps>) {
  const { cluster, noneToChoose, choose } = useClusterChoice();
  const { savedObjects, notifications } = services.core;
  return (
    // Both start afresh, so that nothing of one cluster shows under the name of the next.
    <React.Fragment key={cluster}>
      <ClusterMenu
        setMenuMountPoint={setHeaderActionMenu}
        componentType="DataSourceSelectable"
        componentConfig={{
          savedObjects: savedObjects.client,
          notifications,
          fullWidth: false,
          activeOption: cluster === undefined ? undefined : [{ id: cluster }],
          onSelectedDataSources: ([chosen]) => choose(chosen?.id),
        }}
        // Dashboards 2.19 calls it unchecked.
        onManageDataSource={() => undefined}
      />
      {cluster !== undefined && <OnCluster {...services} cluster={cluster} />}
      {noneToChoose && (
        <EuiEmptyPrompt
          title={<h2>There is no cluster to load into</h2>}
          body="Add a data source, or connect one to this workspace."
        />
      )}
    </React.Fragment>
  );
}

function OnCluster({ core, data, cluster }: Services & { cluster: string }) {
  const onDataSource = cluster !== LOCAL;
  const path = onDataSource ? API_BASE + dataSourcePath(encodeURIComponent(cluster)) : API_BASE;
  const host: Host = {
    apiUrl: core.http.basePath.prepend(path),
    send: useMemo(() => sendThrough(core), [core]),
    showsTitle: core.chrome.navGroup.getNavGroupEnabled(),
    onDataSource,
    openInDiscover: (index, time, chosen) =>
      openInDiscover(core, data.indexPatterns, { cluster, index, time, chosen }),
  };
  return (
    <HostContext.Provider value={host}>
      <App />
    </HostContext.Provider>
  );
}
