package hdev;

import java.io.IOException;
import java.util.EnumSet;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.Options.ChecksumOpt;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.util.Progressable;

/**
 * HDFS for a Java job, in which the run's input cannot be removed or replaced. Many programs delete what they take for
 * their output first, and with one argument too many that is the input.
 */
public final class InputGuard extends DistributedFileSystem {
  @Override
  public boolean delete(Path path, boolean recursive) throws IOException {
    guard(path, "delete");
    return super.delete(path, recursive);
  }

  @Override
  public boolean rename(Path path, Path target) throws IOException {
    guard(path, "move");
    return super.rename(path, target);
  }

  @Override
  public FSDataOutputStream create(Path path, FsPermission permission, EnumSet<CreateFlag> flags, int bufferSize,
      short replication, long blockSize, Progressable progress, ChecksumOpt checksum) throws IOException {
    guard(path, "replace");
    return super.create(path, permission, flags, bufferSize, replication, blockSize, progress, checksum);
  }

  @Override
  public FSDataOutputStream append(Path path, EnumSet<CreateFlag> flags, int bufferSize, Progressable progress)
      throws IOException {
    guard(path, "change");
    return super.append(path, flags, bufferSize, progress);
  }

  @Override
  public boolean truncate(Path path, long length) throws IOException {
    guard(path, "change");
    return super.truncate(path, length);
  }

  private void guard(Path path, String deed) throws IOException {
    if (isInput(makeQualified(path), getConf()) && exists(path)) {
      throw refusal(path, deed);
    }
  }

  /** Or holds some of it. */
  public static boolean isInput(Path absolute, Configuration settings) {
    String touched = (absolute.toUri().getPath() + "/").replace("//", "/");
    return settings.getPropsWithPrefix("hdev.input.").values().stream()
        .anyMatch(input -> (input + "/").startsWith(touched) || touched.startsWith(input + "/"));
  }

  public static IOException refusal(Path path, String deed) {
    return new IOException("hdev does not let a job " + deed + " its own input: " + path);
  }
}
