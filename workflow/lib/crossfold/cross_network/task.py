"""Cross-network recommendation: which items will a user choose, given their posts elsewhere?"""

from pathlib import Path

from crossfold.evaluation.task import Builtin, Control, Metric, Paper, Task, Variant

MODELS = "crossfold.cross_network.models"
NEURAL = "crossfold.cross_network.neural"
CONTROLS = "crossfold.cross_network.paper.controls"


def _define_control(name: str, label: str, colour: str, control: Control) -> Builtin:
    return Builtin(f"{CONTROLS}:{name}", label, colour, "x", control=control)


def _define_baseline(name: str, label: str, colour: str, marker: str) -> Builtin:
    return Builtin(f"{MODELS}.{name.lower()}:{name}", label, colour, marker, is_default=False)


COMPARED_MODELS = ("proposed", "unified")  # the paper's headline
TASK = Task(
    name="cross_network",
    title="Cross-network recommendation",
    keys=("user",),
    answer="item",
    metric=Metric("f1", 10),
    lengths=(5, 10, 15, 20, 50),
    depth=50,
    length="n",
    models={
        "timepop": Builtin(f"{MODELS}.timepop:TimePop", "TimePop", "#777777", "s", True),
        "tbknn": Builtin(f"{MODELS}.tbknn:TBKNN", "TBKNN", "#56B4E9", "v", True),
        "timemf": Builtin(f"{MODELS}.timemf:TimeMF", "TimeMF", "#009E73", "^", True),
        "unified": Builtin(f"{MODELS}.unified:Unified", "Unified", "#0072B2", "D", True),
        "acnrs": Builtin(f"{MODELS}.acnrs:ACNRS", "ACNRS", "#E69F00", "P", True),
        "proposed": Builtin(
            f"{MODELS}.proposed:Proposed", "Proposed (repaired)", "#D55E00", "o", True
        ),
        "proposed_as_printed": Builtin(
            f"{MODELS}.as_printed:ProposedAsPrinted", "Proposed (as printed)", "#CC79A7", "X", True
        ),
        "ease": Builtin(f"{MODELS}.ease:EASE", "EASE", "#44AA99", "<"),
        "itemknn": Builtin(f"{MODELS}.itemknn:ItemKNN", "ItemKNN", "#999933", ">"),
        "text_knn": Builtin(f"{MODELS}.text_knn:TextKNN", "Text KNN", "#332288", "h"),
        "content": Builtin(f"{MODELS}.content:ContentMatch", "Content", "#882255", "p"),
        "popular": _define_baseline("Popular", "Popular", "#BBBBBB", "s"),
        "ials": _define_baseline("IALS", "iALS", "#117733", "^"),
        "bpr": _define_baseline("BPR", "BPR", "#EE7733", "v"),
        "rp3beta": _define_baseline("RP3beta", "RP3beta", "#994455", ">"),
        "gfcf": _define_baseline("GFCF", "GF-CF", "#004488", "<"),
        "slist": _define_baseline("SLIST", "SLIST", "#AA4499", "P"),
        "cmf": _define_baseline("CMF", "CMF", "#6699CC", "d"),
        "emcdr": _define_baseline("EMCDR", "EMCDR", "#997700", "d"),
        "sasrec": Builtin(f"{NEURAL}.sasrec:SASRec", "SASRec", "#AA3377", "8", is_default=False),
        "lightgcn": Builtin(
            f"{NEURAL}.lightgcn:LightGCN", "LightGCN", "#228833", "H", is_default=False
        ),
        "ranker": Builtin("crossfold.cross_network.ranker.model:Ranker", "Ranker", "#000000", "*"),
        "unified_decay": _define_control(
            "UnifiedDecay", "Unified with decay", "#0072B2", Control(COMPARED_MODELS)
        ),
        "proposed_shuffled": _define_control(
            "ProposedShuffled",
            "Proposed on others' posts",
            "#D55E00",
            Control(COMPARED_MODELS, "proposed"),
        ),
        "proposed_scaled_time": _define_control(
            "ProposedScaledTime",
            "Proposed (as printed, t/T)",
            "#CC79A7",
            Control(("proposed_as_printed", "timepop"), "proposed_as_printed"),
        ),
    },
    plan="crossfold.cross_network.plan:plan_splits",
    read="crossfold.cross_network.data:read_dataset",
    topics="crossfold.cross_network.stages:fit_topics",
    cut="crossfold.cross_network.stages:split_dataset",
    folds="crossfold.cross_network.stages:iter_folds",
    inspect="crossfold.cross_network.stages:inspect_splits",
    lister="crossfold.cross_network.model_adapter:ItemModelAdapter",
    score="crossfold.cross_network.scores:score_items",
    serving="crossfold.cross_network.serving:ItemServing",
    suited_models="crossfold.cross_network.plan:list_suited_models",
    memory="crossfold.cross_network.memory_plan:estimate_memory",
    guide="crossfold.cross_network.task_description:ItemTaskDescription",
    paper=Paper(
        name="cross_network",
        title="Time-aware cross-network recommendation (Perera and Zimmermann, 2017)",
        output_names="crossfold.cross_network.plan:list_paper_outputs",
        analysis="crossfold.cross_network.paper.findings:compute_paper_findings",
        report="crossfold.cross_network.paper.task_report:CrossNetworkReport",
        compared_models=COMPARED_MODELS,
        refitted_models=("proposed", "timemf", "acnrs"),
        variants=(
            Variant("proposed_fewer_topics", "proposed", {"topic_ratio": 55 / 60}),
            Variant("proposed_more_topics", "proposed", {"topic_ratio": 65 / 60}),
        ),
    ),
    schema=str(Path(__file__).with_name("study.schema.yaml")),
    inputs=("source", "source_domains", "target", "items", "attributes", "test", "validation"),
    choices=("experiments",),
    exports=("train", "validation", "users", "candidates", "test"),
    growth=20,
)
