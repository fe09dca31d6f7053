"""Answers straight from the definitions, sharing no code with the engine, and random trees to ask about."""

from itertools import combinations
from math import factorial

import numpy as np
import pandas as pd

from governance.models import Model
from governance.models.columns import to_matrix
from governance.models.forest import Forest


def subsets(players):
    return [frozenset(s) for size in range(len(players) + 1) for s in combinations(players, size)]


def shapley(worth, n_players):
    """Shapley's formula for `worth(set of players)`, with players along axis 1 of the result."""
    known = {coalition: worth(coalition) for coalition in subsets(range(n_players))}

    def weight(size):
        return factorial(size) * factorial(n_players - size - 1) / factorial(n_players)

    values = [
        sum(weight(len(s)) * (known[s | {player}] - known[s]) for s in known if player not in s)
        for player in range(n_players)
    ]
    return np.stack(values, axis=1)


def interventional(score, rows, background, members=None, weights=None):
    """`members` lists each player's columns; by default each column is a player."""
    members = members or [[column] for column in rows.columns]
    own = rows.iloc[np.repeat(range(len(rows)), len(background))].reset_index(drop=True)
    donated = pd.concat([background] * len(rows), ignore_index=True)

    def worth(coalition):
        mixed = donated.assign(**{column: own[column] for player in coalition for column in members[player]})
        return np.average(np.reshape(score(mixed), (len(rows), len(background), -1)), axis=1, weights=weights)

    return shapley(worth, len(members))


def descend(forest, matrix, present):
    """The output when the `present` columns follow the row and the others follow the training cover."""

    def visit(node):
        left, right, feature = forest.left[node], forest.right[node], forest.feature[node]
        if left < 0:
            return forest.value[node]
        share = forest.cover[left] / (forest.cover[left] + forest.cover[right])
        if feature in present:
            column = matrix[:, feature]
            listed = forest.categories.get(node)
            passes = column <= forest.threshold[node] if listed is None else np.isin(column, listed)
            share = np.where(np.isnan(column), forest.missing_left[node], passes)
        return share * visit(left) + (1 - share) * visit(right)

    outputs = np.tile(forest.intercept, (len(matrix), 1))
    for root, output in zip(forest.roots, forest.outputs, strict=True):
        outputs[:, output] += visit(root)
    return outputs


class HandMadeModel(Model):
    """A model given directly in the neutral form, and scored by `descend`."""

    library = "function"

    def __init__(self, forest):
        self.fitted = forest

    def _encode(self, inputs):
        return to_matrix(inputs, {}, np.float64)

    def _raw(self, inputs):
        return descend(self.fitted, self._encode(inputs), range(inputs.shape[1]))

    _predict = _raw

    def _read_forest(self):
        return self.fitted


def random_model(random, n_columns, depth, n_trees=3, n_outputs=1, chain=False):
    """Lopsided trees with repeated and contradictory tests. Column 0 is categorical.

    With `chain`, each tree is one long path that tests the columns in turn.
    """
    nodes, categories, roots = [], {}, []

    def grow(level, stop):
        at = len(nodes)
        nodes.append([-1, -1, 0, 0.0, False, random.normal(), random.uniform(0.1, 9)])
        if level < depth and not stop:
            feature = level % n_columns if chain else random.integers(n_columns)
            if feature == 0:
                categories[at] = np.flatnonzero(random.random(5) < 0.5)
            stops = [False, True] if chain else random.random(2) < 0.3
            children = [grow(level + 1, stop) for stop in stops]
            threshold = 3 if chain else random.integers(5)
            nodes[at][:6] = [*children, feature, threshold, random.random() < 0.5, 0.0]
        return at

    for _ in range(n_trees):
        roots.append(grow(0, not chain and random.random() < 0.1))
    left, right, feature, threshold, missing_left, value, cover = map(np.array, zip(*nodes, strict=True))
    outputs, intercept = np.arange(n_trees) % n_outputs, random.normal(size=n_outputs)
    return HandMadeModel(
        Forest(
            np.array(roots),
            outputs,
            intercept,
            left,
            right,
            feature,
            threshold * 1.0,
            missing_left,
            value,
            cover,
            categories,
        )
    )


def random_rows(random, n_rows, n_columns):
    """Whole numbers, so that many sit exactly on a threshold, and some missing values."""
    matrix = np.where(random.random((n_rows, n_columns)) < 0.1, np.nan, random.integers(0, 6, (n_rows, n_columns)))
    return pd.DataFrame(matrix).add_prefix("x")
