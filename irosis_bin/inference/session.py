"""Opening an ONNX file with onnxruntime, whose errors become InputError."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import onnxruntime

from irosis_bin.errors import InputError


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    """Return a session that runs on the calling thread alone, since our threads each take a recording."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    # A file may come from anybody, and must not have other files read as its weights.
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
    with runtime_errors("load"):
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"], enable_fallback=False)


@contextmanager
def runtime_errors(verb: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # onnxruntime's errors share no narrower class.
        raise InputError(f"onnxruntime cannot {verb} the network ({' '.join(str(error).split())})") from error
