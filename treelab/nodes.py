"""A grown tree as flat arrays, with no names attached."""

from dataclasses import dataclass

import numpy as np

from treelab import kernels


def rows_where(X: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """X[chosen] for a mask, but stored by column, as descent wants it."""
    return X.T.compress(chosen, axis=1).T


def for_descent(X: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The columns of X (not copied, if it is stored by column), room for each row's leaf, and scratch space."""
    return np.ascontiguousarray(X.T), np.empty(len(X), np.uint32), np.empty((4, len(X)), np.uint32)


@dataclass(repr=False, eq=False)
class Tree:
    """Node 0 is the root, and children come after their parent. Nothing recurses, so depth has no limit."""

    nodes: np.ndarray  # see kernels.NODE
    value: np.ndarray  # (nodes, 1) mean responses or (nodes, classes) shares
    levels: np.ndarray  # the lists to which nodes["subset"] points

    def __repr__(self) -> str:
        return f"<Tree of {self.node_count} nodes>"

    @property
    def node_count(self) -> int:
        return len(self.nodes)

    @property
    def is_leaf(self) -> np.ndarray:
        return self.nodes["left"] < 0

    @property
    def loss(self) -> np.ndarray:
        """Weight x impurity of each node: for regression, its residual sum of squares."""
        return self.nodes["weight"] * self.nodes["impurity"]

    def parents(self) -> np.ndarray:
        """Each node's parent; -1 for the root."""
        parents, splits = np.full(self.node_count, -1), np.flatnonzero(~self.is_leaf)
        parents[self.nodes["left"][splits]] = parents[self.nodes["right"][splits]] = splits
        return parents

    def splits_by_depth(self) -> list[np.ndarray]:
        """The nodes that are split, a layer at a time from the root."""
        layers, layer = [], np.array([0])
        while len(layer := layer[self.nodes["left"][layer] >= 0]):
            layers.append(layer)
            layer = np.concatenate([self.nodes["left"][layer], self.nodes["right"][layer]])
        return layers

    def pass_down(self, own: np.ndarray, combine: np.ufunc) -> np.ndarray:
        """Combine each node's own value with those of all its ancestors."""
        result = own.copy()
        for layer in self.splits_by_depth():
            for children in self.nodes["left"][layer], self.nodes["right"][layer]:
                result[children] = combine(result[children], result[layer])
        return result

    def sum_up(self, at_leaves: np.ndarray) -> np.ndarray:
        """For each node, the sum over the leaves below it."""
        result = at_leaves.copy()
        for layer in reversed(self.splits_by_depth()):
            result[layer] = result[self.nodes["left"][layer]] + result[self.nodes["right"][layer]]
        return result

    def depths(self) -> np.ndarray:
        return self.pass_down(np.ones(self.node_count, int), np.add) - 1

    def route(self, node: int) -> list[int]:
        """The nodes from the root to this one."""
        parents, route = self.parents(), [int(node)]
        while route[-1]:
            route.append(int(parents[route[-1]]))
        return route[::-1]

    def listed_levels(self, node: int) -> np.ndarray:
        """The codes of the levels that a category's split sends to the smaller child."""
        start = self.nodes["subset"][node] + 1
        return self.levels[start : start + self.levels[start - 1]]

    def apply(self, X: np.ndarray) -> np.ndarray:
        """The leaf of each row of an encoded matrix."""
        columns, leaves, scratch = for_descent(X)
        kernels.descend(self.nodes, self.levels, columns, leaves, scratch)
        return leaves.astype(np.intp)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.value.take(self.apply(X), axis=0)

    def gains(self, n_features: int) -> np.ndarray:
        """The fall in loss due to each predictor."""
        splits = ~self.is_leaf
        return np.bincount(self.nodes["feature"][splits], self.nodes["gain"][splits], n_features)

    def subtree(self, splits: np.ndarray) -> "Tree":
        """The tree that makes only the splits marked True. A marked node's parent must be marked too."""
        splits = splits & ~self.is_leaf
        kept = splits[self.parents()]
        kept[0] = True
        nodes, number = self.nodes[kept], np.cumsum(kept) - 1
        nodes["left"], nodes["right"] = number[nodes["left"]], number[nodes["right"]]
        for field, blank in dict(left=-1, right=-1, feature=-1, subset=-1, threshold=np.inf, gain=0).items():
            nodes[field][~splits[kept]] = blank
        return Tree(nodes, self.value[kept], self.levels)

    def split_order(self, k: int) -> list[int]:
        """The first k splits that best-first growth would make."""
        order, frontier = list[int](), [0] if self.node_count > 1 else []
        while frontier and len(order) < k:
            order.append(frontier.pop(kernels.best_leaf(self.nodes, np.array(frontier, np.int32))))
            left = int(self.nodes["left"][order[-1]])
            frontier += [child for child in (left, left + 1) if self.nodes["left"][child] >= 0]
        return order


def add_up(trees: list[Tree], X: np.ndarray, rate: float, out: np.ndarray) -> None:
    """out += rate * tree.predict(X) for each tree, without the temporary arrays."""
    columns, leaves, scratch = for_descent(X)
    for tree in trees:
        kernels.add_predictions(tree.nodes, tree.levels, tree.value, columns, rate, out, leaves, scratch)
