"""Tag recommendation: which tags will a user give an item?"""

from pathlib import Path

from crossfold.evaluation.task import Builtin, Control, Metric, Paper, Task

MODELS = "crossfold.tagging.models"
TEXTBOOK_PITF = "crossfold.tagging.paper.textbook_pitf:TextbookPITF"
COMPARED_MODELS = ("strec", "pitf")  # the paper's two models
TASK = Task(
    name="tagging",
    title="Tag recommendation",
    keys=("user", "item"),
    answer="tag",
    metric=Metric("f1", 5),
    lengths=tuple(range(1, 11)),
    depth=100,
    models={
        "strec": Builtin(f"{MODELS}.strec:STRec", "STRec", "#0072B2", "s", in_paper=True),
        "pitf": Builtin(f"{MODELS}.pitf:PITF", "Tagrec (PITF)", "#D55E00", "o", in_paper=True),
        "popular_user": Builtin(f"{MODELS}.popular:PopularUser", "Popular by user", "#56B4E9", "v"),
        "popular_item": Builtin(f"{MODELS}.popular:PopularItem", "Popular by item", "#E69F00", "^"),
        "popular_mix": Builtin(f"{MODELS}.popular:PopularMix", "Popular, mixed", "#777777", "D"),
        "folkrank": Builtin(f"{MODELS}.folkrank:FolkRank", "FolkRank", "#009E73", "P"),
        "bll_mp": Builtin(f"{MODELS}.bll:BLLMP", "BLL+MP", "#CC79A7", "X"),
        "text_knn": Builtin(f"{MODELS}.text:TextKNN", "Text KNN", "#882255", "<"),
        "text_match": Builtin(f"{MODELS}.text:TextMatch", "Text match", "#999933", ">"),
        "ranker": Builtin("crossfold.tagging.ranker.model:Ranker", "Ranker", "#000000", "*"),
        "pitf_textbook": Builtin(
            TEXTBOOK_PITF,
            "PITF, textbook training",
            "#D55E00",
            "x",
            control=Control(COMPARED_MODELS),
        ),
    },
    plan="crossfold.tagging.plan:plan_splits",
    read="crossfold.tagging.data:read_dataset",
    cut="crossfold.tagging.stages:split_dataset",
    folds="crossfold.tagging.stages:iter_folds",
    inspect="crossfold.tagging.stages:inspect_splits",
    lister="crossfold.tagging.model_adapter:TagModelAdapter",
    score="crossfold.tagging.scores:score_tags",
    serving="crossfold.tagging.serving:TagServing",
    guide="crossfold.tagging.task_description:TagTaskDescription",
    paper=Paper(
        name="foldcons",
        title="FoldCons (Gueye, Abdessalem and Naacke, 2013)",
        output_names="crossfold.tagging.plan:list_paper_outputs",
        analysis="crossfold.tagging.paper.findings:compute_paper_findings",
        report="crossfold.tagging.paper.task_report:FoldConsReport",
        compared_models=COMPARED_MODELS,
        refitted_models=("strec",),
    ),
    schema=str(Path(__file__).with_name("study.schema.yaml")),
    inputs=("path", "test", "items"),
    exports=("train", "items", "queries", "test"),
    choices=("test_from",),
    reranked=True,
    growth=500,  # Parquet packs taggings very tightly
)
