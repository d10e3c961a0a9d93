import {
  closeSync,
  fchmodSync,
  fchownSync,
  fsyncSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";

/**
 * Writes all of `text`, or throws and leaves the old file as it was. The file keeps its owner, and its mode unless one
 * is given. The write-file-atomic library cannot do this job: it ignores a short write, as on a nearly full disk.
 */
export function replaceFile(path: string, text: string, mode?: number): void {
  const temporary = `${path}.${process.pid}${Date.now()}`;
  const old = statSync(path, { throwIfNoEntry: false });
  const newMode = mode ?? old?.mode;
  const fd = openSync(temporary, "wx", newMode);
  try {
    // The umask may have narrowed the mode.
    if (newMode !== undefined) fchmodSync(fd, newMode);
    if (old) tryToSetOwner(fd, old.uid, old.gid);
    writeFileSync(fd, text);
    fsyncSync(fd);
    renameSync(temporary, path);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  } finally {
    closeSync(fd);
  }
}

function tryToSetOwner(fd: number, uid: number, gid: number): void {
  try {
    fchownSync(fd, uid, gid);
  } catch {
    // Only root may give a file to another user.
  }
}
