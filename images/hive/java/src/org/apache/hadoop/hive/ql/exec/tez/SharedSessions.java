package org.apache.hadoop.hive.ql.exec.tez;

import hdev.hive.ClientFolder;
import java.io.IOException;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.session.SessionState;
import org.apache.hadoop.yarn.api.records.QueueStatistics;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The Tez sessions that wait for the next query. Hive's own pool has a fixed size, never gives its memory back to
 * YARN, and ignores the settings that a session reads at its start.
 */
public final class SharedSessions extends TezSessionPoolManager {
  public static final String WARMING_UP = "hdev.warming-up";
  private static final Logger LOG = LoggerFactory.getLogger(SharedSessions.class);
  private static final long LOOK_MILLISECONDS = 400;
  private static final int MOST_IDLE = 3;

  private final HiveConf server;
  private final YarnClient yarn = YarnClient.createYarnClient();
  // The session that was used last comes last.
  private final List<SharedSession> idle = new ArrayList<>();
  private final SharedSession.Needs usual = new SharedSession.Needs(Map.of(), Set.of());
  private boolean isWarmingUp = true;
  private int crowdedLooks;

  private SharedSessions(HiveConf server) {
    this.server = server;
  }

  /** Takes the place of Hive's pool, and starts the first session while the server is still starting. */
  public static SharedSessions install(HiveConf server) throws ReflectiveOperationException {
    SharedSessions pool = new SharedSessions(new HiveConf(server));
    Field instance = TezSessionPoolManager.class.getDeclaredField("instance");
    instance.setAccessible(true);
    instance.set(null, pool);
    pool.release(new SharedSession(pool, pool.server, pool.usual));
    pool.yarn.init(pool.server);
    pool.yarn.start();
    Executors.newSingleThreadScheduledExecutor()
        .scheduleWithFixedDelay(pool::closeUnwanted, LOOK_MILLISECONDS, LOOK_MILLISECONDS, TimeUnit.MILLISECONDS);
    return pool;
  }

  @Override
  public TezSessionState getSession(TezSessionState last, HiveConf query, boolean opens, boolean isLlap)
      throws Exception {
    SharedSession session = take(SharedSession.Needs.of(query, server), query.get(WARMING_UP) != null);
    try {
      session.awaitOpening();
      ClientFolder client = ClientFolder.of(query).orElse(null);
      if (client != null) {
        client.addLine("applications", session.getSession().getAppMasterApplicationId().toString());
      }
      return session;
    } catch (IOException failure) {
      release(session);
      throw failure;
    }
  }

  private synchronized SharedSession take(SharedSession.Needs needs, boolean isWarmUp) throws InterruptedException {
    while (isWarmingUp && !isWarmUp && needs.equals(usual)) { // A second session would take longer.
      wait();
    }
    for (int number = idle.size() - 1; number >= 0; number--) {
      SharedSession waiting = idle.get(number);
      if (waiting.needs.equals(needs) && (waiting.isStarting() || waiting.isOpen())) {
        return idle.remove(number);
      }
    }
    LOG.info("A query needs a new Tez session, with {}", needs);
    return new SharedSession(this, server, needs);
  }

  public synchronized void endWarmUp() {
    isWarmingUp = false;
    notifyAll();
  }

  @Override
  public void returnAfterUse(TezSessionPoolSession session) {
    SessionState.get().setTezSession(null);
    release((SharedSession) session);
  }

  private synchronized void release(SharedSession session) {
    session.idleSince = System.nanoTime();
    idle.add(session);
  }

  private void closeUnwanted() {
    try {
      crowdedLooks = hasOpenIdle() && isCrowded() ? crowdedLooks + 1 : 0;
      // Any container waits for a moment, so one look proves nothing.
      for (SharedSession session : takeUnwanted(crowdedLooks > 1)) {
        session.close(false);
      }
    } catch (Exception failure) {
      LOG.warn("A waiting Tez session could not be looked after: {}", failure.toString());
    }
  }

  private synchronized boolean hasOpenIdle() {
    return !isWarmingUp && idle.stream().anyMatch(session -> !session.isStarting());
  }

  private boolean isCrowded() throws IOException, YarnException {
    QueueStatistics all = yarn.getQueueInfo("root").getQueueStatistics();
    return all.getPendingContainers() + all.getReservedContainers() > 0;
  }

  private synchronized List<SharedSession> takeUnwanted(boolean takesAll) {
    long oldest = System.nanoTime() - TimeUnit.SECONDS.toNanos(server.getLong("hive.hdev.idleSeconds", 600));
    List<SharedSession> unwanted = idle.stream().filter(session -> !session.isStarting())
        .filter(session -> takesAll || session.idleSince < oldest || idle.indexOf(session) < idle.size() - MOST_IDLE)
        .toList();
    idle.removeAll(unwanted);
    return unwanted;
  }
}
