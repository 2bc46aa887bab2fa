import { setTimeout as sleep } from 'node:timers/promises';
import { undisturbedRun } from '../test/run/killing';

const KILLS = Number(process.env.KILLS ?? 200);

async function main() {
  const { duration, killAndResume } = await undisturbedRun();
  let [failed, live] = [0, 0];
  for (let n = 0; n < KILLS; n++) {
    const delay = Math.round(Math.random() * duration);
    const wasLive = await killAndResume(() => sleep(delay)).catch((error) => {
      failed++;
      console.log(`Killed after ${delay} ms: ${error.message}`);
    });
    if (wasLive) live++;
  }
  console.log(
    `${KILLS - failed} of ${KILLS} runs, killed at a random moment of ${duration} ms, resumed to the same files; ${live} of those had a runner at work`,
  );
  process.exitCode = failed > 0 ? 1 : 0;
}

void main();
