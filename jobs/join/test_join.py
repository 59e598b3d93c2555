def test_joins_orders_to_customers_in_date_order(hadoop):
    files = {
        "customers.csv": ["1,North Pier", '2,"Light, Old"'],
        "orders.csv": ["2024-05-02,2,oil", "2024-03-09,1,rope", "2024-04-01,3,tar", "2024-01-15,2,wicks"],
    }
    result = hadoop.run("join", text=files)
    assert [line for line in result.lines if "Light" in line] == [
        "Light, Old\t2024-01-15\twicks",
        "Light, Old\t2024-05-02\toil",
    ]
    assert [line for line in result.lines if "Light" not in line] == ["North Pier\t2024-03-09\trope"]
    assert result.counters["join"] == {"Orders without a customer": 1}


def test_a_big_cluster_would_give_the_same(hadoop):
    assert hadoop.check("join").findings == []
