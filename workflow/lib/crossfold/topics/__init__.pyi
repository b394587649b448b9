from .base import TopicModel as TopicModel
from .lda import LDA as LDA
from .no_topics import NoTopics as NoTopics
from .text import Lexicon as Lexicon
from .text import Tokens as Tokens
from .text import split_sentences as split_sentences
from .text import tokenise as tokenise
from .twitter_lda import TwitterLDA as TwitterLDA
