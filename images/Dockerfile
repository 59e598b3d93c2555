# Every role is a thin stage on one base. `hdev build` builds them all.
# No `syntax=` line, here-documents or `COPY --link`: Docker 20.10's built-in frontend must do.
# No COPY or WORKDIR: only a RUN's command shows in Docker's build cache: `hdev clean` knows its own by the SHELL.
ARG BASE_IMAGE=debian:bookworm-slim
ARG NATIVE_IMAGE=debian:bookworm-slim

# Jars and mrjob are the same on every architecture, so the stages on this one are never emulated.
FROM --platform=$BUILDPLATFORM $NATIVE_IMAGE AS tools
SHELL ["/usr/bin/env", "HDEV_BUILD=1", "/bin/sh", "-c"]
RUN mkdir -p /usr/share/man/man1 && apt-get update --error-on=any \
 && apt-get install -y --no-install-recommends openjdk-17-jdk-headless binutils
RUN apt-get install -y --no-install-recommends maven python3-pip && mkdir /build

FROM tools AS jars
RUN --mount=source=pom.xml,target=/build/pom.xml --mount=source=download.sh,target=/build/download.sh \
    --mount=source=client/hdev_maven_proxy.py,target=/build/hdev_maven_proxy.py \
    --mount=type=secret,id=ca --mount=type=secret,id=maven --mount=type=secret,id=pip \
    --mount=type=cache,id=hdev-repository,target=/root/.m2/repository \
    cd /build && bash download.sh mrjob==0.7.4
RUN --mount=source=assemble.sh,target=/build/assemble.sh --mount=source=java,target=/build/java \
    cd /build && bash assemble.sh

FROM tools AS hive_jars
ARG TARGETARCH
RUN --mount=source=hive/pom.xml,target=/build/pom.xml --mount=source=download.sh,target=/build/download.sh \
    --mount=source=client/hdev_maven_proxy.py,target=/build/hdev_maven_proxy.py \
    --mount=type=secret,id=ca --mount=type=secret,id=maven --mount=type=secret,id=pip \
    --mount=type=cache,id=hdev-repository,target=/root/.m2/repository \
    cd /build && bash download.sh --python-version=3.11 --only-binary=thrift,bitarray \
      --platform=manylinux2014_$([ $TARGETARCH = arm64 ] && echo aarch64 || echo x86_64) \
      impyla==0.24.0 thrift==0.25.0 bitarray==3.13.1 thrift_sasl==0.4.3 pure-sasl==0.6.2 six==1.17.0
RUN --mount=source=hive/assemble.sh,target=/build/assemble.sh --mount=source=hive/java,target=/build/java \
    --mount=from=jars,source=/build/share,target=/hadoop \
    cd /build && bash assemble.sh

# The same first step as above: when the platforms agree, it runs once.
FROM $BASE_IMAGE AS java
SHELL ["/usr/bin/env", "HDEV_BUILD=1", "/bin/sh", "-c"]
RUN mkdir -p /usr/share/man/man1 && apt-get update --error-on=any \
 && apt-get install -y --no-install-recommends openjdk-17-jdk-headless binutils
# With the last two modules missing, each JVM would search the class path for their security providers.
# Spark needs jdk.incubator.vector. Every JVM reads limits.args, which hdev-start writes.
RUN jlink --strip-debug --no-header-files --no-man-pages --output /opt/java \
    --add-options=-XX:VMOptionsFile=/opt/hadoop/etc/hdev/limits.args --add-modules \
    java.se,jdk.unsupported,jdk.management,jdk.management.agent,jdk.security.auth,jdk.security.jgss,jdk.crypto.ec,jdk.naming.dns,jdk.net,jdk.zipfs,jdk.httpserver,jdk.charsets,jdk.compiler,jdk.jartool,jdk.incubator.vector,java.smartcardio,jdk.crypto.cryptoki

