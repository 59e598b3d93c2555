package hdev;

import java.io.IOException;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.mapreduce.jobhistory.JobHistoryEventHandler;
import org.apache.hadoop.mapreduce.v2.app.AppContext;
import org.apache.hadoop.mapreduce.v2.jobhistory.JobHistoryUtils;

/** Hadoop's writer of a job's history, which leaves the same files with less work. */
public final class QuickHistory extends JobHistoryEventHandler {
  public QuickHistory(AppContext context, int startCount) {
    super(context, startCount);
  }

  /** Hadoop parses all settings three times here, only to learn whether the job has changed its file system. */
  @Override
  protected void serviceInit(Configuration job) throws Exception {
    if (Arrays.toString(job.getPropertySources(FileSystem.FS_DEFAULT_NAME_KEY)).contains("core-site.xml")) {
      ParsedSettings.withoutFiles(() -> {
        super.serviceInit(job);
        return null;
      });
    } else {
      super.serviceInit(job);
    }
  }

  /** The job's settings are renamed, and not copied. Its events are still copied, as a later attempt may need them. */
  @Override
  protected boolean moveToDoneNow(Path staged, Path done) throws IOException {
    FileSystem files = staged.getFileSystem(getConfig());
    if (!staged.getName().endsWith(JobHistoryUtils.CONF_FILE_NAME_SUFFIX) || files != done.getFileSystem(getConfig())
        || !files.rename(staged, done)) {
      return super.moveToDoneNow(staged, done);
    }
    files.setPermission(done,
        new FsPermission(JobHistoryUtils.getConfiguredHistoryIntermediateUserDoneDirPermissions(getConfig())));
    return true;
  }
}
