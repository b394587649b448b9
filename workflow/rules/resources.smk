# What a job asks of a cluster, or of a local run's budget: memory in MB, and time in minutes.

from crossfold.core.machine_memory import get_memory_budget


def set_memory_budget():
    """Snakemake runs a job that asks for more than the budget alone."""
    is_local = IS_MAIN and workflow.is_main_process and workflow.local_exec
    if is_local and "mem_mb" not in workflow.global_resources.keys():
        workflow.register_resource("mem_mb", get_memory_budget())


def scale_by_input(minimum, per_megabyte):
    """Return a resource function that grows with the input size and the attempt."""

    def compute_amount(wildcards, input, attempt):
        return round(attempt * (minimum + per_megabyte * input.size_mb))

    return compute_amount


def estimate_model_memory(wildcards, input, attempt):
    """A model without an estimate of its own gets at least a multiple of its input's size."""
    task, dataset, *_, model = wildcards.name.split("/")
    section = STUDY.sections[task]
    estimate = section.get_memory_estimates(section.datasets[dataset]).get(model)
    megabytes = attempt * round(estimate.megabytes) if estimate else 0
    if estimate and estimate.includes_model:
        return megabytes
    return max(megabytes, scale_by_input(1500, section.task.growth)(wildcards, input, attempt))


def count_model_gpus(wildcards):
    """`device: auto` requests a GPU only if the run declares some, with `--resources gpu=N`.

    A cluster without GPUs would reject the job.
    """
    task, *_, model = wildcards.name.split("/")
    traits = STUDY.sections[task].models[model].traits
    has_gpus = bool(workflow.global_resources.get("gpu").value)
    return int(traits.get("needs_gpu") or (has_gpus and traits.get("can_use_gpu", False)))


def choose_topic_threads(wildcards, input):
    """Small data is fitted in one shard, and further threads would only keep other jobs waiting."""
    size = sum(map(os.path.getsize, filter(os.path.exists, input)))  # a dry run has no input yet
    return min(8, 1 + size // 5_000_000)


def scale_by_dataset(minimum, per_megabyte):
    """As `scale_by_input`, from a dataset's own files, or all the files of its directory."""

    def compute_amount(wildcards, attempt):
        task, name = wildcards.name.split("/")
        megabytes = STUDY.sections[task].datasets[name].megabytes
        return round(attempt * (minimum + per_megabyte * megabytes))

    return compute_amount
