export { JobClocks } from '../../run';
