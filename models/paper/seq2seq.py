"""The sequence model, with and without the coverage vector and the soft loss."""

from collections.abc import Sequence
from itertools import accumulate
from typing import ClassVar

from torch import Tensor

from fangji.models.base import MAX_HERBS, Ranking, Tokens
from fangji.models.paper.batches import EncodedPair
from fangji.models.paper.model import PaperModel
from fangji.models.paper.network import Seq2SeqNetwork


class Seq2Seq(PaperModel[Seq2SeqNetwork]):
    coverage: ClassVar[bool] = False
    soft: ClassVar[bool] = False

    def build_network(self) -> Seq2SeqNetwork:
        sizes = len(self.tokens), len(self.herbs), self.options.embedding_size, self.options.hidden_size
        return Seq2SeqNetwork(*sizes, coverage=self.coverage, soft=self.soft)

    def loss(self, pairs: Sequence[EncodedPair]) -> Tensor:
        return self.network.loss(pairs)

    def predict(self, inputs: Sequence[Tokens]) -> list[list[str]]:
        return self._write(inputs, masked=True)

    def predict_variants(self, inputs: Sequence[Tokens]) -> dict[str, list[list[str]]]:
        return {"unmasked": self._write(inputs, masked=False)}

    def rank(self, inputs: Sequence[Tokens], k: int) -> list[Ranking]:
        """The prediction, carried on past its end token. A score is the lowest probability of any step so far."""
        rankings = []
        for written in self.in_batches(inputs, lambda texts: self.network.decode(texts, k, may_end=False)):
            scores = accumulate((probability for _, probability in written), min)
            rankings.append(list(zip(self.herbs.decode(herb for herb, _ in written), scores, strict=True)))
        return rankings

    def _write(self, inputs: Sequence[Tokens], *, masked: bool) -> list[list[str]]:
        outputs = self.in_batches(inputs, lambda texts: self.network.decode(texts, MAX_HERBS, masked=masked))
        return [self.herbs.decode(herb for herb, _ in written) for written in outputs]


class Seq2SeqCoverage(Seq2Seq):
    coverage = True


class Seq2SeqSoft(Seq2Seq):
    soft = True


class Seq2SeqCoverageSoft(Seq2Seq):
    """The paper's proposal."""

    coverage = True
    soft = True
