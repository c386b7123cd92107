/**
 * Properties that need no decision, by the types that have them. They are listed like any other that is not read, but
 * under "Done in another way". `NAME=VALUE` needs none only with that value.
 */
import { propertyKey } from './renamed';

// prettier-ignore
const NEEDLESS: Array<[types: RegExp, properties: string[]]> = [
  // The ledger remembers what has been listed.
  [/^List/, [
    'Listing Strategy', 'Target System Timestamp Precision', 'Distributed Cache Service',
    'Entity Tracking State Cache', 'Entity Tracking Time Window', 'Entity Tracking Initial Listing Target=all',
    'Entity Tracking Node Identifier',
  ]],
  [/^(Get|List|Fetch|Put)File$/, [
    'Path Filter', 'Input Directory Location', 'Include File Attributes', 'Track Performance',
    'Maximum Number of Files to Track', 'Max Disk Operation Time', 'Max Directory Listing Time',
    'Move Destination Directory', 'Move Conflict Strategy', 'File not Found Log Level',
    'Permission Denied Log Level', 'Create Missing Directories',
  ]],
  // Where a server is and how to log in are settings of a root.
  [/SFTP$/, [
    'Hostname', 'Port', 'Username', 'Password', 'Private Key Path', 'Private Key Passphrase', 'Host Key File',
    'Strict Host Key Checking', 'Connection Timeout', 'Data Timeout', 'Send Keep Alive On Timeout',
    'Use Compression', 'Proxy Type=DIRECT', 'Algorithm Negotiation=DEFAULT', 'Create Directory',
    'Disable Directory Listing', 'Batch Size', 'Remote Poll Batch Size', 'Dot Rename', 'Temporary Filename',
    'Reject Zero-Byte Files', 'Path Filter Regex', 'Follow Symbolic Links=false', 'Use Natural Ordering=false',
    'Move Destination Directory', 'Log Level When File Not Found', 'File not Found Log Level',
  ]],
  [/HDFS$/, [
    'Hadoop Configuration Resources', 'Additional Classpath Resources', 'Kerberos Relogin Period', 'IO Buffer Size',
    'Writing Strategy', 'Append Mode', 'Ignore Locality', 'Resource Transfer Source=FLOWFILE_CONTENT',
    'Compression Codec=NONE', 'Filter Match Name Only=true',
  ]],
  [/S3/, [
    'Region', 'Custom Region', 'Endpoint Override URL', 'Use Path Style Access', 'AWS Credentials Provider Service',
    'Access Key', 'Secret Key', 'Credentials File', 'SSL Context Service', 'Communications Timeout',
    'Signer Override=Default Signature', 'List Type', 'Listing Batch Size', 'Use Versions=false',
    'Requester Pays=false', 'Write Object Tags=false', 'Write User Metadata=false',
  ]],
  [/AzureBlob/, ['Storage Credentials', 'Client-Side Encryption Key Type=NONE']],
  [/^ListenHTTP$/, [
    'Authorized Subject DN Pattern=.*', 'Authorized Issuer DN Pattern=.*', 'Client Authentication=AUTO',
    'Client Authentication=NONE', 'Return Code=200', 'HTTP Protocols', 'Max Unconfirmed Flowfile Time',
    'Request Header Maximum Size', 'Multipart Request Max Size', 'Multipart Read Buffer Size',
    'Maximum Thread Pool Size',
  ]],
  [/^UpdateAttribute$/, ['Stateful Variables Initial Value', 'Cache Value Lookup Cache Size']],
  [/^(Merge|ConvertRecord)/, [
    'Merge Strategy=Bin-Packing Algorithm', 'Minimum Number of Entries', 'Minimum Number of Records',
    'Minimum Group Size', 'Minimum Bin Size', 'Maximum Number of Bins', 'Attribute Strategy', 'Metadata Strategy',
    'Delimiter Strategy', 'Compression Level', 'Keep Path=false', 'Tar Modified Time', 'FlowFile Insertion Strategy',
    'Include Zero Record FlowFiles=true',
  ]],
  // A strategy that uses a schema has a note of its own.
  [/(Reader|Writer)$/, [
    'Schema Access Strategy', 'Schema Name', 'Schema Text', 'Schema Cache', 'Schema Inference Cache',
    'Schema Write Strategy=no-schema', 'Schema Write Strategy=avro-embedded', 'Schema Protocol Version',
    'Cache Size', 'Encoder Pool Size', 'Fast Reader Enabled', 'Compression Level', 'Avro Read Compatibility',
    'Avro Add List Element Records', 'Avro Write Old List Structure',
  ]],
  [/^Json/, [
    'Max String Length', 'Starting Field Strategy=ROOT_NODE', 'Schema Application Strategy', 'Allow Comments=false',
    'Parsing Strategy=STANDARD', 'Pretty Print JSON=false', 'Allow Scientific Notation',
    'Serialized JSON Input Handling',
  ]],
  [/^CSVReader$/, [
    'CSV Parser', 'Value Separator', 'Quote Character', 'Null String', 'Treat First Line as Header',
    'Record Separator=\\n', 'Trim Fields=false', 'Trim Double Quote=true', 'Ignore CSV Header Column Names=false',
    'Allow Duplicate Header Names',
  ]],
  // A run sees to batches and reports errors by itself.
  [/^PutElasticsearchRecord$/, [
    'Batch Size', 'Max JSON Field String Length', 'Client Service', 'Result Record Writer', 'Type=_doc',
    'Group Results by Bulk Error Type', 'Log Error Responses', 'Output Error Responses',
    'Treat Not Found as Success', 'Retain Record Timestamp', 'Retain Record Path ID Field',
  ]],
];

export const isNeedless = (type: string, { key, value }: { key?: string; value: string }) =>
  NEEDLESS.flatMap(([types, properties]) => (types.test(type) ? properties : []))
    .map((entry) => entry.split('='))
    .some(([name, only = value]) => propertyKey(name) === key && only === value);
