import * as z from 'zod';
import { section } from '../schemas';
import { redact } from '../secrets';

const ADDRESS_ADVICE = 'Write HOST:PORT, such as localhost:7233';
const NAME_ADVICE = 'Use up to 100 letters, digits, ".", "_" and "-"';
const REMOTE_ADVICE =
  'Write a git URL that the workers can reach too, such as git@example.com:team/app.git, or an absolute path';

export const serverAddress = z
  .string(ADDRESS_ADVICE)
  .regex(/^(\w[\w.-]*|\[[\da-f:]+\]):\d{1,5}$/i, ADDRESS_ADVICE);

/** Of a queue or a worker. */
export const plainName = z.string(NAME_ADVICE).regex(/^\w[\w.-]{0,99}$/, NAME_ADVICE);

/** A remote's name or a relative path would mean nothing on a worker. */
export const remoteUrl = z
  .string(REMOTE_ADVICE)
  .regex(/^(\/|\w[\w.@+-]*:(?!:))\P{Cc}+$/u, REMOTE_ADVICE)
  .refine(
    (url) =>
      !/:\/\/[^/]*:[^/]*@/.test(url) && !/^https?:\/\/[^/@]{20,}@/i.test(url) && !redact(url).includes(']@'),
    "Leave the password or token out, since the URL is sent to the workers. Each machine signs in with its own git's credentials",
  );

export const workersSchema = section({
  temporal: serverAddress.describe('The Temporal server, as HOST:PORT.'),
  queue: plainName.describe('The task queue that the workers serve.'),
  remote: remoteUrl.describe('The git remote that code and prompts travel through.'),
  heartbeatSeconds: z
    .number('Write a number of seconds')
    .min(3)
    .max(3600)
    .default(20)
    .describe(
      'How long a worker may be silent. It then has as long again to answer, before it counts as lost.',
    ),
});

export type WorkersConfig = z.infer<typeof workersSchema>;
