package hdev.hive;

import java.io.IOException;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.metadata.Partition;
import org.apache.hadoop.hive.ql.metadata.Table;
import org.apache.hadoop.hive.ql.parse.ASTNode;
import org.apache.hadoop.hive.ql.parse.BaseSemanticAnalyzer;
import org.apache.hadoop.hive.ql.parse.HiveParser;
import org.apache.hadoop.hive.ql.parse.HiveSemanticAnalyzerHookContext;
import org.apache.hadoop.hive.ql.parse.SemanticException;

/** Refuses a LOCATION in a run's input or output that Hive would ignore, or that would outlive the run. */
final class RunLocations {
  private static final Set<Integer> LASTING = Set.of(
      HiveParser.TOK_ALTERTABLE_LOCATION, HiveParser.TOK_ALTERPARTITION_LOCATION, HiveParser.TOK_DATABASELOCATION);

  private final HiveSemanticAnalyzerHookContext context;
  private final ClientFolder client;
  private final ASTNode statement;

  private RunLocations(HiveSemanticAnalyzerHookContext context, ClientFolder client, ASTNode statement) {
    this.context = context;
    this.client = client;
    this.statement = statement;
  }

  static void check(ASTNode statement, HiveSemanticAnalyzerHookContext context) throws SemanticException {
    ClientFolder client = ClientFolder.of(context.getConf()).orElse(null);
    try {
      if (client != null) {
        new RunLocations(context, client, statement).checkBelow(statement);
      }
    } catch (SemanticException refusal) {
      throw refusal;
    } catch (IOException | HiveException failure) {
      throw new SemanticException(failure);
    }
  }

  private void checkBelow(ASTNode parent) throws IOException, HiveException {
    for (int number = 0; number < parent.getChildCount(); number++) {
      ASTNode node = (ASTNode) parent.getChild(number);
      int type = node.getType();
      if (!LASTING.contains(type) && type != HiveParser.TOK_TABLELOCATION && type != HiveParser.TOK_PARTITIONLOCATION) {
        checkBelow(node);
        continue;
      }
      String wanted = pathOf(new Path(BaseSemanticAnalyzer.unescapeSQLString(node.getChild(0).getText())));
      if (!client.holds(wanted)) {
        continue;
      }
      if (LASTING.contains(type) && ClientFolder.isInside(wanted, GuardedHdfs.STATE)) {
        throw new SemanticException("That location ends with the run. Make a new table over it with CREATE TABLE.");
      }
      if (parent.getFirstChildWithType(HiveParser.TOK_IFNOTEXISTS) != null && !LASTING.contains(type)) {
        requireNewOrSame(type == HiveParser.TOK_TABLELOCATION ? null : (ASTNode) parent.getChild(number - 1), wanted);
      }
    }
  }

  private void requireNewOrSame(ASTNode partitionName, String wanted) throws HiveException {
    var name = BaseSemanticAnalyzer.getQualifiedTableName((ASTNode) statement.getChild(0));
    Table table = context.getHive().getTable(name.getDb(), name.getTable(), false);
    Path present = table == null ? null : table.getDataLocation();
    if (table != null && partitionName != null) {
      Map<String, String> values = BaseSemanticAnalyzer.getPartSpec(partitionName);
      Partition partition = context.getHive().getPartition(table, values, false);
      present = partition == null ? null : partition.getDataLocation();
    }
    if (present != null && !pathOf(present).equals(wanted)) {
      throw new SemanticException((partitionName == null ? "The table " : "That partition of ") + name.getTable()
          + " exists already, in " + pathOf(present) + ", so Hive would ignore this LOCATION. Drop it, or rename it.");
    }
  }

  private static String pathOf(Path location) {
    return location.toUri().getPath();
  }
}
