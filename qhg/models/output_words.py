"""Which of a vocabulary's words a model can write without copying."""

import numpy as np

from qhg.layers.decoder import NO_WORD
from qhg.text.vocabulary import EOS_ID, UNK_ID, Vocabulary


class OutputWords:
    """Numbers the output words as the decoder does: question words first, then generic ones.

    A `size` keeps the words that training headlines need most. A copying model needs a word only
    where the article lacks it, and takes every number from the article.

    Attributes:
        word_ids: the vocabulary id of each output word.
        output_ids: the output id of each vocabulary word, or `NO_WORD`.
    """

    def __init__(self, vocabulary: Vocabulary, size: int | None, copy: bool) -> None:
        need = np.array(vocabulary.novel_counts if copy else vocabulary.headline_counts)
        generic = [
            word_id
            for word_id in np.argsort(-need, kind="stable").tolist()
            if word_id >= vocabulary.question_ids.stop
            and not (copy and "#" in vocabulary.words[word_id])
        ]
        room = None if size is None else max(size - vocabulary.question_size, 0)
        self.word_ids = np.array(
            [*vocabulary.question_ids, UNK_ID, EOS_ID, *generic[:room]], np.int32
        )
        self.output_ids = np.full(len(vocabulary), NO_WORD, np.int32)
        self.output_ids[self.word_ids] = np.arange(len(self.word_ids))

    def __len__(self) -> int:
        return len(self.word_ids)
