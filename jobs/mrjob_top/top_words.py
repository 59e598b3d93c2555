"""The commonest words, in two mrjob steps. Try: hdev run mrjob_top -- --top 2"""

import heapq

from mrjob.job import MRJob
from mrjob.step import MRStep


class TopWords(MRJob):
    def configure_args(self):
        super().configure_args()
        self.add_passthru_arg("--top", type=int, default=3, help="how many words to keep")

    def steps(self):
        return [MRStep(mapper=self.split, combiner=self.add, reducer=self.gather), MRStep(reducer=self.pick)]

    def split(self, _, line):
        for word in line.split():
            yield word, 1

    def add(self, word, counts):
        yield word, sum(counts)

    def gather(self, word, counts):
        yield None, (sum(counts), word)  # One key, so one reducer sees every word.

    def pick(self, _, counted):
        for count, word in heapq.nlargest(self.options.top, counted):
            yield word, count


if __name__ == "__main__":
    TopWords.run()
