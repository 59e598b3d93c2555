package hdev.hive;

import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.parse.ASTNode;
import org.apache.hadoop.hive.ql.parse.AbstractSemanticAnalyzerHook;
import org.apache.hadoop.hive.ql.parse.BaseSemanticAnalyzer;
import org.apache.hadoop.hive.ql.parse.HiveParser;
import org.apache.hadoop.hive.ql.parse.HiveSemanticAnalyzerHookContext;
import org.apache.hadoop.hive.ql.parse.SemanticException;

/**
 * Settles the paths in the tree that Hive's parser has made of a statement. A relative path starts at the user's home.
 * A LOCAL path is on the machine of hdev's client, which this class asks for a stand-in by failing the statement.
 */
public final class StatementPaths extends AbstractSemanticAnalyzerHook {
  private static final Set<Integer> WITH_PATHS = Set.of(HiveParser.TOK_LOAD, HiveParser.TOK_DIR,
      HiveParser.TOK_TABLELOCATION, HiveParser.TOK_PARTITIONLOCATION, HiveParser.TOK_ALTERTABLE_LOCATION,
      HiveParser.TOK_ALTERPARTITION_LOCATION, HiveParser.TOK_DATABASELOCATION, HiveParser.TOK_EXPORT,
      HiveParser.TOK_IMPORT);
  private static final Pattern VARIABLE = Pattern.compile("\\$\\{[\\w:.-]+}");

  @Override
  public ASTNode preAnalyze(HiveSemanticAnalyzerHookContext context, ASTNode tree) throws SemanticException {
    Configuration conf = context.getConf();
    // Hive leaves an unknown variable in the statement, where a string would hide the mistake.
    Matcher unknown = VARIABLE.matcher(context.getCommand());
    boolean substitutes = HiveConf.getBoolVar(conf, HiveConf.ConfVars.HIVE_VARIABLE_SUBSTITUTE);
    if (substitutes && ClientFolder.of(conf).isPresent() && unknown.find()) {
      throw new SemanticException("The variable " + unknown.group() + " has no value.");
    }
    settle(tree, conf, "/user/" + context.getUserName());
    RunLocations.check(tree, context);
    return tree;
  }

  private static void settle(ASTNode node, Configuration conf, String home) throws SemanticException {
    List<ASTNode> children = node.getChildren() == null
        ? List.of() : node.getChildren().stream().map(ASTNode.class::cast).toList();
    for (ASTNode child : children) {
      if (WITH_PATHS.contains(node.getType()) && child.getType() == HiveParser.StringLiteral) {
        boolean isLocal = children.stream().anyMatch(sibling -> sibling.getType() == HiveParser.KW_LOCAL);
        boolean isReplaced = node.getType() == HiveParser.TOK_DIR;
        String typed = BaseSemanticAnalyzer.stripQuotes(child.getText());
        String path = isLocal ? standIn(typed, isReplaced, conf) : inHdfs(typed, home);
        child.getToken().setText(child.getText().charAt(0) + path + child.getText().charAt(0));
        return;
      }
      settle(child, conf, home);
    }
  }

  private static String inHdfs(String typed, String home) throws SemanticException {
    if (typed.isEmpty()) {
      throw new SemanticException("The path is empty.");
    }
    return typed.matches("(?s)(/|\\w+:/).*") ? typed : home + "/" + typed;
  }

  private static String standIn(String typed, boolean isReplaced, Configuration conf) throws SemanticException {
    if (ClientFolder.of(conf).isEmpty()) {
      if (isReplaced) {
        throw new SemanticException("A LOCAL DIRECTORY would lie in Hive's container. Use `hdev sql`, or HDFS.");
      }
      return typed;
    }
    String hex = HexFormat.of().formatHex(typed.getBytes(StandardCharsets.UTF_8));
    String key = "hdev.local." + (isReplaced ? "target." : "source.") + hex;
    if (conf.get(key) == null) {
      throw new SemanticException("hdev needs " + key);
    }
    return conf.get(key);
  }
}
