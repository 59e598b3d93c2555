BIN := .venv/bin
SHELL_SCRIPTS := .ci/run scripts/*.sh scripts/platforms/*.sh images/*.sh images/hive/*.sh $(filter-out %/hdev-supervise,$(wildcard images/bin/*)) \
	images/etc/*.sh cluster/hdev/runs/export/*.sh cluster/hdev/steps/*/*.sh $(shell grep -rl "^\#!.*bash" tests/foreign_cluster)
# The examples come last, since the PySpark and Hive examples add services to the cluster that the tests share.
CLUSTER_TESTS := tests/cluster tests/lifecycle jobs
UNIT_TESTS := $(BIN)/pytest --numprocesses=auto --timeout=120 tests/unit
FAULTS ?= 200
SEED ?= 1

# The subjects of `make test-full PART=NAME`. Together they hold every test file.
PARTS := unit commands runs streaming java mrjob maven drivers spark hive export kerberos tasks daemons fast stock lifecycle faults recovery docs releases
part.unit := tests/unit
part.commands := $(addprefix tests/cluster/,api cli hadoop lifecycle loading planning storage test_contract.py) \
	tests/lifecycle/cli tests/lifecycle/testing
part.runs := tests/cluster/runs
part.streaming := tests/cluster/steps/streaming tests/cluster/steps/common
part.java := $(addprefix tests/cluster/steps/java/,test_failures.py test_running.py) tests/lifecycle/steps/java/test_running.py
part.maven := tests/cluster/steps/java/test_maven.py tests/lifecycle/steps/java/test_maven.py
part.drivers := tests/cluster/steps/driver tests/cluster/images/test_typed_commands.py tests/lifecycle/steps/driver
part.spark := tests/lifecycle/steps/spark
part.hive := tests/lifecycle/steps/hive
part.export := tests/lifecycle/export
part.kerberos := tests/lifecycle/kerberos
part.mrjob := tests/cluster/steps/mrjob
part.tasks := $(patsubst %,tests/cluster/images/test_%.py,application_master java_tasks jvm_options resident_supervisor task_attempts task_wrapper)
part.daemons := $(patsubst %,tests/cluster/images/test_%.py,gateway hdfs_clients launchers resident_jvms) \
	tests/lifecycle/images/test_hdfs_clients.py
part.fast := tests/lifecycle/images/test_fast_profile.py
part.stock := tests/lifecycle/images/test_stock_profile.py
part.lifecycle := $(patsubst %,tests/lifecycle/test_%.py,images manager ownership ports reaching services volumes) tests/lifecycle/docker
part.faults := tests/lifecycle/test_faults.py
part.recovery := $(addprefix tests/lifecycle/,test_deaths.py test_sizing.py images/test_dead_writers.py scripts storage)
part.docs := tests/cluster/docs tests/lifecycle/docs jobs
part.releases := tests/lifecycle/installing

.PHONY: demo check test test-full lint java bytecode bench drill platforms arm64 lock

demo:
	scripts/setup.sh
	$(BIN)/hdev demo

lint:
	scripts/setup.sh check
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	shellcheck $(SHELL_SCRIPTS)

java:
	scripts/setup.sh check
	mvn --batch-mode --no-transfer-progress --file images/java test
	mvn --batch-mode --no-transfer-progress --file images/hive/java compile

# Where PYTHONDONTWRITEBYTECODE is set, every hdev process that a test starts would compile the package again.
bytecode:
	scripts/setup.sh
	$(BIN)/python -m compileall -q cluster/hdev images/client

check: lint java bytecode
	$(UNIT_TESTS) -m "not full"

test: check
	scripts/setup.sh test
	$(BIN)/hdev build
	$(BIN)/pytest $(CLUSTER_TESTS) -m "not full" -k "not big_cluster or wordcount"

ifeq ($(PART),)
test-full: check
	$(UNIT_TESTS) -m full
	scripts/setup.sh test-full
	$(BIN)/hdev build
	$(BIN)/pytest $(CLUSTER_TESTS)
else ifdef part.$(PART)
test-full: bytecode
	scripts/setup.sh test-full
	$(BIN)/hdev build
	$(BIN)/pytest $(part.$(PART))
else
test-full:
	$(error There is no part $(PART). The parts are: $(PARTS))
endif

bench:
	scripts/setup.sh
	$(BIN)/python -m benchmarks --json bench.json $(BENCH)

drill:
	scripts/setup.sh
	$(BIN)/python -m scripts.drill --faults $(FAULTS) --seed $(SEED)

platforms:
	scripts/setup.sh platforms
	$(BIN)/python -m scripts.platforms $(ENGINES)

arm64:
	scripts/setup.sh arm64
	$(BIN)/python -m scripts.arm64

lock:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-annotate --no-header \
		--extra pytest --group dev pyproject.toml --output-file requirements-dev.lock
