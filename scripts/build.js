const path = require('path');
const { parseArgs } = require('util');
const { script } = require('./lib/project');

script(async () => {
  const { values } = parseArgs({
    options: { 'dashboards-version': { type: 'string' }, 'no-zip': { type: 'boolean' } },
  });
  await require('./bundles/dist').buildDist();
  if (values['no-zip']) return;
  const zip = await require('./bundles/plugin_zip').buildPluginZip(values['dashboards-version']);
  console.log(`Built dist/ and ${path.relative('.', zip)}`);
});
