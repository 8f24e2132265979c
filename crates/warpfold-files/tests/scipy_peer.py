"""SciPy's side of tests/files/scipy.rs: `write FOLDER`, or `check FOLDER`.

Both sides build the same arrays from the same formulas.
"""

import gzip
import io
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal
from unittest import mock

import numpy as np
import scipy.io
import scipy.sparse as sp
from numpy.testing import assert_array_equal, assert_equal
from numpy.typing import NDArray

CODES = ("u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "c8", "c16")
ORDERS: tuple[Literal["C", "F"], ...] = ("C", "F")


def dense_arrays() -> Iterator[tuple[str, NDArray[Any]]]:
    for code in CODES:
        data = bytes(at * 7 % 61 for at in range(24 * np.dtype(code).itemsize))
        for order in ORDERS:
            items = np.frombuffer(data, code)
            yield f"{code}-{order}", items.reshape((2, 3, 4), order=order)


def sparse_arrays() -> Iterator[tuple[str, Any]]:
    for length in (5, 2**31, 2**40):
        index = np.int32 if length == 5 else np.int64
        values = np.array([1.5, -2.0, 0.1], np.float32)
        parts: Any = (
            values,
            np.array([length - 1, 0, 2], index),
            np.array([0, 1, 3], index),
        )
        csr = sp.csr_array(parts, shape=(2, length))
        for how in ("stored", "deflated"):
            for matrix in (csr, csr.T, csr.tocoo()):
                yield f"{matrix.format}-{length}-{how}.npz", matrix


def market_arrays() -> Iterator[tuple[str, Any, NDArray[Any]]]:
    row, col = np.indices((3, 3))
    base = 1 / (3 * row + col + 1) + 1j * row
    for symmetry, whole in {
        "general": base,
        "symmetric": base + base.T,
        "skew-symmetric": base - base.T,
        "hermitian": base + base.conj().T,
    }.items():
        integer = (whole.real * 1000).astype(np.int64)
        fields = {"complex": whole, "real": whole.real, "integer": integer}
        for field, array in fields.items():
            yield f"{field}-{symmetry}.mtx.gz", symmetry, array


def other_forms() -> Iterator[tuple[str, Any]]:
    """Sparse arrays in every form that save_npz takes, each of every type."""
    whole = np.array(
        [[1, 0, 2, 0, 0, 0], [0, 3, 0, 0, 0, 4], [0, 0, 5, 6, 0, 0], [7, 0, 0, 0, 0, 0]]
    )
    for code in ("b1", *(code for code in CODES if code != "f2")):
        coo = sp.coo_array(whole.astype(code))
        thrice: Any = (np.ones(3, code), ([0, 0, 0], [1, 1, 1]))
        in_a_row: Any = (np.ones(3, code), [1, 0, 1], [0, 3])
        padded: Any = (whole[:3].astype(code), [-1, 2, 9])
        forms = {
            "dia": coo.todia(),
            "padded": sp.dia_array(padded, shape=(5, 4)),
            "bsr": coo.tobsr((2, 3)),
            "turned": coo.tobsr((2, 3)).T,
            "thrice": sp.coo_array(thrice, shape=(2, 2)),
            "repeats": sp.csr_array(in_a_row, shape=(1, 2)),
            "coo-vector": sp.coo_array(whole[1].astype(code)),
            "csr-vector": sp.csr_array(whole[1].astype(code)),
        }
        for name, matrix in forms.items():
            yield f"{name}-{code}", matrix
    yield "eye", sp.eye_array(3)
    yield "empty-dia", sp.dia_array((2, 3))
    yield "empty-bsr", sp.bsr_array((2, 3))


def write_other_forms(folder: Path) -> None:
    """Each NAME.npz, beside NAME.npy with the same matrix, dense."""
    folder.mkdir()
    for name, matrix in other_forms():
        sp.save_npz(folder / name, matrix)
        np.save(folder / name, np.atleast_2d(matrix.toarray()).astype("c16", "C"))
    for order in ORDERS:
        coords = np.array([[0, 1, 1], [2, 0, 1]], order=order)
        path = folder / f"coords-{order}"
        np.savez(path, format=b"coo", shape=(2, 3), coords=coords, data=[7, 8, 9])
        np.save(path, sp.load_npz(f"{path}.npz").toarray().astype("c16", "C"))


def write(folder: Path) -> None:
    write_other_forms(folder / "forms")
    for name, array in dense_arrays():
        for word, byte_order in (("little", "<"), ("big", ">")):
            ordered = array.astype(byte_order + array.dtype.str[1:])
            np.save(folder / f"{name}-{word}.npy", ordered)
    for version in (1, 2, 3):
        with (folder / f"bool-{version}.npy").open("wb") as file:
            np.lib.format.write_array(file, np.array([True, False, True]), (version, 0))
    for name, matrix in sparse_arrays():
        # A low limit gives the zip64 records of a file past 4 GiB.
        limit = 2**31 - 1 if "-5-" in name else 1
        with mock.patch.object(zipfile, "ZIP64_LIMIT", limit):
            sp.save_npz(folder / name, matrix, compressed="deflated" in name)
    for name, symmetry, array in market_arrays():
        forms: dict[str, Any] = {"array": array, "coordinate": sp.coo_array(array)}
        for storage, form in forms.items():
            text = io.BytesIO()
            scipy.io.mmwrite(text, form, symmetry=symmetry)
            (folder / f"{storage}-{name}").write_bytes(gzip.compress(text.getvalue()))


def mmread(path: Path) -> Any:
    matrix: Any = scipy.io.mmread(path)
    return matrix.toarray() if hasattr(matrix, "toarray") else matrix


def check(folder: Path) -> None:
    for name, array in dense_arrays():
        assert_array_equal(np.load(folder / f"{name}.npy"), array, name, strict=True)
    for name, matrix in sparse_arrays():
        if matrix.format != "coo":
            found: Any = sp.load_npz(folder / name)
            assert_equal((type(found), found.shape), (type(matrix), matrix.shape))
            for part in ("indptr", "indices", "data"):
                ours, theirs = getattr(found, part), getattr(matrix, part)
                assert_array_equal(ours, theirs, name, strict=True)
    for name, _, array in market_arrays():
        for storage in ("array", "coordinate"):
            found = mmread(folder / f"{storage}-{name}")
            assert_array_equal(found, array, name, strict=True)
    assert_array_equal(mmread(folder / "pattern.mtx"), [[0, 1], [1, 0]])
    edges = [-0.0, 5e-324, sys.float_info.max, -np.inf, np.nan, np.nan]
    assert_array_equal(mmread(folder / "edges.mtx").ravel(), edges)
    assert_equal(mmread(folder / "u64.mtx").tolist(), [[2**64 - 1]])


if __name__ == "__main__":
    {"write": write, "check": check}[sys.argv[1]](Path(sys.argv[2]))
