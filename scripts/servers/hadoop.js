/** A real, private HDFS on loopback, without Kerberos, and its HttpFS gateway. */
const fs = require('fs');
const path = require('path');
const { scratchFolder } = require('../lib/cache');
const { condaEnvironment } = require('../lib/conda');
const { mavenClassPath } = require('../lib/maven');
const { Child, freePort, service } = require('../lib/processes');

const VERSION = '3.4.2';
/** WebHDFS needs it, and Java no longer brings it. */
const JAXB = 'javax.xml.bind:jaxb-api:2.3.1';
const SUPERUSER = 'hdfs';
/** It starts with less work, and never reaches full speed. Jersey needs `java.lang` opened. */
const JAVA_FLAGS = [
  '-Xmx512m',
  '-XX:TieredStopAtLevel=1',
  '-XX:+UseSerialGC',
  '--add-opens=java.base/java.lang=ALL-UNNAMED',
];

const COMMON_SETTINGS = {
  'hadoop.security.group.mapping': 'org.apache.hadoop.security.NullGroupsMapping',
  [`hadoop.proxyuser.${SUPERUSER}.hosts`]: '*',
  [`hadoop.proxyuser.${SUPERUSER}.users`]: '*',
  // Closing a file otherwise waits 400 ms whenever it overtakes the data node's report of its block.
  'dfs.client.block.write.locateFollowingBlock.initial.delay.ms': 5,
  'dfs.client.block.write.locateFollowingBlock.retries': 14,
  'dfs.replication': 1,
};

/**
 * The command that runs Java with these artifacts of Hadoop.
 * @param {string[]} names
 */
async function javaWith(...names) {
  const [prefix, jars] = await Promise.all([
    condaEnvironment('openjdk-21', ['openjdk=21']),
    mavenClassPath([...names.map((name) => `org.apache.hadoop:${name}:${VERSION}`), JAXB]),
  ]);
  return [path.join(prefix, 'lib/jvm/bin/java'), ...JAVA_FLAGS, '-cp', jars];
}

const installHadoop = () => javaWith('hadoop-client-minicluster');
/** The mini-cluster's jars have their libraries under other names, so HttpFS cannot share them. */
const installHttpFs = () => javaWith('hadoop-hdfs-httpfs', 'hadoop-hdfs-client');

/**
 * @param {string} name
 * @param {string[]} java
 * @param {string} folder
 * @param {string[]} args
 */
const launch = (name, java, folder, args) =>
  new Child(name, [...java, `-Djava.io.tmpdir=${folder}`, `-Duser.home=${folder}`, ...args], {
    cwd: folder,
    env: { HADOOP_USER_NAME: SUPERUSER },
  });

/** One name node and one data node. By default a page of a listing is short, so that tests meet its end. */
async function startHadoop({ pageSize = 4 } = {}) {
  const [java, folder] = [await installHadoop(), scratchFolder('hadoop')];
  const settings = Object.entries({ ...COMMON_SETTINGS, 'dfs.ls.limit': pageSize });
  const args = [path.join(__dirname, 'MiniHdfs.java'), folder, ...settings.map((each) => each.join('='))];
  /** @type {string[] | undefined} */
  let ports;
  const server = await service(
    () => launch('Hadoop', java, folder, args),
    async ({ log }) => (ports = /ready (\d+) (\d+)\./.exec(log)?.slice(1)),
  );
  const address = { endpoint: `http://127.0.0.1:${ports?.[0]}`, rpc: `hdfs://127.0.0.1:${ports?.[1]}` };
  return { address, stop: server.kill };
}

/** @param {object} settings */
function siteXml(settings) {
  const properties = Object.entries(settings).map(
    ([name, value]) => `<property><name>${name}</name><value>${value}</value></property>`,
  );
  return `<configuration>${properties.join('')}</configuration>`;
}

/** @param {{ rpc: string }} cluster */
async function startHttpFs({ rpc }) {
  const [java, folder, port] = [await installHttpFs(), scratchFolder('httpfs'), await freePort()];
  fs.writeFileSync(path.join(folder, 'core-site.xml'), siteXml({ ...COMMON_SETTINGS, 'fs.defaultFS': rpc }));
  fs.writeFileSync(
    path.join(folder, 'httpfs-site.xml'),
    siteXml({ 'httpfs.http.hostname': '127.0.0.1', 'httpfs.http.port': port }),
  );
  const folders = ['home', 'config', 'log', 'temp'].map((kind) => `-Dhttpfs.${kind}.dir=${folder}`);
  // It looks for its own settings on the class path.
  const withSettings = [...java.slice(0, -1), `${folder}${path.delimiter}${java.at(-1)}`];
  const endpoint = `http://127.0.0.1:${port}`;
  const server = await service(
    () =>
      launch('HttpFS', withSettings, folder, [
        ...folders,
        'org.apache.hadoop.fs.http.server.HttpFSServerWebServer',
      ]),
    async () => (await fetch(`${endpoint}/webhdfs/v1/?op=GETFILESTATUS&user.name=${SUPERUSER}`)).ok,
  );
  return { endpoint, stop: server.kill };
}

module.exports = { installHadoop, installHttpFs, startHadoop, startHttpFs };
