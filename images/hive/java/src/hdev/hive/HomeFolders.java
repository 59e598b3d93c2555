package hdev.hive;

import java.io.IOException;
import java.util.Set;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.ql.hooks.ExecuteWithHookContext;
import org.apache.hadoop.hive.ql.hooks.HookContext;
import org.apache.hadoop.hive.ql.hooks.WriteEntity;
import org.apache.hadoop.hive.ql.hooks.WriteEntity.WriteType;

/** Keeps Hive from emptying a home folder. A table may lie there, so that it reads what `hdev put` has stored. */
public final class HomeFolders implements ExecuteWithHookContext {
  private static final Set<String> EMPTYING = Set.of("TRUNCATETABLE", "LOAD");

  @Override
  public void run(HookContext context) throws IOException {
    for (WriteEntity written : context.getOutputs()) {
      Path folder = switch (written.getType()) {
        case PARTITION -> written.getPartition().getDataLocation();
        case TABLE, DUMMYPARTITION -> written.getTable().getDataLocation();
        case DFS_DIR -> written.getD();
        default -> null;
      };
      boolean isTable = written.getTable() != null;
      boolean empties = isTable
          ? written.getWriteType() == WriteType.INSERT_OVERWRITE || EMPTYING.contains(context.getOperationName())
          : context.getOperationName().equals("QUERY");
      if (folder != null && empties && GuardedHdfs.holdsHome(folder)) {
        throw Refusal.of("empty the home folder, which is in " + folder.toUri().getPath());
      }
    }
  }
}
