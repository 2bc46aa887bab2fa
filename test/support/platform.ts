/** Has our own code take Linux for Windows while `work` runs. The system calls stay Linux's. */
export async function asOnWindows(work, env = {}) {
  const [platform, before] = [process.platform, { ...process.env }];
  Object.defineProperty(process, 'platform', { value: 'win32' });
  Object.assign(process.env, env);
  try {
    return await work();
  } finally {
    Object.defineProperty(process, 'platform', { value: platform });
    for (const name of Object.keys(env)) {
      if (name in before) process.env[name] = before[name];
      else Reflect.deleteProperty(process.env, name);
    }
  }
}
