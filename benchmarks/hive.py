"""Whole `hdev sql` commands, against the same Hive with its default settings."""

import random
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path

from benchmarks.bench import WARM_UP_JOBS, Bench
from benchmarks.inputs import MB
from benchmarks.measuring import check
from benchmarks.report import Results, Row
from benchmarks.sides import Side

_TEXT = "ROW FORMAT DELIMITED FIELDS TERMINATED BY ','"
_REGIONS, _CUSTOMERS = 7, 1_000_000


def _asking(query: str, totals: Mapping[str, int]) -> Callable[[Side], float]:
    def ask(side: Side) -> float:
        done = side.hdev("sql", query)
        check(side.name, sorted(done.stdout.decode().splitlines()), sorted(f"{k}\t{n}" for k, n in totals.items()))
        return done.seconds

    return ask


def _load(side: Side, table: str, columns: str, file: Path) -> None:
    script = f"DROP TABLE IF EXISTS {table}; CREATE TABLE {table} ({columns}) {_TEXT};"
    side.hdev("sql", f"{script} LOAD DATA LOCAL INPATH '{file}' INTO TABLE {table}")


def small(bench: Bench) -> Results:
    bench.use(bench.fast, bench.stock)
    (sales := bench.data / "sales.csv").write_text("Oslo,20\nLima,12\nOslo,15\n")
    ask = _asking("SELECT town, sum(amount) FROM sales GROUP BY town", {"Oslo": 35, "Lima": 12})
    for side in (bench.fast, bench.stock):
        _load(side, "sales", "town string, amount int", sales)
    for _ in range(WARM_UP_JOBS):
        ask(bench.fast)
    yield bench.measure(Row("Hive: a later GROUP BY", {"stock": 6}), bench.rounds(fast=7, baseline=0, stock=3), ask)

    def start_and_ask(side: Side) -> float:
        side.down()
        started = side.up("--services=hive")
        first = ask(side)
        with_start.add(side.name, round(started + first, 3))
        return first

    with_start = Row("Hive: `up` and the first GROUP BY together", {})
    first = Row("Hive: the first GROUP BY after `up`", {"stock": 2.5})
    yield bench.measure(first, bench.rounds(baseline=0, stock=3), start_and_ask)
    yield with_start
    for side in (bench.fast, bench.stock):
        side.up("--reset")


def large(bench: Bench) -> Results:
    bench.use(bench.fast, bench.stock)
    chance, totals = random.Random(1), Counter[str]()
    customers, orders = bench.data / "customers.csv", bench.data / "orders.csv"
    customers.write_text("".join(f"{n},region {n % _REGIONS},name {n}\n" for n in range(_CUSTOMERS)))
    with orders.open("w") as file:
        while file.tell() < 200 * MB - customers.stat().st_size:
            rows = [(chance.randrange(_CUSTOMERS), chance.randrange(1000)) for _ in range(10_000)]
            file.writelines(f"{customer},{amount},an order of customer {customer}\n" for customer, amount in rows)
            for customer, amount in rows:
                totals[f"region {customer % _REGIONS}"] += amount
    for side in (bench.fast, bench.stock):
        _load(side, "customers", "id int, region string, name string", customers)
        _load(side, "orders", "customer int, amount int, remark string", orders)
    ask = _asking("SELECT region, sum(amount) FROM orders JOIN customers ON customer = id GROUP BY region", totals)
    yield bench.measure(Row("Hive: a join of 200 MB", {}), bench.rounds(baseline=0, stock=3), ask)
