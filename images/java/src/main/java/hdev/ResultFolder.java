package hdev;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * The rule for which folder is a Java step's result, in `hdev run` and in an export, which compiles this file.
 * A program of several jobs derives their folders from its output, as in output_2 or output/final. The folder that was
 * finished last is the result. Nothing but the step's own folders may lie beside the output with such a name.
 */
final class ResultFolder {
  private static final int NAMED = 5;

  private final FileSystem files;
  private final Path output;
  private final Set<String> outputsOfJobs;
  // When each folder was finished, by the namenode's clock.
  private final Map<String, Long> finished = new HashMap<>();

  ResultFolder(Path output, Set<String> outputsOfJobs, Configuration settings) throws IOException {
    this.files = output.getFileSystem(settings);
    this.output = files.makeQualified(output);
    this.outputsOfJobs = outputsOfJobs;
  }

  boolean exists() throws IOException {
    return files.exists(output);
  }

  /** Makes the output the folder that was finished last. Returns a line that says so, if that was another folder. */
  String settle() throws IOException {
    List<String> folders = inOrderOfFinishing();
    String own = plain(output);
    String last = folders.isEmpty() ? own : folders.remove(folders.size() - 1);
    if (last.equals(own)) {
      return "";
    }
    Path aside = new Path(output.getParent(), "earlier-" + output.getName());
    rename(new Path(output, last), aside.suffix(".last"));
    if (exists()) {
      rename(output, aside);
    }
    rename(aside.suffix(".last"), output);

    List<String> others = new ArrayList<>();
    for (String folder : folders.subList(0, Math.min(NAMED, folders.size()))) {
      others.add("hdfs:" + ((folder + "/").startsWith(own + "/") ? plain(aside) + folder.substring(own.length()) : folder));
    }
    String more = folders.size() > NAMED ? " and " + (folders.size() - NAMED) + " more" : "";
    return "The result is what its last job wrote, " + last.substring(own.lastIndexOf('/') + 1) + "."
        + (others.isEmpty() ? "" : " Earlier jobs wrote " + String.join(", ", others) + more + ".") + "\n";
  }

  private List<String> inOrderOfFinishing() throws IOException {
    if (files.exists(output.getParent())) {
      for (FileStatus entry : files.listStatus(output.getParent(), path -> path.getName().startsWith(output.getName()))) {
        if (entry.isDirectory()) {
          search(entry);
        }
      }
    }
    // The program's main method may have written the output itself, from what its jobs wrote beside it.
    if (exists() && finished.keySet().stream().noneMatch(folder -> (folder + "/").startsWith(plain(output) + "/"))) {
      for (FileStatus entry : files.listStatus(output)) {
        finished.merge(plain(output), entry.getModificationTime(), Math::max);
      }
    }
    List<String> folders = new ArrayList<>(finished.keySet());
    folders.sort(Comparator.comparing((String folder) -> finished.get(folder)).thenComparing(folder -> folder));
    return folders;
  }

  /** A job's _SUCCESS file keeps its time when the program renames the folder. A job may be set to write none. */
  private void search(FileStatus folder) throws IOException {
    String name = plain(folder.getPath());
    if (outputsOfJobs.contains(name)) {
      finished.put(name, folder.getModificationTime());
    }
    for (FileStatus entry : files.listStatus(folder.getPath())) {
      if (entry.getPath().getName().equals("_SUCCESS")) {
        finished.put(name, entry.getModificationTime());
      } else if (entry.isDirectory()) {
        search(entry);
      }
    }
  }

  private void rename(Path from, Path to) throws IOException {
    if (files.exists(to) || !files.rename(from, to)) {
      throw new IOException(plain(from) + " could not be renamed to " + plain(to) + ", which may exist already.");
    }
  }

  private static String plain(Path path) {
    return path.toUri().getPath();
  }
}
