def test_counts_the_words_of_each_length(hadoop):
    result = hadoop.run("java", text="a lighthouse at sea, a bay", properties={"shortest": 2})
    assert result.pairs == [("2", "1"), ("3", "2"), ("10", "1")]
