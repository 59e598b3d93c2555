package hdev;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;

/** Runs `javac` and then `jar` in the resident client, where both are compiled already. */
final class Compiler {
  private Compiler() {}

  /** Arguments: the job's folder, the jar, the folder for the classes, and javac's own. Returns the exit code. */
  static int run(String[] arguments) {
    List<String> words = new ArrayList<>(List.of(arguments).subList(3, arguments.length));
    // This JVM has another current folder.
    words.replaceAll(word -> word.startsWith("./") ? arguments[0] + word.substring(1) : word);
    StringWriter said = new StringWriter();
    int code = run("javac", words, said);
    if (code == 0) {
      code = run("jar", List.of("--create", "--no-compress", "--file", arguments[1], "-C", arguments[2], "."), said);
    }
    System.out.print(said.toString().replace(arguments[0] + "/", "./"));
    return code;
  }

  private static int run(String tool, List<String> words, StringWriter said) {
    PrintWriter printer = new PrintWriter(said, true);
    return ToolProvider.findFirst(tool).orElseThrow().run(printer, printer, words.toArray(String[]::new));
  }
}
