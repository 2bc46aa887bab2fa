// Loaded into the CLI, to say how much memory that one process took.
process.on('exit', () => process.stderr.write(`\npeak ${process.resourceUsage().maxRSS}\n`));
