"""The named variables in a NumPy, MATLAB or HDF5 file."""

import math
import zipfile
from collections.abc import Callable, Iterator
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import InputError, require
from .isolation import in_a_child

# Each is a NumPy array, or is indexed like one and stays on disk. A nested name holds `/`.
Variables = dict[str, Any]
Named = Iterator[tuple[str, Any]]

MOST_LOADED_BYTES = 4 << 30
MOST_VARIABLES = 200_000
_MOST_NESTING = 16
_CHUNK_CACHE_BYTES = 64 << 20
_TOO_LARGE = "it must be loaded whole, and is over 4 GiB; save it as .npy, HDF5 or MATLAB 7.3"


def variables_in(path: Path, kind: str) -> Variables:
    status = path.stat()
    return _load(path.absolute(), kind, status.st_ino, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=4)  # So that a data set of such files need not fit in memory.
def _load(path: Path, kind: str, *stamp: int) -> Variables:
    title, library, reader = _READERS[kind]
    import_module(library)  # Here, so that a broken library is not taken for a damaged file.
    variables: Variables = {}
    try:
        for name, value in reader(path):
            require(len(variables) < MOST_VARIABLES, f"it has over {MOST_VARIABLES:,} variables")
            variables[name] = value
    except InputError:
        raise
    except Exception as error:  # On damage, these libraries raise errors of every kind.
        raise InputError(f"not a whole {title} file of numbers ({error})") from None
    return variables


def _npy(path: Path) -> Named:
    yield "", np.load(path, mmap_mode="r", allow_pickle=False)


def _npz(path: Path) -> Named:
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        require(members, "it is a zip archive; unpack it")
        require(sum(member.file_size for member in members) <= MOST_LOADED_BYTES, _TOO_LARGE)
    with np.load(path, allow_pickle=False) as arrays:
        for member in members:
            name = member.filename.removesuffix(".npy")
            try:
                yield name, arrays[name]
            except ValueError as error:  # A pickled dictionary of notes need not cost the samples.
                if "allow_pickle" not in str(error):
                    raise


def _matlab(path: Path) -> Named:
    # SciPy's reader trusts the type that each element states, and a wrong one crashes it.
    return iter(in_a_child(lambda: list(_matlab_variables(path))))


def _matlab_variables(path: Path) -> Named:
    from scipy.io import loadmat, whosmat

    listing = whosmat(path, appendmat=False)
    values = sum(math.prod(shape) for _, shape, _ in listing)
    require(max(8 * values, path.stat().st_size) <= MOST_LOADED_BYTES, _TOO_LARGE)
    # MATLAB stores whole-numbered doubles as narrower integers, which have no full scale.
    classes = {name: kind for name, _, kind in listing}
    for name, value in loadmat(path, appendmat=False).items():
        if isinstance(value, np.ndarray):
            narrowed = classes.get(name) == "double" and value.dtype.kind in "iu"
            yield from _unnested(name, value.astype(np.float32) if narrowed else value, 0)


def _unnested(name: str, value: Any, depth: int) -> Named:
    """A struct's fields by name, and a cell array's cells by number."""
    if not isinstance(value, np.ndarray) or depth > _MOST_NESTING:
        return
    if not value.dtype.hasobject:
        yield name, value
    elif value.dtype.names and value.size == 1:
        for field in value.dtype.names:
            yield from _unnested(f"{name}/{field}", value[field].item(), depth + 1)
    else:
        for number, cell in enumerate(value.ravel("F"), 1):
            inner = np.asarray(cell) if value.dtype.names else cell
            yield from _unnested(f"{name}/{number}", inner, depth + 1)


def _hdf5(path: Path) -> Named:
    import h5py

    file = h5py.File(path, "r", locking=False, rdcc_nbytes=_CHUNK_CACHE_BYTES)
    visited = set()

    def walk(name: str, item: Any, depth: int) -> Named:
        require(depth <= _MOST_NESTING, f"its groups nest over {_MOST_NESTING} deep")
        if item.id in visited:
            return
        visited.add(item.id)
        is_matlab = "MATLAB_class" in item.attrs
        for key in () if is_matlab else item.attrs:
            if item.attrs.get_id(key).dtype.kind in "iuf":
                yield f"{name}/{key}".lstrip("/"), np.asarray(item.attrs[key])
        if isinstance(item, h5py.Group):
            for key in item:
                # Other links can lead out of the file. MATLAB keeps its cells under #refs#.
                if isinstance(item.get(key, getlink=True), h5py.HardLink) and key[0] != "#":
                    yield from walk(f"{name}/{key}".lstrip("/"), item[key], depth + 1)
        elif isinstance(item, h5py.Dataset) and item.shape is not None:
            require(not (item.external or item.is_virtual), f"{name} lies in another file")
            if h5py.check_ref_dtype(item.dtype) is h5py.Reference:
                require(item.size <= MOST_VARIABLES, f"{name} has over {MOST_VARIABLES:,} cells")
                for number, reference in enumerate(np.ravel(item[()]), 1):
                    yield from walk(f"{name}/{number}", file[reference], depth + 1)
            elif item.attrs.get("MATLAB_class") == b"char":
                yield name, np.array(np.ravel(item[()]).astype("<u2").tobytes().decode("utf-16-le"))
            else:
                yield name, _Transposed(item) if is_matlab else item

    return walk("", file, 0)


class _Transposed:
    """MATLAB writes by column, so HDF5 shows its axes in reverse."""

    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset
        self.shape, self.dtype = dataset.shape[::-1], dataset.dtype
        self.chunks = dataset.chunks and dataset.chunks[::-1]

    def __getitem__(self, index: tuple[Any, ...]) -> Any:
        return self._dataset[index[::-1]].T


_READERS: dict[str, tuple[str, str, Callable[[Path], Named]]] = {
    "npy": (".npy", "numpy", _npy),
    "npz": (".npz", "numpy", _npz),
    "matlab": ("MATLAB", "scipy.io", _matlab),
    "hdf5": ("HDF5", "h5py", _hdf5),
}
KINDS = tuple(_READERS)
