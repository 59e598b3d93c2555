// In Hadoop's package, to reach a round of scheduling.
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity;

import java.util.List;
import java.util.concurrent.Semaphore;
import org.apache.hadoop.util.Daemon;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.SchedulingRequest;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.Allocation;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ContainerUpdates;

/** Hadoop's Capacity Scheduler, which runs one more round of scheduling as soon as a container is asked for. */
public final class PromptScheduler extends CapacityScheduler {
  private final Semaphore requests = new Semaphore(0);

  @Override
  public void serviceStart() throws Exception {
    super.serviceStart();
    new Daemon(() -> {
      try {
        while (true) {
          requests.acquire();
          requests.drainPermits();
          schedule(this);
        }
      } catch (InterruptedException stopped) {
        // The usual rounds go on.
      }
    }).start();
  }

  @Override
  public Allocation allocate(ApplicationAttemptId attempt, List<ResourceRequest> asked, List<SchedulingRequest> placed,
      List<ContainerId> released, List<String> shunned, List<String> forgiven, ContainerUpdates updates) {
    Allocation allocation = super.allocate(attempt, asked, placed, released, shunned, forgiven, updates);
    if (asked != null && !asked.isEmpty() && getNumAsyncSchedulerThreads() > 0) {
      requests.release();
    }
    return allocation;
  }
}
