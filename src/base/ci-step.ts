/** What must pass in CI on a run's result. With neither a workflow nor checks, all of CI must. */
export interface CiStep {
  name: string;
  /** Its name, or its file. */
  workflow?: string;
  required_checks: string[];
}
