/** The files of one commit, which no job can have written. */
export interface Committed {
  /** The files at or below a path. A symbolic link within the repository counts as what it leads to. */
  list: (path: string) => Promise<string[]>;
  /** Undefined for a file that is not there. */
  read: (path: string) => Promise<{ content: Buffer; isProgram: boolean } | undefined>;
}
