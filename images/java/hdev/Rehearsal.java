package hdev;

import java.io.Closeable;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.ipc.Server;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.split.JobSplitWriter;
import org.apache.hadoop.mapreduce.v2.jobhistory.JHAdminConfig;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.streaming.StreamJob;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterResponse;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterResponse;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.ipc.YarnRPC;
import org.apache.hadoop.yarn.util.Records;

/**
 * A made-up container with a tiny job, whose run loads and compiles what the first real one needs.
 * It has a folder in place of HDFS and a stand-in for the resourcemanager, so the cluster never sees it.
 */
final class Rehearsal implements Closeable {
  private final File folder = Files.createTempDirectory("resident-rehearsal").toFile();
  private final File container = new File(folder, "container");
  private final Server resourceManager;

  Rehearsal() throws IOException {
    String here = "file://" + folder;
    Files.writeString(new File(folder, "input").toPath(), "key\tvalue\n".repeat(500));
    JobConf job = StreamJob.createJob(new String[] {
        "-input", here + "/input", "-output", here + "/output", "-mapper", "/bin/cat", "-reducer", "/bin/cat"});
    FileUtil.fullyDelete(new File(job.getJar()));
    job.unset(MRJobConfig.JAR);
    resourceManager = YarnRPC.create(job).getServer(
        ApplicationMasterProtocol.class, new StandIn(), new InetSocketAddress("localhost", 0), job, null, 1);
    resourceManager.start();
    job.set(YarnConfiguration.RM_SCHEDULER_ADDRESS, "localhost:" + resourceManager.getPort());
    job.set(FileSystem.FS_DEFAULT_NAME_KEY, "file:///");
    job.set(MRJobConfig.MR_AM_STAGING_DIR, here);
    job.set(JHAdminConfig.MR_HISTORY_INTERMEDIATE_DONE_DIR, here + "/history");
    job.set(MRJobConfig.MAPREDUCE_JOB_DIR, "file://" + container);
    job.setBoolean(MRJobConfig.JOB_UBERTASK_ENABLE, true);
    job.setBoolean("hdev.side-by-side", true);
    job.setInt(MRJobConfig.MR_AM_VMEM_MB, job.getInt(MRJobConfig.MAP_MEMORY_MB, 0));
    JobSplitWriter.createSplitFiles(
        new Path(container.toURI()), job, FileSystem.getLocal(job), job.getInputFormat().getSplits(job, 2));
    Files.createDirectories(new File(folder, "hadoop/.staging").toPath());
    try (OutputStream settings = Files.newOutputStream(new File(container, MRJobConfig.JOB_CONF_FILE).toPath());
        DataOutputStream tokens = new DataOutputStream(Files.newOutputStream(new File(folder, "tokens").toPath()))) {
      job.writeXml(settings);
      new Credentials().writeTokenStorageToStream(tokens);
    }
  }

  Map<String, String> variables() {
    Map<String, String> variables = new HashMap<>(Map.of("CONTAINER_ID", "container_0_0000_01_000001", "USER", "hadoop",
        "NM_HOST", "localhost", "NM_PORT", "0", "NM_HTTP_PORT", "0", "APP_SUBMIT_TIME_ENV", "0"));
    variables.putAll(Map.of("PWD", container.getPath(), "LOCAL_DIRS", folder.getPath(), "LOG_DIRS", folder.getPath(),
        UserGroupInformation.HADOOP_TOKEN_FILE_LOCATION, folder + "/tokens"));
    return variables;
  }

  @Override
  public void close() {
    resourceManager.stop();
    FileUtil.fullyDelete(folder);
  }

  private static final class StandIn implements ApplicationMasterProtocol {
    @Override
    public RegisterApplicationMasterResponse registerApplicationMaster(RegisterApplicationMasterRequest request) {
      RegisterApplicationMasterResponse response = Records.newRecord(RegisterApplicationMasterResponse.class);
      response.setMaximumResourceCapability(Resource.newInstance(0, 0));
      response.setQueue("default");
      return response;
    }

    @Override
    public AllocateResponse allocate(AllocateRequest request) {
      AllocateResponse response = Records.newRecord(AllocateResponse.class);
      response.setApplicationPriority(Priority.newInstance(0));
      return response;
    }

    @Override
    public FinishApplicationMasterResponse finishApplicationMaster(FinishApplicationMasterRequest request) {
      return FinishApplicationMasterResponse.newInstance(true);
    }
  }
}
