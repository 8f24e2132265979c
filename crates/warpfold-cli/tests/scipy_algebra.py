"""Compares the command's sparse algebra with SciPy's: `WARPFOLD FOLDER`.

It takes every matrix in `FOLDER/real` through every operation that applies.
"""

import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from scipy.sparse.linalg import spsolve_triangular


class Case:
    """One matrix, with a folder for the files that go with it."""

    def __init__(self, program: str, path: Path, folder: Path) -> None:
        self.program, self.path, self.folder = program, path, folder
        self.a: Any = sp.csr_array(scipy.io.mmread(path, spmatrix=False))
        self.random = np.random.default_rng(1)

    def start(self, words: str) -> subprocess.CompletedProcess[str]:
        arguments = [str(self.path) if word == "A" else word for word in words.split()]
        return subprocess.run(
            [self.program, *arguments],
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        )

    def run(self, words: str, out: str = "out.npy") -> Any:
        done = self.start(f"{words} --out {out}")
        assert done.returncode == 0, (self.path.name, words, done.stderr)
        path = self.folder / out
        return np.load(path) if out.endswith(".npy") else sp.load_npz(path)

    def dense(self, *shape: int) -> Any:
        items = self.random.uniform(-1, 1, shape)
        np.save(self.folder / "dense.npy", items)
        return items

    def expect(self, what: str, error: Any, scale: Any) -> None:
        """The error is held to the sizes of the terms that each result was made of."""
        assert (abs(error) - 1e-13 * scale).max() <= 0, (self.path.name, what)

    def expect_pattern(self, found: Any, pattern: Any) -> None:
        pattern = sp.csr_array(pattern).sorted_indices()
        assert_array_equal(found.indptr, pattern.indptr)
        assert_array_equal(found.indices, pattern.indices)

    def semirings(self) -> None:
        a, x = self.a, self.dense(self.a.shape[1]).round()
        np.save(self.folder / "dense.npy", x)
        rows, items = a.tocoo().row, x[a.indices]
        cases: list[tuple[str, np.ufunc, float, Any]] = [
            ("or-and", np.maximum, 0.0, (a.data != 0) & (items != 0))
        ]
        if not np.iscomplexobj(a):
            cases.append(("min-plus", np.minimum, np.inf, a.data + items))
            cases.append(("max-times", np.maximum, -np.inf, a.data * items))
        for name, add, zero, terms in cases:
            expected = np.full(a.shape[0], zero)
            add.at(expected, rows, terms)
            found = self.run(f"spmv A --x dense.npy --semiring {name}")
            assert_array_equal(found, expected)

    def products(self) -> None:
        a, b = self.a, self.dense(self.a.shape[1], 3)
        self.expect("spmm", self.run("matmul A dense.npy") - a @ b, abs(a) @ abs(b))
        b = sp.csr_array(a.T)
        sp.save_npz(self.folder / "b.npz", b)
        found = self.run("matmul A b.npz", "out.npz")
        self.expect("product", found - a @ b, abs(a) @ abs(b))
        self.expect_pattern(found, ones(a) @ ones(b))

    def sum(self) -> None:
        a, b = self.a, sp.csr_array(self.a[::-1])
        sp.save_npz(self.folder / "b.npz", b)
        found = self.run("add A b.npz --alpha 2 --beta -0.5", "out.npz")
        self.expect("sum", found - (2 * a - 0.5 * b), 0 * abs(a))
        self.expect_pattern(found, ones(a) + ones(b))

    def solve(self, side: str) -> None:
        part: Any = sp.csr_array((sp.tril if side == "lower" else sp.triu)(self.a))
        b, words = self.dense(part.shape[0]), f"--b dense.npy --triangle {side}"
        if (zeros := np.flatnonzero(part.diagonal() == 0)).size:
            said = self.start(f"solve A {words} --out out.npy").stderr
            assert f"the pivot of row {zeros[0]} is zero" in said, said
        else:
            x = self.run(f"solve A {words}")
            self.expect("residual", part @ x - b, abs(part) @ abs(x))
        # Rows that sum to less than one keep the solution from growing, so that it can be compared.
        sums = abs(self.a).sum(axis=1)
        tame: Any = sp.csr_array(sp.diags_array(0.9 / np.maximum(sums, 1)) @ self.a)
        sp.save_npz(self.folder / "b.npz", tame)
        part = sp.csr_array((sp.tril if side == "lower" else sp.triu)(tame))
        expected = spsolve_triangular(part, b, side == "lower", unit_diagonal=True)
        found = self.run(f"solve b.npz {words} --unit-diagonal")
        self.expect("solution", found - expected, 10)


def ones(matrix: Any) -> Any:
    pattern = matrix.copy()
    pattern.data = np.ones(matrix.nnz)
    return pattern


def compare(path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        case = Case(sys.argv[1], path, Path(folder))
        case.semirings()
        case.products()
        case.sum()
        if case.a.shape[0] == case.a.shape[1]:
            case.solve("lower")
            case.solve("upper")
    print(f"{path.name} agrees")


def main() -> None:
    paths = sorted((Path(sys.argv[2]).resolve() / "real").glob("*.mtx"))
    assert paths, "there are no matrices"
    with ThreadPoolExecutor() as pool:
        list(pool.map(compare, paths))


if __name__ == "__main__":
    main()
