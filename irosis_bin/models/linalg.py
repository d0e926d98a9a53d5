"""Batches of symmetric matrices: packed storage, and solves through LAPACK in the input's precision.

Packed means LAPACK's rectangular full packed form, which is factorised and inverted in place at matrix-product speed.
"""

import ctypes
from collections.abc import Callable
from functools import cache

import numpy as np


@cache
def _triangle(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Where the packed entries lie in the flat square, and where the square's entries lie in the packed row."""
    square = np.empty((size, size), np.intp)
    if not size:
        return square.ravel(), square
    from scipy.linalg.lapack import dtrttf

    places = dtrttf(np.arange(size * size, dtype=np.float64).reshape(size, size))[0].astype(np.intp)
    rows, columns = np.divmod(places, size)
    square[rows, columns] = square[columns, rows] = np.arange(len(places))
    return places, square


@cache
def _routine(name: str) -> Callable[..., None]:
    """SciPy's Python wrappers hold the interpreter lock, so threads would take turns. Its C entry points do not."""
    from scipy.linalg import cython_lapack

    capsule, api = cython_lapack.__pyx_capi__[name], ctypes.pythonapi
    name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", api))
    address_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(("PyCapsule_GetPointer", api))
    return ctypes.CFUNCTYPE(None)(address_of(capsule, name_of(capsule)))


def _lapack(name: str, *arguments: int | np.ndarray) -> bool:
    """Run a packed routine on contiguous arrays of one precision, in place. False if it reports a failure."""
    (dtype,) = {each.dtype.char for each in arguments if isinstance(each, np.ndarray)}
    status = ctypes.c_int()
    values = [
        ctypes.c_int(each) if isinstance(each, int) else ctypes.c_char.from_buffer(each.data) for each in arguments
    ]
    _routine({"f": "s", "d": "d"}[dtype] + name)(b"N", b"U", *map(ctypes.byref, [*values, status]))
    return not status.value


def packed_size(size: int) -> int:
    return size * (size + 1) // 2


def pack(matrix: np.ndarray) -> np.ndarray:
    """One triangle of a symmetric (R, R), as one row."""
    return matrix.take(_triangle(len(matrix))[0], mode="clip")


def unpack(row: np.ndarray, size: int) -> np.ndarray:
    return row.take(_triangle(size)[1], mode="clip")


def solve_packed(matrix: np.ndarray, rows: np.ndarray) -> bool:
    """Replace `rows` (n, R) by rows @ inv(matrix), and the packed matrix by its Cholesky factor, if it has one."""
    count, size = rows.shape
    if matrix.shape != (packed_size(size),):
        raise ValueError(f"{matrix.shape} is not the shape of a packed matrix of size {size}")
    return _lapack("pftrf", size, matrix) and _lapack("pftrs", size, count, matrix, rows, size)


def gaussian_posteriors(
    precisions: np.ndarray, linear: np.ndarray, second_moments: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Posteriors of standard normal factors, one for each row: covariance G = inv(I + precision), mean G linear.

    precisions  (B, packed), overwritten; with `second_moments` each row becomes its packed G + mean mean'
    linear      (B, R)
    returns     the means (B, R), and log det G (B,)
    """
    size = linear.shape[1]
    means, diagonals = linear.astype(precisions.dtype, order="C"), np.ones_like(linear)
    if size:
        from scipy.linalg import get_lapack_funcs

        add_outer, diagonal = get_lapack_funcs("sfrk", (means,)), _triangle(size)[1].diagonal().copy()
        for item, matrix in enumerate(precisions):
            matrix[diagonal] += 1
            solve_packed(matrix, means[item, None])
            diagonals[item] = matrix[diagonal]
            if second_moments:
                _lapack("pftri", size, matrix)
                add_outer(size, 1, 1, means[item, :, None], 1, matrix, overwrite_c=True)
    return means, -2 * np.log(diagonals).sum(axis=1, dtype=np.float64)
