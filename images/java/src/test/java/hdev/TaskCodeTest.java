package hdev;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Compiles small jobs, and asks whether their tasks may share a JVM. */
class TaskCodeTest {
  private static final String SOURCE = """
      import java.io.*;
      import java.util.*;
      import org.apache.hadoop.conf.*;
      import org.apache.hadoop.io.*;
      import org.apache.hadoop.mapreduce.*;

      public class Main extends Configured implements org.apache.hadoop.util.Tool {
        public static class Each extends Mapper<Object, Text, Text, IntWritable> {
          protected void map(Object offset, Text line, Context out) throws IOException, InterruptedException {
            %s
          }
        }
        %s
        private Job job() throws IOException { return Job.getInstance(getConf()); }
        public int run(String[] words) throws Exception { return job().waitForCompletion(true) ? 0 : 1; }
        public static void main(String[] words) throws Exception { System.exit(new Main().run(words)); }
      }
      """;

  @TempDir
  private Path folder;

  private Optional<String> doubtAbout(String mapper, String members) throws IOException {
    Path source = Files.writeString(folder.resolve("Main.java"), SOURCE.formatted(mapper, members));
    String classes = folder.resolve("classes").toString();
    String jar = folder.resolve("job.jar").toString();
    run("javac", "-proc:none", "-cp", System.getProperty("java.class.path"), "-d", classes, source.toString());
    run("jar", "--create", "--file", jar, "-C", classes, ".");
    return TaskCode.doubtAbout(Path.of(jar));
  }

  private static void run(String tool, String... words) {
    assertEquals(0, ToolProvider.findFirst(tool).orElseThrow().run(System.out, System.err, words));
  }

  @Test
  void anOrdinaryTaskIsHarmlessThoughMainExits() throws IOException {
    String mapper = """
        for (String word : Arrays.stream(line.toString().split(" ")).map(text -> tidy(text) + 1).toList()) {
          out.write(new Text(word), new IntWritable(out.getConfiguration().getInt("n", ++seen)));
        }
        out.getCounter(Kind.A).increment(new Pair(1).a());
        System.err.println(Kind.values().length);
        """;
    String members = "static int seen; enum Kind { A } record Pair(int a) {} "
        + "static String tidy(String text) { return text.toLowerCase(Locale.ROOT); }";
    assertEquals(Optional.empty(), doubtAbout(mapper, members));
  }

  @ParameterizedTest
  @CsvSource(delimiter = '#', textBlock = """
      System.exit(0);                                  #                                               # exit
      leave();                                         # static void leave() { System.exit(0); }       # exit
      List.of(1).forEach(System::exit);                #                                               # exit
      Runnable later = () -> System.exit(0);           #                                               # exit
      new Own();  # static class Own { public int hashCode() { System.exit(0); return 0; } }           # exit
      ;                                                # static { System.setProperty("a", "b"); }      # setProperty
      ;  # static class Key extends Text { public int hashCode() { return System.getenv().size(); } }  # getenv
      Locale.setDefault(Locale.FRANCE);                #                                               # setDefault
      new Thread().start();                            #                                               # Thread
      new Worker().start();                            # static class Worker extends Thread {}         # start
      Worker.currentThread();                          # static class Worker extends Thread {}         # Worker
      List.of(1).parallelStream();                     #                                               # parallel
      new FileReader("side.txt");                      #                                               # FileReader
      new PrintStream("out.txt");                      #                                               # PrintStream
      System.out.close();                              #                                               # close
      new Formatter("out.txt");                        #                                               # Formatter
      Main.class.getDeclaredMethods();                 #                                               # Class
      org.apache.hadoop.fs.FileSystem.get(out.getConfiguration()).close(); #                           # close
      out.getConfiguration().getClassByNameOrNull("a"); #                                              # getClass
      Objects.hash(java.time.LocalDate.now().getDayOfWeek()); #                                        # DayOfWeek
      new Day(null);                                   # record Day(java.time.Month month) {}          # Month
      line.getClass().hashCode();                      #                                               # Class
      List.of(Text.class).forEach(Object::hashCode);   #                                               # Class
      try { new Main().run(null); } catch (Exception e) { } #                                          # Job
      """)
  void whatCouldTouchTheJvmIsInDoubt(String mapper, String members, String named) throws IOException {
    String doubt = doubtAbout(mapper, members == null ? "" : members).orElse("");
    assertTrue(doubt.contains(named), doubt);
  }
}
