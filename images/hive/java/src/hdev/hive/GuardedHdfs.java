package hdev.hive;

import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Options.ChecksumOpt;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.util.Progressable;

/** HDFS for Hive, which keeps the home folders, and hdev's own folder and each running script's input as they are. */
public final class GuardedHdfs extends DistributedFileSystem {
  static final String TEST_USER = "scratch-[0-9a-f]{8}";
  static final String STATE = "/hdev";

  private enum Place { FREE, KEPT, AROUND_KEPT }

  /** Returns whether the absolute path is a home folder, or lies above one. */
  static boolean holdsHome(Path path) {
    return path.toUri().getPath().matches("/?|/user(/hadoop|/" + TEST_USER + ")?");
  }

  private Place placeOf(Path path) throws IOException {
    String name = makeQualified(path).toUri().getPath();
    List<String> kept = new ArrayList<>(List.of(STATE));
    for (ClientFolder client : ClientFolder.all()) {
      if (client.paths("outputs").stream().anyMatch(output -> ClientFolder.isInside(name, output))) {
        return Place.FREE;
      }
      kept.addAll(client.paths("inputs"));
    }
    if (kept.stream().anyMatch(folder -> ClientFolder.isInside(name, folder))) {
      return Place.KEPT;
    }
    boolean holdsKept = kept.stream().anyMatch(folder -> ClientFolder.isInside(folder, name));
    return holdsKept || holdsHome(makeQualified(path)) ? Place.AROUND_KEPT : Place.FREE;
  }

  private void refuseIf(boolean isRefused, String deed, Path path) throws IOException {
    if (isRefused) {
      String name = makeQualified(path).toUri().getPath();
      throw Refusal.of(deed + " a run's input, a home folder or hdev's own files: " + name);
    }
  }

  @Override
  public boolean delete(Path path, boolean recursive) throws IOException {
    refuseIf(placeOf(path) != Place.FREE && exists(path), "delete", path);
    return super.delete(path, recursive);
  }

  /** LOAD DATA moves its source. A source that must stay is copied. */
  @Override
  public boolean rename(Path source, Path target) throws IOException {
    refuseIf(placeOf(target) == Place.KEPT, "change", target);
    Place from = placeOf(source);
    refuseIf(from == Place.AROUND_KEPT, "move", source);
    if (from == Place.FREE) {
      return super.rename(source, target);
    }
    // Hive skips a hidden draft, so no query reads half a copy.
    Path draft = new Path(target.getParent(), ".hdev-copy-" + System.nanoTime());
    Path copy = new Path(draft, source.getName());
    try {
      return FileUtil.copy(this, source, this, copy, false, getConf()) && super.rename(copy, target);
    } finally {
      super.delete(draft, true);
    }
  }

  @Override
  public boolean mkdirs(Path path, FsPermission permission) throws IOException {
    refuseIf(placeOf(path) == Place.KEPT && !exists(path), "change", path);
    return super.mkdirs(path, permission);
  }

  @Override
  public FSDataOutputStream create(Path path, FsPermission permission, EnumSet<CreateFlag> flags, int bufferSize,
      short replication, long blockSize, Progressable progress, ChecksumOpt checksums) throws IOException {
    refuseIf(placeOf(path) == Place.KEPT, "change", path);
    return super.create(path, permission, flags, bufferSize, replication, blockSize, progress, checksums);
  }

  @Override
  public FSDataOutputStream append(Path path, EnumSet<CreateFlag> flags, int bufferSize, Progressable progress)
      throws IOException {
    refuseIf(placeOf(path) == Place.KEPT, "change", path);
    return super.append(path, flags, bufferSize, progress);
  }

  @Override
  public void setPermission(Path path, FsPermission permission) throws IOException {
    refuseIf(placeOf(path) == Place.KEPT, "change", path);
    super.setPermission(path, permission);
  }

  @Override
  public void setOwner(Path path, String user, String group) throws IOException {
    refuseIf(placeOf(path) == Place.KEPT, "change", path);
    super.setOwner(path, user, group);
  }

  @Override
  public boolean truncate(Path path, long length) throws IOException {
    refuseIf(placeOf(path) == Place.KEPT, "change", path);
    return super.truncate(path, length);
  }
}
