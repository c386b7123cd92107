/** What a flow's processors say about themselves. The same spec makes the form and checks the values. */
import * as z from 'zod';
import { secret } from './roots';

const name = z.string().regex(/^[a-z][\w-]{0,63}$/i, 'must be a letter and then letters, digits, - or _');
const propertyValue = z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]);

const property = z.strictObject({
  name,
  label: z.string().optional(),
  description: z.string().optional(),
  /** An `expression` is text that is evaluated over the file's attributes. A `list` is of texts. */
  type: z.enum(['text', 'expression', 'number', 'boolean', 'list', 'choice']).default('text'),
  choices: z.array(z.string()).optional(),
  required: z.boolean().optional(),
  default: propertyValue.optional(),
});

/** The part of a custom module that is data. */
export const declaration = z.object({
  name,
  description: z.string().default(''),
  properties: z.array(property).default([]),
});

export type PropertyValue = z.infer<typeof propertyValue>;
export type PropertySpec = z.infer<typeof property>;

export interface ProcessorSpec extends z.infer<typeof declaration> {
  custom: boolean;
  /** A file's bytes, or its rows. Once a step has taken rows, there are no bytes to hand on. */
  takes: 'content' | 'records';
  /** Why a module cannot be used. Its `name` is then its file's. */
  problem?: string;
}

/** One of a flow's `processors`. */
export const processorStep = z.strictObject({
  type: z.string().max(4096).min(1),
  properties: z.record(z.string(), propertyValue).default({}),
});
export type ProcessorStep = z.output<typeof processorStep>;

/** `processors` in a host's config. The limits are for one custom processor on one file. */
export const processorsConfig = z.strictObject({
  directory: z.string().min(1).optional(),
  /** The key of `mask` steps that hash. */
  maskKey: secret.optional(),
  timeoutSeconds: z.number().positive().max(86400).default(600),
  memoryMegabytes: z.number().int().min(256).default(1024),
  outputBytes: z
    .number()
    .int()
    .positive()
    .default(20 * 1024 ** 3),
});

export type ProcessorsConfig = z.infer<typeof processorsConfig>;
