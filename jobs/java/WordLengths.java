import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;

/** Counts the words of each length. `-D shortest=4` leaves shorter ones out. */
public class WordLengths {
  public static class Measure extends Mapper<LongWritable, Text, IntWritable, LongWritable> {
    @Override
    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      int shortest = context.getConfiguration().getInt("shortest", 1);
      for (String word : line.toString().split("\\P{L}+")) {
        if (word.length() >= shortest) {
          context.write(new IntWritable(word.length()), new LongWritable(1));
        }
      }
    }
  }

  public static class Add extends Reducer<IntWritable, LongWritable, IntWritable, LongWritable> {
    @Override
    protected void reduce(IntWritable length, Iterable<LongWritable> counts, Context context)
        throws IOException, InterruptedException {
      long total = 0;
      for (LongWritable count : counts) {
        total += count.get();
      }
      context.write(length, new LongWritable(total));
    }
  }

  public static void main(String[] paths) throws Exception {
    Job job = Job.getInstance(new Configuration());
    job.setJarByClass(WordLengths.class);
    job.setMapperClass(Measure.class);
    job.setCombinerClass(Add.class);
    job.setReducerClass(Add.class);
    job.setOutputKeyClass(IntWritable.class);
    job.setOutputValueClass(LongWritable.class);
    FileInputFormat.addInputPath(job, new Path(paths[0]));
    FileOutputFormat.setOutputPath(job, new Path(paths[1]));
    System.exit(job.waitForCompletion(true) ? 0 : 1);
  }
}
