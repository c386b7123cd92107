const path = require('path');
const { parseArgs } = require('util');
const { script } = require('./lib/project');

script(async () => {
  const { values } = parseArgs({ options: { 'dashboards-version': { type: 'string' } } });
  await require('./bundles/dist').buildDist();
  const zip = await require('./bundles/plugin_zip').buildPluginZip(values['dashboards-version']);
  console.log(`Built dist/ and ${path.relative('.', zip)}`);
});
