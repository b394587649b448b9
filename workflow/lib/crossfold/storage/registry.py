"""The classes that can be saved, with the id and the state keys that each has in a saved file.

An id never changes, so a class may move or be renamed. A change to the keys is a change of the
format: it needs a migration and, once the present format is released, a new `FORMAT_VERSION`.
"""

import pkgutil
from collections.abc import Iterator

# By id: the class, relative to `crossfold`, and the state keys that it adds to those of its bases.
SAVED_CLASSES: dict[str, tuple[str, str]] = {
    "core.FloatVocabulary": ("storage.migrations:FloatVocabulary", ""),
    "core.Model": ("core.model:Model", "seed threads"),
    "core.SentenceEncoder": ("core.sentence_encoder:SentenceEncoder", "name revision digest"),
    "core.Vocabulary": ("core.ids:Vocabulary", "ids"),
    "cross_network.ACNRS": ("cross_network.models.acnrs:ACNRS", ""),
    "cross_network.BPR": (
        "cross_network.models.bpr:BPR",
        "factors epochs rate penalty negatives window",
    ),
    "cross_network.CMF": ("cross_network.models.cmf:CMF", "source_weight"),
    "cross_network.Cohort": (
        "cross_network.user_selection:Cohort",
        "users is_new network_count start cutoff visible_interactions item_texts counts has_text "
        "release_times timed warnings attributes source_domains posts_from_domains",
    ),
    "cross_network.Content": (
        "cross_network.content:EncodedContent",
        "topic_model posts post_words item_topics item_words variant_topics",
    ),
    "cross_network.ContentMatch": (
        "cross_network.models.content:ContentMatch",
        "half_life text_half_life post_weight popularity idf catalogue_vectors item_vectors "
        "interaction_profiles post_vectors",
    ),
    "cross_network.Cooccurrence": (
        "cross_network.ranker.holdout.cooccurrence:Cooccurrence",
        "names starts items values item_count",
    ),
    "cross_network.CrossNetworkModel": (
        "cross_network.base:CrossNetworkModel",
        "users items seen edges network_count trending diverged allows_repeats",
    ),
    "cross_network.DotProductModel": (
        "cross_network.models.factor_model:DotProductModel",
        "user_factors item_factors",
    ),
    "cross_network.EASE": (
        "cross_network.models.ease:EASE",
        "penalty ridge half_life memory anchors profiles rows columns inputs targets total_ridge "
        "caveat weights inverse",
    ),
    "cross_network.EMCDR": (
        "cross_network.models.emcdr:EMCDR",
        "mapping ridge input_mean output_mean layers",
    ),
    "cross_network.EmbeddingModel": ("cross_network.neural.base:EmbeddingModel", ""),
    "cross_network.FactorModel": (
        "cross_network.models.factor_model:FactorModel",
        "factors penalty shrink confidence passes",
    ),
    "cross_network.GFCF": (
        "cross_network.models.gfcf:GFCF",
        "factors alpha normalised by_item item_scales vectors",
    ),
    "cross_network.History": (
        "cross_network.history:History",
        "users is_new edges catalogue catalogue_topics events source_topics source_counts words "
        "release_times timed has_text source_domains attributes posts_from_domains topic_variants",
    ),
    "cross_network.HoldoutSignals": (
        "cross_network.ranker.holdout.signals:Signals",
        "target source",
    ),
    "cross_network.HoldoutStrategy": (
        "cross_network.ranker.holdout.strategy:HoldoutStrategy",
        "signals scorers source_encoder timelines source",
    ),
    "cross_network.IALS": ("cross_network.models.ials:IALS", ""),
    "cross_network.ItemKNN": (
        "cross_network.models.itemknn:ItemKNN",
        "half_life memory discount normalise shrink neighbours weighting profiles inputs votes "
        "similarity",
    ),
    "cross_network.ItemStatistics": (
        "cross_network.ranker.holdout.item_statistics:ItemStatistics",
        "counts values event_keys period",
    ),
    "cross_network.LightGCN": (
        "cross_network.neural.lightgcn:LightGCN",
        "factors layers penalty batch_count",
    ),
    "cross_network.ListNet": ("core.listwise:ListNet", "centre scale layers"),
    "cross_network.NeighbourMeans": (
        "cross_network.ranker.holdout.item_vectors:NeighbourMeans",
        "tables",
    ),
    "cross_network.PeriodStrategy": (
        "cross_network.ranker.period.strategy:PeriodStrategy",
        "snapshot ranks_own_items features scorers fallbacks pre_rankers",
    ),
    "cross_network.Popular": ("cross_network.models.popular:Popular", ""),
    "cross_network.Posts": ("cross_network.history:Posts", "topics counts words"),
    "cross_network.PreRanker": (
        "cross_network.ranker.period.pre_ranking:PreRanker",
        "weights item_scores",
    ),
    "cross_network.Proposed": (
        "cross_network.models.proposed:Proposed",
        "beta learn_time time_penalty",
    ),
    "cross_network.ProposedAsPrinted": (
        "cross_network.models.as_printed:ProposedAsPrinted",
        "factors penalty beta gamma rate passes topic_totals mean_time user_factors "
        "source_transfer item_factors",
    ),
    "cross_network.ProposedScaledTime": ("cross_network.paper.controls:ProposedScaledTime", ""),
    "cross_network.ProposedShuffled": ("cross_network.paper.controls:ProposedShuffled", ""),
    "cross_network.RP3beta": (
        "cross_network.models.rp3beta:RP3beta",
        "alpha beta neighbours similarity",
    ),
    "cross_network.Ranker": (
        "cross_network.ranker.model:Ranker",
        "objective encoder cutoffs step penalty updates anchors caution strategy",
    ),
    "cross_network.Regression": (
        "cross_network.ranker.holdout.source_signals:Regression",
        "centre mapping item_weights",
    ),
    "cross_network.SASRec": (
        "cross_network.neural.sasrec:SASRec",
        "factors layers heads dropout max_length negatives batch_size",
    ),
    "cross_network.Scorer": (
        "cross_network.ranker.holdout.scorer:Scorer",
        "names networks network_weight",
    ),
    "cross_network.Sequences": (
        "cross_network.neural.sequences:Sequences",
        "users items user_count item_count",
    ),
    "cross_network.SLIST": (
        "cross_network.models.slist:SLIST",
        "alpha ridge position_decay inference_decay half_life max_items columns caveat sequences "
        "starts weights",
    ),
    "cross_network.Signals": (
        "cross_network.ranker.period.base_recommenders:BaseRecommenders",
        "candidate_codes sessions latest_items recent_interactions idf_ratios",
    ),
    "cross_network.Snapshot": (
        "cross_network.ranker.period.snapshot:RankerSnapshot",
        "item_features target source base_recommenders pool_size new_user_multiplier "
        "new_user_quotas term_budget item_vectors "
        "is_anchor_vote voters starts anchor_vote_values anchor_matrices voter_similarity "
        "item_words item_topics keyword_codes keywords mean_text_match item_text_features",
    ),
    "cross_network.SourceColumns": (
        "cross_network.source_columns:SourceColumns",
        "domain_items idf keywords",
    ),
    "cross_network.SourceEmbedding": (
        "cross_network.ranker.holdout.source_rows:SourceEmbedding",
        "columns edges vectors",
    ),
    "cross_network.SourceFactorModel": (
        "cross_network.models.source_model:SourceFactorModel",
        "source_columns source_parameters source_factors",
    ),
    "cross_network.SourceRows": (
        "cross_network.ranker.holdout.source_rows:SourceRows",
        "matrix views",
    ),
    "cross_network.SourceSide": (
        "cross_network.ranker.period.user_features:SourceEncoder",
        "edges anchors anchor_embeddings anchor_popularity idf training_features means "
        "centred_norms inverse",
    ),
    "cross_network.SourceSignals": (
        "cross_network.ranker.holdout.source_signals:SourceSignals",
        "counts affinities cooccurrence regressions item_keywords",
    ),
    "cross_network.TBKNN": (
        "cross_network.models.tbknn:TBKNN",
        "neighbours effort profiles latest",
    ),
    "cross_network.TargetSide": (
        "cross_network.ranker.period.user_features:TargetEncoder",
        "anchors long_profiles recent_profiles post_launch_profiles item_words item_topics "
        "user_statistics inverse principal_axes anchor_embeddings",
    ),
    "cross_network.TargetSignals": (
        "cross_network.ranker.holdout.target_signals:TargetSignals",
        "ordered timed ranks_own_items statistics cooccurrence spaces filters means words keywords",
    ),
    "cross_network.TextKNN": (
        "cross_network.models.text_knn:TextKNN",
        "neighbours half_life text_half_life anchors effort idf vectors voters votes caveat",
    ),
    "cross_network.TimeMF": ("cross_network.models.timemf:TimeMF", "beta"),
    "cross_network.TimePop": ("cross_network.models.timepop:TimePop", ""),
    "cross_network.Timelines": (
        "cross_network.ranker.holdout.timelines:Timelines",
        "starts items days item_count",
    ),
    "cross_network.TopicFactorModel": (
        "cross_network.models.topic_factor_model:TopicFactorModel",
        "topic_ratio",
    ),
    "cross_network.TopicTransfer": (
        "cross_network.models.transfer:TopicTransfer",
        "gamma use_source relative topic_totals mean_time time_weights source_transfer",
    ),
    "cross_network.TopicVariant": (
        "cross_network.history:TopicVariant",
        "ratio source_topics catalogue_topics",
    ),
    "cross_network.TorchModel": (
        "cross_network.neural.base:TorchModel",
        "epochs early_stopping_epochs learning_rate averaging device torch_threads "
        "training_data user_data weights epoch_count",
    ),
    "cross_network.Unified": (
        "cross_network.models.unified:Unified",
        "smoothness pull is_trained transfer stage1_item_factors",
    ),
    "cross_network.UnifiedDecay": ("cross_network.paper.controls:UnifiedDecay", "beta"),
    "cross_network.VectorSpace": (
        "cross_network.ranker.holdout.item_vectors:VectorSpace",
        "vectors densities",
    ),
    "cross_network.Votes": (
        "cross_network.ranker.period.item_features:ItemFeatures",
        "names items users values totals item_ages",
    ),
    "cross_network.VotingModel": (
        "cross_network.models.neighbourhood_model:NeighbourhoodModel",
        "",
    ),
    "cross_network.Words": ("cross_network.history:WordCounts", "posts items item_texts"),
    "cross_network.Writings": (
        "cross_network.ranker.period.user_features:PostFeatures",
        "long_vectors short_vectors topics counts",
    ),
    "data.Dataset": (
        "data.dataset:Dataset",
        "interactions items source_domains posts network_count min_rating events core start end "
        "counts warnings attributes",
    ),
    "tagging.BLLMP": (
        "tagging.models.bll:BLLMP",
        "decay user_weight user_posts post_tags time item_shares",
    ),
    "tagging.DiceNetwork": (
        "tagging.models.proximity:DiceNetwork",
        "user_items item_users stored_edges max_unstored_weights component",
    ),
    "tagging.Embeddings": ("tagging.ranker.embeddings:Embeddings", "encoder centre items tags"),
    "tagging.FoldCons": ("tagging.foldcons:FoldCons", "scale pcm adapt prune ids profiles"),
    "tagging.FolkRank": (
        "tagging.models.folkrank:FolkRank",
        "damping user_weight tolerance exact_edges transitions",
    ),
    "tagging.Folksonomy": (
        "tagging.folksonomy:Folksonomy",
        "users items tags user item time post_tags timed labels texts",
    ),
    "tagging.History": ("tagging.ranker.statistics:TaggingStatistics", "data"),
    "tagging.Network": ("core.listwise:ContextNet", "asinh_scale centre scale weights"),
    "tagging.PITF": (
        "tagging.models.pitf:PITF",
        "factors epochs rate penalty negatives user_factors item_factors tag_factors",
    ),
    "tagging.PopularItem": ("tagging.models.popular:PopularItem", "item_shares"),
    "tagging.PopularMix": (
        "tagging.models.popular:PopularMix",
        "user_weight user_shares item_shares",
    ),
    "tagging.PopularUser": ("tagging.models.popular:PopularUser", "user_shares"),
    "tagging.Ranker": (
        "tagging.ranker.model:Ranker",
        "candidates posts epochs pitf_weight without new_words encoder features network statistics "
        "embeddings pitf",
    ),
    "tagging.STRec": (
        "tagging.models.strec:STRec",
        "alpha effort network item_posts post_tags author",
    ),
    "tagging.Spellings": ("tagging.text.tag_matching:TagMatcher", "labels"),
    "tagging.TagModel": ("tagging.base:TagModel", "users items tags end_of_training precedence"),
    "tagging.Terms": (
        "tagging.text.tf_idf:TfIdfVectoriser",
        "stems document_frequencies text_count",
    ),
    "tagging.TextKNN": (
        "tagging.models.text:TextKNN",
        "neighbours power texts vectoriser index item_shares",
    ),
    "tagging.TextMatch": (
        "tagging.models.text:TextMatch",
        "slack title_weight texts tag_matcher rates",
    ),
    "tagging.TextbookPITF": ("tagging.paper.textbook_pitf:TextbookPITF", "max_steps"),
    "tagging.Timeline": ("tagging.ranker.timeline:Timeline", "posts keys key_ranks times"),
    "tagging.Weights": (
        "core.listwise:ContextWeights",
        "first first_bias second context second_bias last",
    ),
    "topics.LDA": ("topics.lda:LDA", "passes"),
    "topics.Lexicon": ("topics.text:Lexicon", "words uses"),
    "topics.NoTopics": ("topics.no_topics:NoTopics", ""),
    "topics.Tokens": ("topics.text:Tokens", "words ids offsets"),
    "topics.TopicModel": (
        "topics.base:TopicModel",
        "topics alpha beta ratios lexicon authors word_topics author_topics log_likelihoods "
        "variants",
    ),
    "topics.TwitterLDA": ("topics.twitter_lda:TwitterLDA", "sweeps background_beta gamma shards"),
}
_IDS = {f"crossfold.{reference}": class_id for class_id, (reference, _) in SAVED_CLASSES.items()}


def get_class(class_id: str) -> type | None:
    """Import the class that is registered under `class_id`, if there is one."""
    entry = SAVED_CLASSES.get(class_id)
    return pkgutil.resolve_name(f"crossfold.{entry[0]}") if entry else None


def get_class_id(cls: type) -> str | None:
    """Return the id of `cls`, or None if it is not registered."""
    return _IDS.get(f"{cls.__module__}:{cls.__qualname__}")


def iter_base_ids(cls: type) -> Iterator[str]:
    """Yield the ids of `cls` and its registered bases, bases first."""
    return filter(None, map(get_class_id, reversed(cls.__mro__)))


def get_state_keys(cls: type) -> list[str]:
    """Return the registered state keys of `cls` and its bases."""
    return [key for class_id in iter_base_ids(cls) for key in SAVED_CLASSES[class_id][1].split()]
