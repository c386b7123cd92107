/** Records what people do to a flow, and reads back its changes and events. */
import type { Api } from '../../../../common/api';
import { messageOf } from '../../../../common/problem';
import { listChanges, recordChange, type UserAction } from '../../ledger/flow_changes';
import type { Caller } from '../../runs/context';
import { formsOf } from '../forms';
import type { FlowTools } from '../tools';
import { EventLog } from './events';

export class History {
  constructor(private readonly tools: FlowTools) {}

  /** For something that has been done, so it never rejects. A save's revision is recorded with the flow. */
  async note(caller: Caller, flow: string, action: UserAction['action'], detail?: string): Promise<void> {
    const { runs, logger } = this.tools;
    const { user } = caller;
    logger.info(`Flow ${flow}: ${action}${detail ? ` ${detail}` : ''} by ${JSON.stringify(user)}`);
    if (action !== 'created' && action !== 'edited')
      await recordChange(runs.ledger(caller), { flow, user, action, detail }).catch((error) =>
        logger.error(`Flow ${flow}: that was not recorded. ${messageOf(error)}`),
      );
    await new EventLog(caller, this.tools).write([
      { flow, event: 'changed', kind: action, user, message: detail },
    ]);
  }

  async changes(
    caller: Caller,
    { name, offset = 0, limit = 50 }: Api['listFlowChanges']['input'],
  ): Promise<Api['listFlowChanges']['output']> {
    const { records, total } = await listChanges(this.tools.runs.ledger(caller), name, offset, limit);
    const changes = records.map(({ record: { kind, flow, changedAt, definition, ...change } }) => ({
      at: changedAt,
      ...change,
      yaml: definition && formsOf(definition).yaml,
    }));
    return { changes, total };
  }

  events(caller: Caller, { name, file, offset = 0, limit = 50 }: Api['listFlowEvents']['input']) {
    return new EventLog(caller, this.tools).list(name, file, offset, limit);
  }

  async chart(caller: Caller, { name, hours = 24 }: Api['getFlowChart']['input']) {
    return { points: await new EventLog(caller, this.tools).chart(name, hours) };
  }
}
