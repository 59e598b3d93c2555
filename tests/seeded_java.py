"""Java jobs made from seeds, with the parts of MapReduce that a job's own classes may replace."""

import random

_SOURCE = """
import java.io.*;
import java.util.*;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapreduce.*;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;

public class Main {
  enum Own { WORDS }
  static long seen;

  public static class Key implements WritableComparable<Key> {
    String word = "";
    int number;
    public void write(DataOutput out) throws IOException { out.writeUTF(word); out.writeInt(number); }
    public void readFields(DataInput in) throws IOException { word = in.readUTF(); number = in.readInt(); }
    public int compareTo(Key other) {
      return SIGN * word.compareTo(other.word) * 99 + Integer.compare(number, other.number);
    }
    public int hashCode() { return word.hashCode(); }
    public String toString() { return word + "/" + number; }
  }

  public static class ByWord extends WritableComparator {
    public ByWord() { super(Key.class, true); }
    public int compare(WritableComparable a, WritableComparable b) { return ((Key) a).word.compareTo(((Key) b).word); }
  }

  public static class ByLength extends Partitioner<Key, LongWritable> {
    public int getPartition(Key key, LongWritable value, int count) { return key.word.length() % count; }
  }

  public static class Split extends Mapper<Object, Text, Key, LongWritable> {
    protected void map(Object offset, Text line, Context out) throws IOException, InterruptedException {
      for (String word : line.toString().split(" ")) {
        Key key = new Key();
        key.word = word;
        key.number = (int) (++seen % 3);
        out.getCounter(Own.WORDS).increment(1);
        out.write(key, new LongWritable(seen));
      }
    }
  }

  public static class Add extends Reducer<Key, LongWritable, Key, LongWritable> {
    protected void reduce(Key key, Iterable<LongWritable> values, Context out)
        throws IOException, InterruptedException {
      long sum = 0;
      for (LongWritable value : values) sum += value.get();
      out.write(key, new LongWritable(sum));
    }
  }

  public static void main(String[] paths) throws Exception {
    Job job = Job.getInstance();
    job.setMapperClass(Split.class);
    job.setReducerClass(Add.class);
    job.setOutputKeyClass(Key.class);
    job.setOutputValueClass(LongWritable.class);
    CHOICES
    FileInputFormat.addInputPath(job, new Path(paths[0]));
    FileOutputFormat.setOutputPath(job, new Path(paths[1]));
    System.exit(job.waitForCompletion(true) ? 0 : 1);
  }
}
"""
_CHOICES = (
    "job.setCombinerClass(Add.class);",
    "job.setGroupingComparatorClass(ByWord.class);",
    "job.setPartitionerClass(ByLength.class);",
)


def generate(seed):
    """Returns the job's files and its input's files. The mappers' static count is a part of the result."""
    chance = random.Random(seed)
    choices = [choice for number, choice in enumerate(_CHOICES) if seed >> number & 1]
    choices.append(f"job.setNumReduceTasks({(1, 3, 0, 2)[seed % 4]});")
    source = _SOURCE.replace("CHOICES", " ".join(choices)).replace("SIGN", chance.choice(["1", "-1"]))
    words = ["".join(chance.choices("abcé", k=chance.randint(1, 4))) for _ in range(60)]
    # Map tasks are numbered by the sizes of their files, so the sizes differ.
    texts = ("".join(f"{' '.join(chance.choices(words, k=6))}\n" for _ in range(40 * n * n)) for n in range(1, 4))
    return {"Main.java": source}, {f"{number}.txt": text for number, text in enumerate(texts)}
