package org.apache.hadoop.fs;

import hdev.InputGuard;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.EnumSet;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Options.ChecksumOpt;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.client.HdfsDataOutputStream;
import org.apache.hadoop.util.Progressable;

/** {@link InputGuard} for a program that uses FileContext. Only Hadoop's own package can extend that HDFS. */
public final class ContextInputGuard extends Hdfs {
  private final Configuration settings;

  ContextInputGuard(URI address, Configuration settings) throws IOException, URISyntaxException {
    super(address, settings);
    this.settings = settings;
  }

  @Override
  public boolean delete(Path path, boolean recursive) throws IOException {
    return super.delete(guarded(path), recursive);
  }

  @Override
  public boolean truncate(Path path, long length) throws IOException {
    return super.truncate(guarded(path), length);
  }

  @Override
  public void renameInternal(Path path, Path target, boolean overwrite) throws IOException {
    super.renameInternal(guarded(path), guarded(target), overwrite);
  }

  @Override
  public HdfsDataOutputStream createInternal(Path path, EnumSet<CreateFlag> flags, FsPermission permission,
      int bufferSize, short replication, long blockSize, Progressable progress, ChecksumOpt checksum,
      boolean createParent) throws IOException {
    return super.createInternal(
        guarded(path), flags, permission, bufferSize, replication, blockSize, progress, checksum, createParent);
  }

  private Path guarded(Path path) throws IOException {
    if (InputGuard.isInput(path, settings)) {
      throw InputGuard.refusal(path, "change");
    }
    return path;
  }
}
