"""The Ray actor. It is sent by value and uses nothing of rlvet's until it has made sure of it."""

import importlib.util
import sys
import tempfile
from pathlib import Path


def actor_class() -> type:
    class RlvetActor:  # Local, as only then is a class pickled by value.
        def __init__(self, source: dict[str, bytes], project_files: bytes, orders: bytes) -> None:
            self._folder = tempfile.TemporaryDirectory(prefix="rlvet-", ignore_cleanup_errors=True)
            folder = Path(self._folder.name).resolve()
            if not self._has(source):
                for name, content in source.items():
                    file = folder / "own" / "rlvet" / name
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_bytes(content)
                sys.path.insert(0, str(folder / "own"))
            from rlvet.runtime.cluster.node_supervisor import NodeSupervisor

            self._supervisor = NodeSupervisor(str(folder / "files"), project_files, orders)

        @staticmethod
        def _has(source: dict[str, bytes]) -> bool:
            """The node's own copy is better if it is the same, for it keeps its compiled code."""
            spec = importlib.util.find_spec("rlvet")
            if spec is None or spec.origin is None:
                return False
            files = {Path(spec.origin).parent / name: content for name, content in source.items()}
            return all(file.is_file() and file.read_bytes() == files[file] for file in files)

        def serve(self, request: bytes) -> bytes:
            return self._supervisor.serve(request)

        def leave(self) -> None:
            self._supervisor.end_process()
            self._folder.cleanup()

    return RlvetActor
