/** A review, in the strict form that the real CLIs are held to, which faults these lines of mean.js if any are given. */
export const reviewOf = (code) => ({
  coverage: null,
  findings: [code].filter(Boolean).map((existing_code) => ({
    type: 'correctness',
    criticality: 'medium',
    disposition: 'fix',
    description: 'mean returns NaN for an empty list.',
    resolution: null,
    file_path: 'mean.js',
    line_range: { start: 1, end: 1 },
    existing_code,
  })),
});
