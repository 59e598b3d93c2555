package hdev.hive;

import java.io.IOException;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.Schema;
import org.apache.hadoop.hive.ql.hooks.ExecuteWithHookContext;
import org.apache.hadoop.hive.ql.hooks.HookContext;

/** Tells hdev's client the whole type of each column. HiveServer2's protocol does not say what an array holds. */
public final class ResultTypes implements ExecuteWithHookContext {
  @Override
  public void run(HookContext context) throws IOException {
    ClientFolder client = ClientFolder.of(context.getConf()).orElse(null);
    Schema schema = context.getQueryPlan().getResultSchema();
    if (client != null && schema != null && schema.isSetFieldSchemas()) {
      client.addLine("types", String.join("\t", schema.getFieldSchemas().stream().map(FieldSchema::getType).toList()));
    }
  }
}
