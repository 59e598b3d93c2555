package hdev;

import java.io.DataInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.split.JobSplit;
import org.apache.hadoop.yarn.api.records.ContainerId;

/** Decides whether the tasks of a Java job may run in the ApplicationMaster's JVM. In doubt, they get containers. */
public final class SharedJvmJob {
  /** `hdev run` sets this for a Java program whose options allow such tasks. The value is the most input in bytes. */
  static final String OFFER = "hdev.java-tasks.most-bytes";
  /** The container of such a job's ApplicationMaster has this variable. */
  static final String VARIABLE = "HDEV_JAVA_TASKS";
  static final String JAR = MRJobConfig.JOB_JAR + "/" + MRJobConfig.JOB_JAR;
  private static final String GUARDED = "hdev.input.";
  private static final int SPLIT_FILE_HEADER_BYTES = "META-SPL".length();
  private static final Pattern JUDGED_BY_HDEV = Pattern.compile("[\\w-]+-(default|site)\\.xml|" + JobDriver.DEFAULTS);
  private static final Pattern HADOOPS_OWN =
      Pattern.compile("(mapred|mapreduce|yarn|dfs|fs|io|ipc|net|hadoop|rpc|file|zlib|bzip2|hdev)\\..*");
  /** What a program, or Hadoop's client, sets for any job. None of these concerns a task's JVM or container. */
  private static final Pattern USUAL = Pattern.compile(String.join("|",
      "mapreduce\\.job\\.(name|jar|maps|reduces|dir|user\\.name|working\\.dir|submithost\\w+)",
      "mapreduce\\.job\\.(map|combine|reduce|partitioner|(in|out)putformat|(output|combiner)\\.[\\w.]+)\\.class",
      "mapreduce\\.(input|output\\.(text|file|lazy)outputformat|partition|map\\.output)\\..*",
      "mapreduce\\.(framework\\.name|client\\.genericoptionsparser\\.used|fileoutputcommitter\\.marksuccessfuljobs)",
      "mapred\\.(mapper|reducer|combiner|partitioner|(in|out)put\\.format)\\.(class|new-api)",
      "mapred\\.queue\\.\\w+\\.acl-administer-jobs|hadoop\\.http\\.filter\\.initializers"));

  private SharedJvmJob() {}

  public static boolean isOffered(Configuration job) {
    return job.get(OFFER) != null;
  }

  /** Returns why the job's tasks need containers, if they do. `folder` is that of the ApplicationMaster's container. */
  public static Optional<String> obstacle(Configuration job, Path folder, ContainerId container) {
    if (container.getApplicationAttemptId().getAttemptId() > 1) {
      return Optional.of("an earlier ApplicationMaster has ended");
    }
    String output = new org.apache.hadoop.fs.Path(job.get(FileOutputFormat.OUTDIR, "/")).toUri().getPath() + "/";
    for (Map.Entry<String, String> property : job) {
      String name = property.getKey();
      if (name.startsWith(GUARDED) && output.startsWith(property.getValue() + "/")) {
        return Optional.of("the output lies in the input");
      }
      if (HADOOPS_OWN.matcher(name).matches() && !USUAL.matcher(name).matches() && isOfProgram(job, name)) {
        return Optional.of("the program sets " + name);
      }
    }
    try {
      if (inputBytes(folder) > job.getLong(OFFER, 0)) {
        return Optional.of("the input is large");
      }
      return TaskCode.doubtAbout(folder.resolve(JAR));
    } catch (IOException | RuntimeException unreadable) {
      return Optional.of(unreadable.toString());
    }
  }

  /** Changes the job's settings so that its tasks run in this JVM. */
  public static void accept(Configuration job) {
    job.getPropsWithPrefix("hdev.in-master.").forEach(job::set);
    // The JVM would keep the guard for every later job, and these tasks cannot write to the input.
    job.getPropsWithPrefix("rpc.engine.").keySet().forEach(protocol -> job.unset("rpc.engine." + protocol));
  }

  public static void decline(Configuration job) {
    job.unset(OFFER);
  }

  /** A property lists its sources in order, and the job's file comes last. This JVM's own has only one. */
  private static boolean isOfProgram(Configuration job, String name) {
    String[] sources = job.getPropertySources(name);
    return sources == null || sources.length > 1 && !JUDGED_BY_HDEV.matcher(sources[sources.length - 2]).matches();
  }

  private static long inputBytes(Path folder) throws IOException {
    Path listing = folder.resolve(MRJobConfig.JOB_SUBMIT_DIR).resolve(MRJobConfig.JOB_SPLIT_METAINFO);
    try (DataInputStream splits = new DataInputStream(Files.newInputStream(listing))) {
      splits.skipNBytes(SPLIT_FILE_HEADER_BYTES);
      WritableUtils.readVInt(splits); // The file's version.
      long bytes = 0;
      for (int left = WritableUtils.readVInt(splits); left > 0; left--) {
        JobSplit.SplitMetaInfo split = new JobSplit.SplitMetaInfo();
        split.readFields(splits);
        bytes += split.getInputDataLength();
      }
      return bytes;
    }
  }
}
