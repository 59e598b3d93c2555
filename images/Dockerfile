# Every role is a thin stage on one base. `hdev build` builds them all.
# No `syntax=` line, here-documents or `COPY --link`: Docker 20.10's built-in frontend must do.
ARG BASE_IMAGE=debian:bookworm-slim
ARG NATIVE_IMAGE=debian:bookworm-slim

# Jars and mrjob are the same on every architecture, so this stage is never emulated.
FROM --platform=$BUILDPLATFORM $NATIVE_IMAGE AS jars
RUN mkdir -p /usr/share/man/man1 && apt-get update \
 && apt-get install -y --no-install-recommends openjdk-17-jdk-headless binutils
RUN apt-get install -y --no-install-recommends maven python3-pip
WORKDIR /build
COPY pom.xml download.sh ./
RUN --mount=type=secret,id=ca --mount=type=secret,id=maven --mount=type=secret,id=pip \
    --mount=type=cache,id=hdev-maven,target=/root/.m2/repository \
    bash download.sh
COPY assemble.sh ./
COPY java java
RUN bash assemble.sh

# The same first step as above: when the platforms agree, it runs once.
FROM $BASE_IMAGE AS java
RUN mkdir -p /usr/share/man/man1 && apt-get update \
 && apt-get install -y --no-install-recommends openjdk-17-jdk-headless binutils
# With the last two modules missing, each JVM would search the class path for their security providers.
RUN jlink --strip-debug --no-header-files --no-man-pages --output /opt/java --add-modules \
    java.se,jdk.unsupported,jdk.management,jdk.management.agent,jdk.security.auth,jdk.security.jgss,jdk.crypto.ec,jdk.naming.dns,jdk.net,jdk.zipfs,jdk.httpserver,jdk.charsets,jdk.compiler,jdk.jartool,java.smartcardio,jdk.crypto.cryptoki

FROM $BASE_IMAGE AS base
# mrjob imports distutils. The .pth file would swap in setuptools' copy, which takes longer than all the rest of mrjob.
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates curl procps \
      python3 python-is-python3 python3-pip python3-distutils python3-yaml \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/* /usr/lib/python3/dist-packages/distutils-precedence.pth \
 && useradd --uid 1000 --home-dir /home/hadoop --shell /bin/bash hadoop \
 && install -d -m 1777 /home/hadoop /data /app \
 && install -d -m 777 /opt/hadoop/etc/hadoop /opt/hadoop/logs /task-logs \
 && install -d /opt/pythons
ENV JAVA_HOME=/opt/java HADOOP_HOME=/opt/hadoop HADOOP_CONF_DIR=/opt/hadoop/etc/hadoop \
    HADOOP_COMMON_HOME=/opt/hadoop HADOOP_HDFS_HOME=/opt/hadoop HADOOP_YARN_HOME=/opt/hadoop \
    HADOOP_MAPRED_HOME=/opt/hadoop HADOOP_USER_NAME=hadoop LANG=C.UTF-8 \
    PATH=/opt/hadoop/bin:/opt/hadoop/sbin:/opt/java/bin:/usr/local/bin:/usr/bin:/bin
COPY --from=java /opt/java /opt/java
COPY --from=jars /build/python /usr/local/lib/python3.11/dist-packages
COPY --from=jars /build/share /opt/hadoop/share
COPY etc /opt/hadoop/etc
COPY classlist.gz /tmp/
# The first archive is the one that a JDK comes with; the second adds Hadoop's classes, for the fast profile.
RUN java -Xshare:dump >/dev/null && gunzip /tmp/classlist.gz \
 && java -Xshare:dump -XX:SharedClassListFile=/tmp/classlist -XX:SharedArchiveFile=/opt/hadoop/share/hadoop.jsa \
      -cp /opt/hadoop/share/all.jar >/dev/null \
 && rm /tmp/classlist
COPY bin /opt/hadoop/bin
RUN cd /opt/hadoop && chmod 755 bin/* && mkdir -p sbin resident/bin logged/bin \
 && ln -s ../../bin/hdev-master resident/bin/java && ln -s ../../bin/hdev-java-task logged/bin/java \
 && for name in hdfs yarn mapred; do ln -s hadoop bin/$name; done \
 && for name in start-dfs start-yarn start-all stop-dfs stop-yarn stop-all; do ln -s ../bin/hdev-managed sbin/$name.sh; done \
 && echo "export PATH=\${HDEV_PYTHON_BIN:+\$HDEV_PYTHON_BIN:}$PATH" >/etc/profile.d/hadoop.sh \
 && hdfs namenode -Ddfs.namenode.name.dir=file:///opt/hadoop/share/formatted -format >/dev/null 2>&1 \
 && chmod -R a+rX share/formatted
USER hadoop
WORKDIR /home/hadoop
ENTRYPOINT []

FROM base AS namenode
WORKDIR /app
CMD ["hdev-start", "namenode"]

FROM base AS datanode
CMD ["hdev-start", "datanode"]

FROM base AS resourcemanager
CMD ["hdev-start", "resourcemanager"]

FROM base AS nodemanager
CMD ["hdev-start", "nodemanager"]

FROM base AS historyserver
CMD ["hdev-start", "historyserver"]

FROM base AS gateway
USER root
RUN apt-get update && apt-get install -y --no-install-recommends apache2-bin \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/*
USER hadoop
CMD ["hdev-start", "gateway"]
