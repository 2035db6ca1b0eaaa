import random

import numpy as np

from fangji.tasks.corpus.sets import herb_sets


def test_the_quick_test_refuses_most_unlike_pairs_and_no_alike_one():
    draw = random.Random(0)
    lists = [[f"药{herb}" for herb in draw.sample(range(300), draw.randint(1, 40))] for _ in range(60)]
    lists += [herbs[draw.randrange(len(herbs)) :] for herbs in lists for _ in range(3)]
    left, right = np.triu_indices(len(lists))
    sets = list(map(set, lists))
    alike = np.array([2 * len(sets[a] & sets[b]) >= len(sets[a] | sets[b]) for a, b in zip(left, right, strict=True)])
    passed = herb_sets(lists).may_reach(0.5, left, right)
    assert passed[alike].all() and passed[~alike].mean() < 0.1
