import { undisturbedRun } from '../test/run/killing';

const KILLS = Number(process.env.KILLS ?? 200);

async function main() {
  const { duration, killAndResume } = await undisturbedRun();
  let failed = 0;
  for (let n = 0; n < KILLS; n++) {
    const delay = Math.round(Math.random() * duration);
    await killAndResume(delay).catch((error) => {
      failed++;
      console.log(`Killed after ${delay} ms: ${error.message}`);
    });
  }
  console.log(
    `${KILLS - failed} of ${KILLS} runs, killed at a random moment of ${duration} ms, resumed to the same files`,
  );
  process.exitCode = failed > 0 ? 1 : 0;
}

void main();