FROM $BASE_IMAGE AS runtime
SHELL ["/usr/bin/env", "HDEV_BUILD=1", "/bin/sh", "-c"]
# mrjob imports distutils. The .pth file would swap in setuptools' copy, which takes longer than all the rest of mrjob.
RUN apt-get update --error-on=any \
 && apt-get install -y --no-install-recommends ca-certificates curl procps make bc \
      python3 python-is-python3 python3-pip python3-distutils python3-yaml \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/* /usr/lib/python3/dist-packages/distutils-precedence.pth \
 && useradd --uid 1000 --home-dir /home/hadoop --shell /bin/bash hadoop \
 && install -d -m 1777 /home/hadoop /data /app \
 && install -d -m 777 /opt/hadoop/etc/hadoop /opt/hadoop/etc/hdev /opt/hadoop/logs /task-logs /etc/hdev \
 && install -m 666 /dev/null /opt/hadoop/etc/hdev/limits.args \
 && install -d /opt/pythons
ENV JAVA_HOME=/opt/java HADOOP_HOME=/opt/hadoop HADOOP_CONF_DIR=/opt/hadoop/etc/hadoop \
    HADOOP_COMMON_HOME=/opt/hadoop HADOOP_HDFS_HOME=/opt/hadoop HADOOP_YARN_HOME=/opt/hadoop \
    HADOOP_MAPRED_HOME=/opt/hadoop HADOOP_USER_NAME=hadoop HIVE_HOME=/opt/hive LANG=C.UTF-8 \
    PATH=/opt/hadoop/bin:/opt/hadoop/sbin:/opt/java/bin:/usr/local/bin:/usr/bin:/bin
RUN --mount=from=java,source=/opt/java,target=/mnt cp -a /mnt /opt/java
RUN --mount=from=jars,source=/build,target=/mnt \
    cp -a /mnt/python/. /usr/local/lib/python3.11/dist-packages && cp -a /mnt/share /opt/hadoop/share
# The first archive is the one that a JDK comes with; the second adds Hadoop's classes, for the fast profile.
RUN --mount=source=classlist.gz,target=/mnt/classlist.gz \
    java -Xshare:dump >/dev/null && gunzip </mnt/classlist.gz >/tmp/classlist \
 && java -Xshare:dump -XX:SharedClassListFile=/tmp/classlist -XX:SharedArchiveFile=/opt/hadoop/share/hadoop.jsa \
      -cp /opt/hadoop/share/all.jar >/dev/null \
 && rm /tmp/classlist

FROM runtime AS base
# hdev-start, which is not root, gives a name to whichever uid it runs as.
RUN --mount=source=etc,target=/mnt/etc --mount=source=bin,target=/mnt/bin --mount=source=client,target=/mnt/client \
    --mount=source=link.sh,target=/mnt/link.sh --mount=source=task,target=/mnt/task \
    cd /opt/hadoop && cp -r /mnt/etc /mnt/bin /mnt/client . && mkdir task && cp -r /mnt/task/hdev_launcher /mnt/task/hdev_supervisor task \
 && python3 -m compileall -q client task && chmod 755 bin/* && mkdir -p sbin resident/bin logged/bin \
 && ln -s ../../bin/hdev-master resident/bin/java && ln -s ../../bin/hdev-java-task logged/bin/java \
 && for name in hdfs yarn mapred; do ln -s hadoop bin/$name; done \
 && for name in start-dfs start-yarn start-all stop-dfs stop-yarn stop-all; do ln -s ../bin/hdev-managed sbin/$name.sh; done \
 && for name in spark-submit spark-sql spark-shell pyspark; do ln -s hdev-spark bin/$name; done \
 && ln -s /task-logs/.hive/home /opt/hive \
 && bash /mnt/link.sh && install -d -m 777 /etc/security/keytabs \
 && echo "export PATH=\${HDEV_PYTHON_BIN:+\$HDEV_PYTHON_BIN:}$PATH" >/etc/profile.d/hadoop.sh \
 && hdfs namenode -Ddfs.namenode.name.dir=file:///opt/hadoop/share/formatted -format >/dev/null 2>&1 \
 && chmod -R a+rX share/formatted && chmod 666 /etc/passwd /etc/group

FROM base AS web
RUN apt-get update --error-on=any && apt-get install -y --no-install-recommends apache2-bin \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/*

FROM web AS gateway
SHELL ["/bin/sh", "-c"]
USER hadoop
ENTRYPOINT []
CMD ["hdev-start", "gateway"]

FROM base AS kerberos
RUN apt-get update --error-on=any \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends krb5-kdc krb5-admin-server \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/* && ln -s /usr/sbin/kadmin.local /usr/sbin/kdb5_util /usr/sbin/krb5kdc /usr/local/bin

FROM kerberos AS kdc
SHELL ["/bin/sh", "-c"]
ENV KRB5_KDC_PROFILE=/opt/hadoop/etc/kdc.conf
USER hadoop
ENTRYPOINT []
CMD ["hdev-start", "kdc"]

FROM base AS daemon
SHELL ["/bin/sh", "-c"]
USER hadoop
ENTRYPOINT []

FROM daemon AS namenode
CMD ["hdev-start", "namenode"]

FROM daemon AS datanode
CMD ["hdev-start", "datanode"]

FROM daemon AS resourcemanager
CMD ["hdev-start", "resourcemanager"]

FROM daemon AS nodemanager
CMD ["hdev-start", "nodemanager"]

FROM daemon AS historyserver
CMD ["hdev-start", "historyserver"]

FROM daemon AS spark
CMD ["hdev-start", "spark"]

# The hive container copies /opt/hive-image to a volume that every container sees as /opt/hive.
FROM runtime AS hive_classes
RUN --mount=from=hive_jars,source=/build/hive,target=/mnt/hive --mount=source=hive/classlist.gz,target=/mnt/classlist.gz \
    --mount=source=hive/java.args,target=/mnt/java.args \
    cp -a /mnt/hive /opt/hive && cp /mnt/java.args /opt/hive && gunzip </mnt/classlist.gz >/tmp/classlist \
 && java -Xshare:dump -Xmx1g -XX:SharedClassListFile=/tmp/classlist -XX:SharedArchiveFile=/opt/hive/hive.jsa \
      -cp /opt/hive/first.jar:/opt/hadoop/share/all.jar:/opt/hive/last.jar >/dev/null

FROM base AS hive_files
RUN --mount=from=hive_classes,source=/opt/hive,target=/mnt cp -a /mnt /opt/hive-image

FROM hive_files AS hive
SHELL ["/bin/sh", "-c"]
USER hadoop
ENTRYPOINT []
CMD ["hdev-start", "hive"]
