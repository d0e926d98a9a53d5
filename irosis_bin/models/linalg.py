"""Batches of symmetric matrices: packed storage, and solves through LAPACK in the input's precision."""

from functools import cache

import numpy as np


@cache
def _triangle(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Where the packed entries lie in the flat square, and where the square's entries lie in the packed row."""
    rows, columns = np.tril_indices(size)
    square = np.empty((size, size), np.intp)
    square[rows, columns] = square[columns, rows] = np.arange(len(rows))
    return rows * size + columns, square


def packed_size(size: int) -> int:
    return size * (size + 1) // 2


def pack(matrix: np.ndarray) -> np.ndarray:
    """The lower triangle of (R, R), as one row."""
    return matrix.take(_triangle(len(matrix))[0], mode="clip")


def unpack(row: np.ndarray, size: int) -> np.ndarray:
    return row.take(_triangle(size)[1], mode="clip")


def gaussian_posteriors(
    precisions: np.ndarray, linear: np.ndarray, second_moments: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Posteriors of standard normal factors, one for each row: covariance G = inv(I + precision), mean G linear.

    precisions  (B, packed); with `second_moments` each row is replaced by its packed G + mean mean'
    linear      (B, R)
    returns     the means (B, R), and log det G (B,)
    """
    count, size = linear.shape
    means, diagonals = np.zeros_like(linear), np.ones_like(linear)
    if size:
        from scipy.linalg import blas, lapack

        factorise, solve, invert = lapack.get_lapack_funcs(("potrf", "potrs", "potri"), (linear,))
        add_outer = blas.get_blas_funcs("syr", (linear,))
        for item in range(count):
            matrix = unpack(precisions[item], size)
            matrix.flat[:: size + 1] += 1
            # LAPACK counts in columns, so the upper triangle of its transposed view is our lower one.
            factor, _ = factorise(matrix.T, overwrite_a=True, clean=False)
            diagonals[item] = factor.diagonal()
            means[item], _ = solve(factor, linear[item])
            if second_moments:
                covariance, _ = invert(factor, overwrite_c=True)
                precisions[item] = pack(add_outer(1, means[item], a=covariance, overwrite_a=True).T)
    return means, -2 * np.log(diagonals).sum(axis=1, dtype=np.float64)


def slices(total: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, total, size)]
