from crossfold.core.model import map_in_threads


def test_map_in_threads_nested_calls_keep_order():
    def compute_row(n):
        return map_in_threads(lambda m: n * m, range(3), threads=2)

    assert map_in_threads(compute_row, range(3), threads=2) == [[0, 0, 0], [0, 1, 2], [0, 2, 4]]
