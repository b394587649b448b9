"""The names of the tables and figures that every task has."""

from collections.abc import Iterable


class OutputNames:
    def __init__(self, task: str) -> None:
        self.task = task
        self.leaderboard, self.comparison = f"leaderboard_{task}", f"comparison_{task}"
        self.cost, self.robustness = f"cost_{task}", f"robustness_{task}"
        self.methods_files = [f"methods_{task}.txt", f"methods_{task}.tex"]

    def get_slices_name(self, dataset: str) -> str:
        return f"slices_{self.task}-{dataset}"

    def get_tuning_name(self, model: str) -> str:
        return f"tuning_{self.task}-{model}"

    def list_figure_names(self, datasets: Iterable[str], tuned: Iterable[str]) -> list[str]:
        names = self.leaderboard, self.robustness, self.cost
        return [*names, *map(self.get_slices_name, datasets), *map(self.get_tuning_name, tuned)]
