package hdev;

import java.util.regex.Pattern;

/**
 * The parts of Java and Hadoop through which a task can neither change its JVM nor notice that the JVM is shared. They
 * start no thread, write no file, read no variable, and load no class by name. Everything else is in doubt.
 */
final class HarmlessCalls {
  private static final String OF_JAVA = String.join("|",
      "lang/(Object|String|String(Builder|Buffer)|CharSequence|Character(\\$\\w+)?|Boolean|Byte|Short|Integer|Long"
          + "|Float|Double|Number|(Strict)?Math|Enum|Record|Comparable|Iterable|AutoCloseable|Throwable"
          + "|\\w*(Exception|Error))\\..*",
      "lang/System\\.(out|err|arraycopy|currentTimeMillis|nanoTime|lineSeparator)",
      "lang/Class\\.(getName|getSimpleName|desiredAssertionStatus)",
      "lang/Thread\\.sleep",
      "lang/(invoke/(StringConcatFactory|LambdaMetafactory)|runtime/ObjectMethods)\\..*",
      "util/(?!Timer|ServiceLoader|\\w*ResourceBundle|Formatter)[\\w$]+\\..*",
      "util/(regex|function|stream|concurrent/atomic)/.*",
      "util/concurrent/(ConcurrentHashMap|ThreadLocalRandom|TimeUnit)\\.(?!forEach|reduce|search).*",
      "(text|math|time|nio/charset)/.*",
      "nio/ByteBuffer\\.(?!allocateDirect).*",
      "security/MessageDigest\\..*",
      "io/(Data(In|Out)put|\\w*Exception|Reader|InputStream\\w*|Buffered(Reader|InputStream)|String(Reader|Writer)"
          + "|DataInputStream|ByteArray\\w+)\\..*",
      "io/PrintStream\\.(print\\w*|format|flush|write|append)");
  private static final String OF_HADOOP = String.join("|",
      "conf/(Configured|Configurable)\\..*",
      "(conf/Configuration|mapred/JobConf)\\.(<init>|get(Trimmed)?(Strings?|StringCollection)?"
          + "|get(Int|Ints|Long|Float|Double|Boolean|Enum|Pattern|Raw|NumReduceTasks|NumMapTasks|JobName))",
      "io/(Text|BinaryComparable|RawComparator|Data(In|Out)putBuffer|\\w*Writable"
          + "|Writable(Comparable|Comparator|Utils))(\\$\\w*Comparator)?\\..*",
      "mapreduce/(Mapper|Reducer)\\..*",
      "mapreduce/(\\w+Context|(Mapper|Reducer)\\$Context)\\.(?!getOutputCommitter|get\\w*(Cache|Jar|Class)).*",
      "mapreduce/(Partitioner|Counter|TaskCounter|JobID|Task(Attempt)?ID|TaskType|RecordReader|InputSplit"
          + "|InputFormat)\\..*",
      "mapreduce/lib/(input/(File|Text|KeyValueText)InputFormat|input/(LineRecordReader|FileSplit)"
          + "|partition/HashPartitioner)\\..*",
      "mapred/(MapReduceBase|OutputCollector|Reporter|FileSplit|Counters\\$Counter)\\..*",
      "fs/(Path|FileStatus|FSDataInputStream)\\..*",
      "fs/FileSystem\\.(get|open|exists|listStatus|globStatus|getFileStatus)",
      "util/(LineReader\\..*|StringUtils\\.(split|join|arrayToString|stringifyException))");
  private static final String LOGGING =
      "org/(slf4j|apache/log4j|apache/commons/logging)/(Logger|LoggerFactory|LogManager|Category|Log|LogFactory)"
          + "\\.(getLog(ger)?|trace|debug|info|warn|error|fatal|is\\w+Enabled)";
  private static final Pattern HARMLESS = Pattern.compile(
      "\\[.*\\.clone|java/(" + OF_JAVA + ")|org/apache/hadoop/(" + OF_HADOOP + ")|" + LOGGING);
  /** These are in doubt in any class, since a job's own class may inherit them. */
  private static final Pattern NEVER =
      Pattern.compile("setDefault\\w*|addDefault\\w+|addDeprecation\\w*|\\w*[pP]arallel\\w*|finalize|getInteger");

  private HarmlessCalls() {}

  /** Returns whether a task may use that method or field of a library. The owner's name has slashes. */
  static boolean has(String owner, String member) {
    return !isNeverHarmless(member) && HARMLESS.matcher(owner + "." + member).matches();
  }

  static boolean isNeverHarmless(String member) {
    return NEVER.matcher(member).matches();
  }
}
