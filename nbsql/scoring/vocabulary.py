from nbsql.scoring.encoding import Encoder


class Vocabulary:  # Alias
    def __init__(self, term):
        self._term = term

    def find(self, documents):
        return Encoder.tokens(None, documents.seen, self._term)
