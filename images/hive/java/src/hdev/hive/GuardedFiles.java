package hdev.hive;

import hdev.LocalFiles;
import java.io.IOException;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.util.Progressable;

/**
 * The local file system for Hive, which may change only scratch folders. The containers also have the user's jobs
 * folder, the metastore's database and the logs of runs.
 */
public final class GuardedFiles extends LocalFiles {
  private void requireScratch(Path path) throws IOException {
    String name = pathToFile(path).getCanonicalPath();
    if (!ClientFolder.isInside(name, "/tmp") && !name.startsWith(ClientFolder.ALL + "/")) {
      throw Refusal.of("change this file of its container: " + name);
    }
  }

  @Override
  public boolean delete(Path path, boolean recursive) throws IOException {
    requireScratch(path);
    return super.delete(path, recursive);
  }

  @Override
  public boolean rename(Path source, Path target) throws IOException {
    requireScratch(source);
    requireScratch(target);
    return super.rename(source, target);
  }

  @Override
  public boolean mkdirs(Path path) throws IOException {
    return mkdirs(path, null);
  }

  @Override
  public boolean mkdirs(Path path, FsPermission permission) throws IOException {
    if (!pathToFile(path).isDirectory()) {
      requireScratch(path);
    }
    return super.mkdirs(path, permission);
  }

  @Override
  public FSDataOutputStream create(Path file, FsPermission permission, boolean overwrite, int bufferSize,
      short replication, long blockSize, Progressable progress) throws IOException {
    requireScratch(file);
    return super.create(file, permission, overwrite, bufferSize, replication, blockSize, progress);
  }
}
