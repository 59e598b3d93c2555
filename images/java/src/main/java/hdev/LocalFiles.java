package hdev;

import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFileAttributes;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.ChecksumFs;
import org.apache.hadoop.fs.DelegateToFileSystem;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FsConstants;
import org.apache.hadoop.fs.FsServerDefaults;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.local.LocalConfigKeys;
import org.apache.hadoop.fs.permission.FsPermission;

/**
 * Hadoop's local file system, using system calls where it would fork `chmod` and `ls` for want of
 * its native library. It serves as `fs.file.impl`, and {@link Context} does the same for FileContext.
 */
public class LocalFiles extends SideFiles {
  public LocalFiles() {
    super(new Raw());
  }

  private static final class Raw extends RawLocalFileSystem {
    @Override
    public void setPermission(Path path, FsPermission permission) throws IOException {
      Files.setAttribute(pathToFile(path).toPath(), "unix:mode", (int) permission.toShort());
    }

    @Override
    public FileStatus getFileStatus(Path path) throws IOException {
      FileStatus lazy = super.getFileStatus(path);
      java.nio.file.Path file = pathToFile(path).toPath();
      try {
        PosixFileAttributes owners = Files.readAttributes(file, PosixFileAttributes.class);
        int mode = (Integer) Files.getAttribute(file, "unix:mode") & 01777;
        return new FileStatus(lazy.getLen(), lazy.isDirectory(), 1, lazy.getBlockSize(), lazy.getModificationTime(),
            lazy.getAccessTime(), new FsPermission((short) mode), owners.owner().getName(), owners.group().getName(),
            lazy.getPath());
      } catch (java.nio.file.NoSuchFileException justRemoved) {
        return lazy;
      }
    }

    @Override
    public FileStatus getFileLinkStatus(Path path) throws IOException {
      return Files.isSymbolicLink(pathToFile(path).toPath()) ? super.getFileLinkStatus(path) : getFileStatus(path);
    }
  }

  public static final class Context extends ChecksumFs {
    public Context(URI uri, Configuration settings) throws IOException, URISyntaxException {
      super(new RawContext(settings));
    }
  }

  private static final class RawContext extends DelegateToFileSystem {
    RawContext(Configuration settings) throws IOException, URISyntaxException {
      super(FsConstants.LOCAL_FS_URI, new Raw(), settings, FsConstants.LOCAL_FS_URI.getScheme(), false);
    }

    @Override
    public int getUriDefaultPort() {
      return -1;
    }

    @Override
    public FsServerDefaults getServerDefaults(Path path) throws IOException {
      return LocalConfigKeys.getServerDefaults();
    }

    @Override
    public boolean isValidName(String name) {
      return true;
    }
  }
}
