def test_counts_fields(hadoop):
    result = hadoop.run("python2", text=["north|süd|north", "east||north"])
    assert result.pairs == [("east", "1"), ("north", "3"), ("süd", "1")]


def test_a_big_cluster_would_give_the_same(hadoop):
    assert hadoop.check("python2").findings == []
