/** What all handlers are made of. */
import * as z from 'zod';
import type { Api } from '../../common/api';
import type { Caller } from '../engine/runs/context';
import type { Engine } from '../engine/engine';
import type { Flows } from '../engine/flows/flows';

export interface RouteCall {
  engine: Engine;
  flows: Flows;
  caller: Caller;
  /** The body of a PUT. */
  bytes: Buffer;
}

export interface Handler<Input, Output> {
  /** For the OpenAPI document. */
  summary: string;
  input: z.ZodType<Input>;
  handle(input: Input, call: RouteCall): Promise<Output>;
}

export type Handlers<Names extends keyof Api> = {
  [Name in Names]: Handler<Api[Name]['input'], Api[Name]['output']>;
};

export const whole = z.coerce.number().int().nonnegative();
export const text = z.string().max(4096);
export const page = (most: number) => ({ offset: whole.optional(), limit: whole.max(most).optional() });
