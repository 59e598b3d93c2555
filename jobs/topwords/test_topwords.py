def test_ranks_words_and_measures_them(hadoop):
    result = hadoop.run("topwords", text=["“The ferry,” he said.", "The ferry is late; the END"])
    assert result.pairs == [
        *[("the", "3"), ("ferry", "2"), ("end", "1"), ("he", "1"), ("is", "1"), ("late", "1"), ("said", "1")],
        ("", ""),
        *[("length 2", "2"), ("length 3", "4"), ("length 4", "2"), ("length 5", "2")],
        ("", ""),
        ("median", "3.0"),
    ]


def test_a_big_cluster_would_give_the_same(hadoop):
    assert hadoop.check("topwords").findings == []
